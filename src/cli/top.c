/* `tracepane top`: browses the last seconds of a running program, again and again. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "cli/browse.h"
#include "cli/record.h"
#include "record/host.h"
#include "record/live.h"

#define MILLISECOND INT64_C(1000000)
#define DEFAULT_WINDOW (10000 * MILLISECOND)
#define FIRST_DELAY (300 * MILLISECOND)
#define SHORTEST_DELAY (1000 * MILLISECOND)

enum {
    CHECK_MILLISECONDS = 50,
    REST_FACTOR = 4, /* rest this many times as long as a refresh took, to spare the program */
};

static const Flag top_flags[] = {
    RECORD_FLAGS,
    { "window", 0, "TIME", "show this much of the past (default: 10s)" },
    { 0 },
};

/* The two latest windows are kept as files, so that what is saved is what the browser shows, even
 * if it was frozen long ago. */
typedef struct {
    Live *live;
    pthread_mutex_t lock; /* for the rest */
    Feed *feed;
    int latest_fd, earlier_fd;
} Top;

static void close_window(int fd)
{
    if (fd >= 0)
        close(fd);
}

static void deliver(Top *top, Feed *feed, Profile *profile, int fd)
{
    pthread_mutex_lock(&top->lock);
    close_window(top->earlier_fd);
    top->earlier_fd = top->latest_fd;
    top->latest_fd = fd;
    top->feed = feed;
    feed_deliver(feed, profile);
    pthread_mutex_unlock(&top->lock);
}

static bool refresh(Top *top, Feed *feed, Error *error)
{
    int fd;
    Profile *profile = live_load(top->live, &fd, error);
    if (profile)
        deliver(top, feed, profile, fd);
    return profile != NULL;
}

static bool refresh_until_cancelled(void *context, Feed *feed, Progress *progress, Error *error)
{
    Top *top = context;
    for (int64_t due = host_now() + FIRST_DELAY; !progress_cancelled(progress);) {
        const bool is_last = live_has_ended(top->live);
        const int64_t start = host_now();
        if (!feed_is_hungry(feed) || (!is_last && (start < due || !live_has_begun(top->live)))) {
            poll(NULL, 0, CHECK_MILLISECONDS);
            continue;
        }
        if (!refresh(top, feed, error))
            return false;
        if (is_last)
            break;
        const int64_t end = host_now();
        due = end + MAX(SHORTEST_DELAY, REST_FACTOR * (end - start));
    }
    return true;
}

static bool copy_file(int from, int to)
{
    enum { STEP = 1 << 30 };
    ssize_t copied;
    for (off_t offset = 0; (copied = sendfile(to, from, &offset, STEP)) > 0;)
        continue;
    return copied == 0;
}

static bool save_window(void *context, const char *path, Error *error)
{
    Top *top = context;
    Draft draft;
    if (!draft_open(&draft, path, 0600, error))
        return false;
    pthread_mutex_lock(&top->lock);
    const int shown = top->feed && feed_is_hungry(top->feed) ? top->latest_fd : top->earlier_fd;
    const bool copied = copy_file(shown, fileno(draft.file)) ||
                        fail(error, "cannot write %s: %s", path, strerror(errno));
    pthread_mutex_unlock(&top->lock);
    if (!copied) {
        draft_discard(&draft);
        return false;
    }
    live_keep_binaries(top->live);
    return draft_commit(&draft, error);
}

static char *title_of(const RecordSettings *settings, const char *const *command)
{
    if (settings->pids.count > 1)
        return alloc_printf("pid %d and %zu more", settings->pid, settings->pids.count - 1);
    return settings->pid ? alloc_printf("pid %d", settings->pid)
                         : alloc_string(text_base_name(text_of(command[0])).at);
}

static Status watch(Options *options, const RecordSettings *settings, const char *const *command)
{
    if (!isatty(STDOUT_FILENO))
        return command_fail(STATUS_USAGE,
                            "top needs a terminal: without one, use "
                            "`tracepane record --duration 5s` and `tracepane report`");
    Error error;
    Top top = {
        .live = live_start(settings, command, &options->load, &error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .latest_fd = -1,
        .earlier_fd = -1,
    };
    if (!top.live)
        return command_fail(STATUS_BAD_INPUT, "%s", error.message);
    char *title = title_of(settings, command);
    const Status status =
        browse_source(options, (TraceSource){ &top, title, refresh_until_cancelled, save_window });
    live_stop(top.live);
    close_window(top.latest_fd);
    close_window(top.earlier_fd);
    free(title);
    return status;
}

static Status run_top(Options *options)
{
    RecordSettings settings;
    WordList command = { 0 };
    int64_t window = DEFAULT_WINDOW;
    Error error;
    if (!record_parse_duration(&options->flags, "window", &window, &error) ||
        !record_read_options(options, &settings, &command, &error))
        return command_fail(STATUS_USAGE, "%s", error.message);
    settings.window = window;
    const Status status = watch(options, &settings, command.at);
    record_settings_free(&settings);
    column_free(&command);
    return status;
}

const Command top_command = {
    .name = "top",
    .usage = "[OPTION...] -p PID | -- COMMAND...",
    .help = "browse a program while it runs",
    .flags = top_flags,
    .runs_program = true,
    .run = run_top,
};

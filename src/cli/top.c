/* `tracepane top`: browses the last seconds of a running program, again and again. */
#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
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

typedef struct {
    Live *live;
    const LoadOptions *load;
} Top;

static Trace *load_window(const Top *top, Error *error)
{
    const int fd = memfd_create("window", MFD_CLOEXEC);
    Trace *trace = NULL;
    if (fd >= 0 && live_write(top->live, fd)) {
        char *path = alloc_printf("/proc/self/fd/%d", fd);
        const LoadOptions options = {
            .jobs = top->load->jobs,
            .no_cache = true,
            .symbols = top->load->symbols,
        };
        trace = load_trace((const char *const *)&path, 1, &options, error);
        free(path);
    } else {
        fail(error, "cannot copy the latest samples: %s", strerror(errno));
    }
    if (fd >= 0)
        close(fd);
    return trace;
}

static bool refresh_until_cancelled(void *context, Feed *feed, Progress *progress, Error *error)
{
    const Top *top = context;
    for (int64_t due = host_now() + FIRST_DELAY; !progress_cancelled(progress);) {
        const bool is_last = live_has_ended(top->live);
        const int64_t start = host_now();
        if (!is_last && (start < due || !feed_is_hungry(feed))) {
            poll(NULL, 0, CHECK_MILLISECONDS);
            continue;
        }
        Trace *trace = load_window(top, error);
        if (!trace)
            return false;
        feed_deliver(feed, profile_new(trace, &top->load->symbols, top->load->jobs));
        if (is_last)
            break;
        const int64_t end = host_now();
        due = end + MAX(SHORTEST_DELAY, REST_FACTOR * (end - start));
    }
    return true;
}

static bool save_window(void *context, const char *path, Error *error)
{
    const Top *top = context;
    Draft draft;
    if (!draft_open(&draft, path, 0600, error))
        return false;
    if (live_write(top->live, fileno(draft.file)))
        return draft_commit(&draft, error);
    fail(error, "cannot write %s: %s", path, strerror(errno));
    draft_discard(&draft);
    return false;
}

static Status watch(Options *options, const RecordSettings *settings, const char *const *command,
                    int64_t window)
{
    if (!isatty(STDOUT_FILENO))
        return command_fail(STATUS_USAGE,
                            "top needs a terminal: without one, use "
                            "`tracepane record --duration 5s` and `tracepane report`");
    Error error;
    Top top = { live_start(settings, command, window, &error), &options->load };
    if (!top.live)
        return command_fail(STATUS_BAD_INPUT, "%s", error.message);
    char *title = settings->pid ? alloc_printf("pid %d", settings->pid)
                                : alloc_string(text_base_name(text_of(command[0])).at);
    const Status status =
        browse_source(options, (TraceSource){ &top, title, refresh_until_cancelled, save_window });
    live_stop(top.live);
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
    const Status status = watch(options, &settings, command.at, window);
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

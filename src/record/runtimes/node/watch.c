/* It has events of its own, since each map must wake it at once. */
#include "record/runtimes/node/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "record/host.h"
#include "record/ring.h"
#include "record/runtimes/node/sweeper.h"

enum { RING_PAGES = 4 };

struct NodeWatch {
    COLUMN(struct pollfd) polled; /* an event for each CPU, and then what ends the watch */
    COLUMN(Ring) rings;
    Sweeper sweeper;
    pthread_t thread;
    pid_t heir;
    int lifeline; /* the heir waits for it to close */
};

static void empty_rings(NodeWatch *watch)
{
    for (size_t cpu = 0; cpu < watch->rings.count; cpu++) {
        Ring *ring = &watch->rings.at[cpu];
        ring_acquire(ring);
        PerfRecord record;
        for (Text bytes; ring_next(ring, &bytes);) {
            Cursor cursor = cursor_on(bytes, HOST_IS_BIG_ENDIAN);
            if (perf_record_take(&cursor, &record))
                sweeper_see(&watch->sweeper, &record);
        }
        ring_release(ring);
    }
}

/* An event hangs up when the last thread that inherited it has ended. */
static bool all_have_ended(const NodeWatch *watch)
{
    struct pollfd event = { .fd = watch->polled.at[0].fd };
    return poll(&event, 1, 0) > 0;
}

static void *run(void *context)
{
    NodeWatch *watch = context;
    host_hurry_most();
    for (bool ends = false; !ends;) {
        ends = column_last(&watch->polled)->revents || watch->polled.at[0].revents & POLLHUP;
        empty_rings(watch);
        const int pause = sweeper_work(&watch->sweeper);
        if (!ends)
            poll(watch->polled.at, watch->polled.count, pause);
    }
    return NULL;
}

static bool map_rings(NodeWatch *watch)
{
    for (size_t cpu = 0; cpu < watch->rings.count; cpu++)
        if (!ring_map(&watch->rings.at[cpu], watch->polled.at[cpu].fd, RING_PAGES))
            return false;
    return true;
}

/* ---- The heir ---- */

/* It must not hold up a reader of the recorder's output, nor keep other events alive. */
static void close_others(const NodeWatch *watch, int lifeline)
{
    PathList paths = { 0 };
    Error ignored;
    file_list("/proc/self/fd", &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++) {
        int64_t fd = lifeline;
        text_to_int(text_base_name(text_of(paths.at[i])), &fd);
        bool is_needed = fd == lifeline;
        for (size_t cpu = 0; cpu < watch->rings.count; cpu++)
            is_needed |= fd == watch->polled.at[cpu].fd;
        if (!is_needed)
            close((int)fd);
    }
    path_list_free(&paths);
}

/* A fork leaves the rings behind, but mapping them again shares them. */
static _Noreturn void inherit(NodeWatch *watch, int lifeline)
{
    setsid();
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_NAME, "tracepane-sweep");
    close_others(watch, lifeline);
    char nothing;
    if (chdir("/") == 0 && map_rings(watch) && read(lifeline, &nothing, 1) == 0) {
        for (size_t cpu = 0; cpu < watch->rings.count; cpu++)
            watch->rings.at[cpu].tail = watch->rings.at[cpu].control->data_tail;
        column_last(&watch->polled)->fd = -1;
        run(watch);
        sweeper_close(&watch->sweeper);
    }
    _exit(0);
}

static bool fork_heir(NodeWatch *watch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    watch->heir = fork();
    if (watch->heir == 0)
        inherit(watch, ends[0]);
    close(ends[0]);
    watch->lifeline = ends[1];
    return watch->heir > 0;
}

/* ---- Its owner ---- */

static bool add_polled(NodeWatch *watch, int fd)
{
    if (fd >= 0)
        column_push(&watch->polled, (struct pollfd){ .fd = fd, .events = POLLIN });
    return fd >= 0;
}

static bool open_events(NodeWatch *watch, const EventSet *set)
{
    const struct perf_event_attr maps = { .mmap = 1, .mmap2 = 1 };
    column_resize(&watch->rings, set->cpus.count);
    for (size_t cpu = 0; cpu < set->cpus.count; cpu++)
        if (!add_polled(watch, ring_open_alarm(maps, set->processes.at[0], set->cpus.at[cpu])))
            return false;
    return map_rings(watch) && add_polled(watch, eventfd(0, EFD_CLOEXEC));
}

static void release(NodeWatch *watch, bool needs_heir)
{
    if (watch->heir > 0 && !needs_heir) {
        kill(watch->heir, SIGKILL);
        waitpid(watch->heir, NULL, 0);
    }
    close(watch->lifeline);
    sweeper_close(&watch->sweeper);
    for (size_t i = 0; i < watch->rings.count; i++)
        ring_unmap(&watch->rings.at[i]);
    for (size_t i = 0; i < watch->polled.count; i++)
        close(watch->polled.at[i].fd);
    column_free(&watch->rings);
    column_free(&watch->polled);
    free(watch);
}

NodeWatch *node_watch_start(const EventSet *set)
{
    NodeWatch *watch = ALLOC(NodeWatch, 1);
    *watch = (NodeWatch){ .sweeper = { .lock = PTHREAD_MUTEX_INITIALIZER }, .lifeline = -1 };
    const bool has_heir = open_events(watch, set) && fork_heir(watch);
    watch->sweeper.holds_dumps = true;
    Error ignored;
    if (has_heir && host_start_thread(&watch->thread, run, watch, &ignored))
        return watch;
    release(watch, false);
    return NULL;
}

int node_watch_take_dump(NodeWatch *watch, uint64_t inode)
{
    return sweeper_take_dump(&watch->sweeper, inode);
}

void node_watch_stop(NodeWatch *watch)
{
    const bool needs_heir = !all_have_ended(watch);
    eventfd_write(column_last(&watch->polled)->fd, 1);
    pthread_join(watch->thread, NULL);
    release(watch, needs_heir);
}

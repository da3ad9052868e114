/* The kernel tells of an exec some 100 us before the new program has its arguments, and of nothing
 * once it has them. So the line is read until it is there. */
#include "record/exec_watch.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/changes.h"
#include "record/command_line.h"
#include "record/host.h"
#include "record/ring.h"

enum {
    RING_PAGES = 2,
    MOST_THREADS = 64, /* of processes that already run; each takes a descriptor a CPU */
    PAUSE_NANOSECONDS = 100 * 1000,
    MOST_TRIES = 1000,
};

typedef struct {
    pid_t pid;
    int tries;
} Awaited;

struct ExecWatch {
    NumberList fds; /* by thread, then by CPU */
    COLUMN(Ring) rings;
    int epoll, bell;
    pthread_t thread;
    atomic_bool stops;
    COLUMN(Awaited) awaited;
    Buffer fresh;

    pthread_mutex_t lock;
    Buffer notes;
};

/* ---- The thread ---- */

static void forget(ExecWatch *watch, pid_t pid)
{
    for (size_t i = watch->awaited.count; i-- > 0;)
        if (watch->awaited.at[i].pid == pid)
            watch->awaited.at[i] = watch->awaited.at[--watch->awaited.count];
}

static void see(ExecWatch *watch, Text bytes)
{
    Cursor cursor = cursor_on(bytes, HOST_IS_BIG_ENDIAN);
    PerfRecord record;
    if (!perf_record_take(&cursor, &record))
        return;
    if (record.type == RECORD_COMM && record.misc & MISC_COMM_EXEC) {
        const pid_t pid = (pid_t)cursor_u32(&record.body);
        forget(watch, pid);
        column_push(&watch->awaited, (Awaited){ pid, 0 });
    } else if (record.type == RECORD_EXIT) {
        forget(watch, task_record_read(&record).tid);
    }
}

static void read_lines(ExecWatch *watch)
{
    for (size_t i = watch->awaited.count; i-- > 0;) {
        Awaited *each = &watch->awaited.at[i];
        if (command_line_note(&watch->fresh, each->pid, 0) != LINE_EMPTY ||
            ++each->tries == MOST_TRIES)
            *each = watch->awaited.at[--watch->awaited.count];
    }
    if (!watch->fresh.count)
        return;
    pthread_mutex_lock(&watch->lock);
    buffer_add(&watch->notes, buffer_text(&watch->fresh));
    pthread_mutex_unlock(&watch->lock);
    buffer_cut(&watch->fresh, 0);
}

static void *run(void *context)
{
    ExecWatch *watch = context;
    host_hurry_most();
    while (!watch->stops) {
        for (size_t cpu = 0; cpu < watch->rings.count; cpu++) {
            Ring *ring = &watch->rings.at[cpu];
            ring_acquire(ring);
            for (Text record; ring_next(ring, &record);)
                see(watch, record);
            ring_release(ring);
        }
        read_lines(watch);
        struct epoll_event events[16];
        if (watch->awaited.count)
            nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NANOSECONDS }, NULL);
        else
            epoll_wait(watch->epoll, events, COUNT_OF(events), -1);
    }
    return NULL;
}

/* ---- Its owner ---- */

/* By edge, since the event of a thread that has ended stays ready. */
static bool listen_to(const ExecWatch *watch, int fd)
{
    struct epoll_event event = { .events = EPOLLIN | EPOLLET };
    return epoll_ctl(watch->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool open_event(ExecWatch *watch, pid_t tid, int cpu, size_t ring)
{
    const int fd = ring_open_alarm((struct perf_event_attr){ .comm = 1, .comm_exec = 1 }, tid, cpu);
    if (fd < 0)
        return false;
    column_push(&watch->fds, fd);
    if (watch->fds.count > watch->rings.count)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, watch->fds.at[ring]) == 0;
    return ring_map(&watch->rings.at[ring], fd, RING_PAGES) && listen_to(watch, fd);
}

/* The first thread's events own the rings; any other thread may have ended meanwhile. */
static bool open_events(ExecWatch *watch, const EventSet *set)
{
    const NumberList *tids = set->threads.count <= MOST_THREADS ? &set->threads : &set->processes;
    column_resize(&watch->rings, set->cpus.count);
    for (size_t i = 0; i < MIN(tids->count, MOST_THREADS); i++)
        for (size_t cpu = 0; cpu < set->cpus.count; cpu++)
            if (!open_event(watch, tids->at[i], set->cpus.at[cpu], cpu) && i == 0)
                return false;
    return true;
}

static void release(ExecWatch *watch)
{
    for (size_t i = 0; i < watch->rings.count; i++)
        ring_unmap(&watch->rings.at[i]);
    for (size_t i = 0; i < watch->fds.count; i++)
        close(watch->fds.at[i]);
    close(watch->epoll);
    close(watch->bell);
    column_free(&watch->rings);
    column_free(&watch->fds);
    column_free(&watch->awaited);
    buffer_free(&watch->fresh);
    buffer_free(&watch->notes);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

ExecWatch *exec_watch_start(const EventSet *set)
{
    ExecWatch *watch = ALLOC(ExecWatch, 1);
    pthread_mutex_init(&watch->lock, NULL);
    watch->epoll = epoll_create1(EPOLL_CLOEXEC);
    watch->bell = eventfd(0, EFD_CLOEXEC);
    Error ignored;
    if (listen_to(watch, watch->bell) && open_events(watch, set) &&
        host_start_thread(&watch->thread, run, watch, &ignored))
        return watch;
    release(watch);
    return NULL;
}

void exec_watch_collect(ExecWatch *watch, Buffer *out)
{
    pthread_mutex_lock(&watch->lock);
    buffer_add(out, buffer_text(&watch->notes));
    buffer_cut(&watch->notes, 0);
    pthread_mutex_unlock(&watch->lock);
}

void exec_watch_stop(ExecWatch *watch)
{
    watch->stops = true;
    eventfd_write(watch->bell, 1);
    pthread_join(watch->thread, NULL);
    release(watch);
}

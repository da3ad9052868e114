/* The thread that keeps the window of a live recording up to date. */
#include "record/live.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/keep.h"
#include "record/snapshot.h"
#include "record/target.h"
#include "record/unsampled.h"
#include "record/window.h"
#include "record/writer.h"

enum { WINDOW_BYTES = 96 << 20 };

struct Live {
    Target target;
    const char *const *command;
    const LoadOptions *load;
    SymbolOptions symbols; /* the user's, and the binaries that are held open */
    NumberList cpus;       /* for the file, where none is sampled */
    Buffer kernel;
    pthread_t thread;
    _Atomic bool stopping, begun, ended;
    pthread_mutex_t lock; /* for the window */
    Window window;
};

/* While the window is being written out, records wait here rather than overflow the kernel's
 * buffers, unless that takes very long. */
static void hand_over(Live *live, Buffer *records, bool must)
{
    if (must || records->count > WINDOW_BYTES / 2)
        pthread_mutex_lock(&live->lock);
    else if (pthread_mutex_trylock(&live->lock) != 0)
        return;
    window_add(&live->window, buffer_text(records), host_now());
    pthread_mutex_unlock(&live->lock);
    if (records->count)
        live->begun = true;
    buffer_cut(records, 0);
}

static void *sample(void *context)
{
    Live *live = context;
    Buffer records = { 0 };
    host_hurry();
    for (bool is_running = true; is_running;) {
        is_running = sampler_wait(&live->target.sampler, -1, SAMPLER_PATIENCE_MILLISECONDS);
        is_running = (is_running || !live_has_samples(live)) && !live->stopping;
        if (is_running)
            sampler_drain(&live->target.sampler, &records);
        else
            sampler_finish(&live->target.sampler, &records);
        hand_over(live, &records, !is_running);
    }
    buffer_free(&records);
    live->ended = true;
    return NULL;
}

static void live_free(Live *live)
{
    target_close(&live->target);
    window_free(&live->window);
    buffer_free(&live->kernel);
    column_free(&live->cpus);
    pthread_mutex_destroy(&live->lock);
    free(live);
}

Live *live_start(const RecordSettings *settings, const char *const *command,
                 const LoadOptions *load, Error *error)
{
    Live *live = ALLOC(Live, 1);
    live->command = command;
    live->load = load;
    live->cpus = host_online_cpus();
    live->symbols = load->symbols;
    live->window = (Window){ .length = settings->window,
                             .limit = WINDOW_BYTES,
                             .take_snapshot = snapshot_for(settings) };
    pthread_mutex_init(&live->lock, NULL);
    if (target_open(&live->target, settings, command, true, error) &&
        target_start(&live->target, error)) {
        live->symbols.held = (HeldFiles){ binaries_descriptor, live->target.binaries };
        const NumberList *processes = &live->target.sampler.set.processes;
        window_watch(&live->window, processes->at, processes->count, host_now());
        if (event_set_sees_kernel(&live->target.sampler.set))
            snapshot_kernel(&live->kernel);
        if (host_start_thread(&live->thread, sample, live, error))
            return live;
    }
    live_free(live);
    return NULL;
}

void live_finish(Live *live)
{
    if (!atomic_exchange(&live->stopping, true))
        pthread_join(live->thread, NULL);
}

void live_stop(Live *live)
{
    live_finish(live);
    live_free(live);
}

bool live_has_samples(const Live *live)
{
    return !sampler_is_unsampled(&live->target.sampler);
}

bool live_has_begun(const Live *live)
{
    return live->begun;
}

bool live_has_ended(const Live *live)
{
    return live->ended;
}

static bool write_records(void *writer, Text records)
{
    return perf_writer_add(writer, records);
}

/* Fails with errno set. */
static bool write_window(Live *live, int fd)
{
    EventSet set = live->target.sampler.set;
    if (!live_has_samples(live))
        set.cpus = live->cpus;
    PerfWriter writer = { .fd = fd,
                          .events = &set,
                          .binaries = live->target.sampler.binaries,
                          .command = live->command };
    bool written =
        perf_writer_begin(&writer) && perf_writer_add(&writer, buffer_text(&live->kernel));
    pthread_mutex_lock(&live->lock);
    written = written && window_replay(&live->window, write_records, &writer);
    pthread_mutex_unlock(&live->lock);
    written = written && perf_writer_finish(&writer);
    const int code = errno;
    perf_writer_free(&writer);
    errno = code;
    return written;
}

Profile *live_load(Live *live, int *fd, Error *error)
{
    *fd = memfd_create("window", MFD_CLOEXEC);
    Trace *trace = NULL;
    if (*fd >= 0 && write_window(live, *fd)) {
        char *path = alloc_printf("/proc/self/fd/%d", *fd);
        const LoadOptions options = { .jobs = live->load->jobs,
                                      .no_cache = true,
                                      .symbols = live->symbols };
        trace = load_trace((const char *const *)&path, 1, &options, error);
        free(path);
    } else {
        fail(error, "cannot copy the latest samples: %s", strerror(errno));
    }
    if (!trace && *fd >= 0)
        close(*fd);
    return trace ? profile_new(trace, &live->symbols, live->load->jobs) : NULL;
}

void live_keep_binaries(Live *live)
{
    keep_binaries(live->target.binaries, live->load);
}

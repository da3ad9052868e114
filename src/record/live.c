/* The thread that keeps the window of a live recording up to date. */
#include "record/live.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "record/snapshot.h"
#include "record/target.h"
#include "record/window.h"
#include "record/writer.h"

enum { WINDOW_BYTES = 96 << 20 };

struct Live {
    Target target;
    const char *const *command;
    Buffer kernel;
    pthread_t thread;
    _Atomic bool stopping, ended;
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
    buffer_cut(records, 0);
}

static void *sample(void *context)
{
    Live *live = context;
    Buffer records = { 0 };
    host_hurry();
    for (bool is_running = true; is_running && !live->stopping;) {
        is_running = sampler_wait(&live->target.sampler, -1, SAMPLER_PATIENCE_MILLISECONDS);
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
    pthread_mutex_destroy(&live->lock);
    free(live);
}

Live *live_start(const RecordSettings *settings, const char *const *command, int64_t length,
                 Error *error)
{
    Live *live = ALLOC(Live, 1);
    live->command = command;
    live->window = (Window){ .length = length,
                             .limit = WINDOW_BYTES,
                             .take_snapshot = snapshot_for(settings) };
    pthread_mutex_init(&live->lock, NULL);
    if (target_open(&live->target, settings, command, true, error) &&
        target_start(&live->target, error)) {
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

void live_stop(Live *live)
{
    live->stopping = true;
    pthread_join(live->thread, NULL);
    live_free(live);
}

bool live_has_ended(const Live *live)
{
    return live->ended;
}

static bool write_records(void *writer, Text records)
{
    return perf_writer_add(writer, records);
}

bool live_write(Live *live, int fd)
{
    PerfWriter writer = { .fd = fd,
                          .events = &live->target.sampler.set,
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

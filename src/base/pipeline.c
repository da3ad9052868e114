/* The Pipeline of workers.h. Every worker does whichever step is possible, the latest stage first,
 * so the serial stages never wait for a particular thread. */
#include <pthread.h>

#include "base/alloc.h"
#include "base/workers.h"

enum { PIECES_PER_JOB = 2 };

typedef struct {
    void *piece;
    bool decoded;
} Slot;

typedef struct {
    const Pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Slot *slots; /* a ring; piece n is in slot n % slot_count */
    size_t slot_count;
    size_t filled, claimed, committed; /* how many pieces have passed each point */
    bool filling, committing;
    bool input_ended, stopped;
} Run;

/* Each step is entered with the lock, which it gives up while it works. */

static bool try_commit(Run *run)
{
    Slot *slot = &run->slots[run->committed % run->slot_count];
    if (run->committing || !slot->decoded)
        return false;
    run->committing = true;
    pthread_mutex_unlock(&run->lock);
    const bool go_on = run->pipeline->commit(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->committing = slot->decoded = false;
    run->committed++;
    run->stopped = !go_on;
    return true;
}

static bool try_decode(Run *run, unsigned worker)
{
    if (run->claimed == run->filled)
        return false;
    Slot *slot = &run->slots[run->claimed++ % run->slot_count];
    pthread_mutex_unlock(&run->lock);
    run->pipeline->decode(run->pipeline->context, slot->piece, worker);
    pthread_mutex_lock(&run->lock);
    slot->decoded = true;
    return true;
}

static bool try_fill(Run *run)
{
    if (run->filling || run->input_ended || run->filled - run->committed == run->slot_count)
        return false;
    Slot *slot = &run->slots[run->filled % run->slot_count];
    run->filling = true;
    pthread_mutex_unlock(&run->lock);
    const bool got = run->pipeline->fill(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->filling = false;
    run->filled += got;
    run->input_ended = !got;
    return true;
}

static void serve(void *context, size_t index, unsigned worker)
{
    (void)index;
    Run *run = context;
    pthread_mutex_lock(&run->lock);
    bool just_filled = false;
    while (!run->stopped && !(run->input_ended && run->committed == run->filled)) {
        /* Whoever read a piece decodes it next, while it is in that core's cache. */
        const bool worked =
            (just_filled && try_decode(run, worker)) || try_commit(run) || try_decode(run, worker);
        just_filled = !worked && try_fill(run);
        if (worked || just_filled)
            pthread_cond_broadcast(&run->changed);
        else
            pthread_cond_wait(&run->changed, &run->lock);
    }
    pthread_mutex_unlock(&run->lock);
}

void pipeline_run(const Pipeline *pipeline, unsigned jobs)
{
    Run run = {
        .pipeline = pipeline,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .slot_count = jobs > 1 ? (size_t)PIECES_PER_JOB * jobs : 1,
    };
    run.slots = ALLOC(Slot, run.slot_count);
    for (size_t i = 0; i < run.slot_count; i++)
        run.slots[i].piece = alloc_zeroed(1, pipeline->piece_size);

    workers_run(jobs, MAX(jobs, 1), serve, &run);

    for (size_t i = 0; i < run.slot_count; i++) {
        if (pipeline->release)
            pipeline->release(run.slots[i].piece);
        free(run.slots[i].piece);
    }
    free(run.slots);
}

/* The Pipeline of workers.h. Every worker does whichever step is possible, so the serial stages
 * never wait for a particular thread; but it prefers the pieces that are in its own core's cache.
 */
#include <pthread.h>

#include "base/alloc.h"
#include "base/workers.h"

enum { PIECES_PER_JOB = 2 };

typedef struct {
    void *piece;
    unsigned worker; /* who had it last */
    bool busy, decoded;
} Slot;

typedef struct {
    const Pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Slot *slots;
    Slot **queue; /* a ring of the busy slots; piece n is at n % slot_count */
    size_t slot_count;
    size_t filled, committed; /* how many pieces have passed each point */
    bool filling, committing;
    bool input_ended, stopped;
} Run;

/* Each step is entered with the lock, which it gives up while it works. */

static Slot *due_for_commit(const Run *run)
{
    Slot *slot = run->committed < run->filled ? run->queue[run->committed % run->slot_count] : NULL;
    return slot && slot->decoded && !run->committing ? slot : NULL;
}

static void commit(Run *run, Slot *slot)
{
    run->committing = true;
    pthread_mutex_unlock(&run->lock);
    const bool go_on = run->pipeline->commit(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->committing = slot->busy = slot->decoded = false;
    run->committed++;
    run->stopped = !go_on;
}

static Slot *free_slot(const Run *run, unsigned worker)
{
    Slot *found = NULL;
    for (Slot *slot = run->slots; slot < run->slots + run->slot_count; slot++)
        if (!slot->busy && (!found || (slot->worker == worker && found->worker != worker)))
            found = slot;
    return found;
}

static void fill_and_decode(Run *run, Slot *slot, unsigned worker)
{
    slot->worker = worker;
    run->filling = slot->busy = true;
    pthread_mutex_unlock(&run->lock);
    const bool got = run->pipeline->fill(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->filling = false;
    run->input_ended = !got;
    if (!got)
        return;
    run->queue[run->filled++ % run->slot_count] = slot;
    pthread_cond_broadcast(&run->changed);

    pthread_mutex_unlock(&run->lock);
    run->pipeline->decode(run->pipeline->context, slot->piece, worker);
    pthread_mutex_lock(&run->lock);
    slot->decoded = true;
}

static void serve(void *context, size_t index, unsigned worker)
{
    (void)index;
    Run *run = context;
    pthread_mutex_lock(&run->lock);
    while (!run->stopped && !(run->input_ended && run->committed == run->filled)) {
        Slot *due = due_for_commit(run);
        Slot *empty = run->filling || run->input_ended ? NULL : free_slot(run, worker);
        if (due && (due->worker == worker || !empty || empty->worker != worker)) {
            commit(run, due);
        } else if (empty) {
            fill_and_decode(run, empty, worker);
        } else {
            pthread_cond_wait(&run->changed, &run->lock);
            continue;
        }
        pthread_cond_broadcast(&run->changed);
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
    run.queue = ALLOC(Slot *, run.slot_count);
    for (size_t i = 0; i < run.slot_count; i++)
        run.slots[i] = (Slot){ .piece = alloc_zeroed(1, pipeline->piece_size),
                               .worker = (unsigned)(i / PIECES_PER_JOB) };

    workers_run(jobs, MAX(jobs, 1), serve, &run);

    for (size_t i = 0; i < run.slot_count; i++) {
        if (pipeline->release)
            pipeline->release(run.slots[i].piece);
        free(run.slots[i].piece);
    }
    free(run.queue);
    free(run.slots);
}

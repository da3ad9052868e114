/* The Pipeline of workers.h. Every worker does whichever step is possible, so the serial stages
 * never wait for a particular thread. A worker stays with the pieces that are in its own core's
 * cache, unless a serial stage limits the speed: to wake someone for that would leave a gap. */
#include <pthread.h>

#include "base/alloc.h"
#include "base/workers.h"

enum { PIECES_PER_JOB = 2, PIECES_PER_WAIT = 16 };

typedef struct {
    void *piece;
    unsigned worker; /* who had it last */
    bool busy, decoded;
} Slot;

typedef struct {
    const Pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t work_is_left;
    Slot *slots;
    Slot **queue; /* a ring of the busy slots; piece n is at n % slot_count */
    size_t slot_count;
    size_t filled, handed_out, committed; /* how many pieces have passed each point */
    size_t waits_for_fill;
    unsigned idle;
    bool filling, committing;
    bool input_ended, stopped;
} Run;

static bool can_fill(const Run *run)
{
    return !run->filling && !run->input_ended && !run->stopped &&
           run->filled - run->committed < run->slot_count;
}

static bool can_decode(const Run *run)
{
    return run->handed_out < run->filled;
}

static Slot *due_for_commit(const Run *run)
{
    Slot *slot = run->committed < run->filled ? run->queue[run->committed % run->slot_count] : NULL;
    return slot && slot->decoded && !run->committing && !run->stopped ? slot : NULL;
}

static Slot *free_slot(const Run *run, unsigned worker)
{
    Slot *found = NULL;
    for (Slot *slot = run->slots; slot < run->slots + run->slot_count; slot++)
        if (!slot->busy && (!found || (slot->worker == worker && found->worker != worker)))
            found = slot;
    return found;
}

/* Each step is entered with the lock, and gives it up like this while it works. Whoever is woken
 * does the same, so no more wake than have work. */
static void step_out(Run *run)
{
    const bool wakes = run->idle && (can_fill(run) || can_decode(run) || due_for_commit(run));
    pthread_mutex_unlock(&run->lock);
    if (wakes)
        pthread_cond_signal(&run->work_is_left);
}

static void fill(Run *run, Slot *slot, unsigned worker)
{
    slot->worker = worker;
    run->filling = slot->busy = true;
    step_out(run);
    const bool got = run->pipeline->fill(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->filling = false;
    run->input_ended = !got;
    if (got)
        run->queue[run->filled++ % run->slot_count] = slot;
}

static void decode(Run *run, unsigned worker)
{
    Slot *slot = run->queue[run->handed_out++ % run->slot_count];
    slot->worker = worker;
    step_out(run);
    run->pipeline->decode(run->pipeline->context, slot->piece, worker);
    pthread_mutex_lock(&run->lock);
    slot->decoded = true;
}

static void commit(Run *run, Slot *slot)
{
    run->committing = true;
    step_out(run);
    const bool go_on = run->pipeline->commit(run->pipeline->context, slot->piece);
    pthread_mutex_lock(&run->lock);
    run->committing = slot->busy = slot->decoded = false;
    run->committed++;
    run->stopped = !go_on;
}

/* Where filling is slow, as with compressed input, a stock of pieces keeps the others awake. */
static bool fills_ahead(const Run *run)
{
    return run->waits_for_fill > run->filled / PIECES_PER_WAIT;
}

/* False if there is nothing to do now. */
static bool take_step(Run *run, unsigned worker)
{
    Slot *due = due_for_commit(run);
    Slot *empty = can_fill(run) ? free_slot(run, worker) : NULL;
    const bool has_own_work = can_decode(run) || (empty && empty->worker == worker);
    if (due && (run->idle || due->worker == worker || !has_own_work))
        commit(run, due);
    else if (empty && (fills_ahead(run) || !can_decode(run)))
        fill(run, empty, worker);
    else if (can_decode(run))
        decode(run, worker);
    else
        return false;
    return true;
}

static void serve(void *context, size_t index, unsigned worker)
{
    (void)index;
    Run *run = context;
    pthread_mutex_lock(&run->lock);
    for (;;) {
        if (take_step(run, worker))
            continue;
        if (run->stopped || (run->input_ended && run->committed == run->filled))
            break;
        run->waits_for_fill += run->filling;
        run->idle++;
        pthread_cond_wait(&run->work_is_left, &run->lock);
        run->idle--;
    }
    pthread_mutex_unlock(&run->lock);
    pthread_cond_broadcast(&run->work_is_left);
}

void pipeline_run(const Pipeline *pipeline, unsigned jobs)
{
    Run run = {
        .pipeline = pipeline,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work_is_left = PTHREAD_COND_INITIALIZER,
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

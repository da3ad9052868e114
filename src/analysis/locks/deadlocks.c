/* A thread waits for one holder at most, so following holders from any thread ends in a cycle, at a
 * lock without a known holder, or at a thread that is free to go on. */
#include "analysis/locks/deadlocks.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

enum {
    MILLISECOND = 1000 * 1000,
    DYING = 50 * MILLISECOND, /* a thread that is killed wakes in order to exit */
    LEAST_TIME = 100 * MILLISECOND,
};

typedef struct {
    const LockWaiter *waiter; /* NULL unless its last wait was for a lock or a thread */
    ThreadId root;            /* where following its holders ends; NO_ID if at a free thread */
    ThreadId visitor;         /* from which thread it was reached, plus 1 */
} Node;

typedef struct {
    const Trace *trace;
    Node *nodes;
    Map by_root; /* positions in `found` */
    Deadlocks found;
} Search;

/* When it last began to run or to wait. */
static int64_t last_stir(const Trace *trace, ThreadId thread)
{
    const Series states = series_of_states(trace, thread);
    return states.end > states.first ? series_start(&states, states.end - 1) : trace->facts.start;
}

static bool is_final(const Trace *trace, const LockWaiter *waiter)
{
    const ThreadId thread = waiter->seen->thread;
    return waiter->wait.end - waiter->wait.start >= LEAST_TIME &&
           (lock_waiter_still_waits(trace, waiter) ||
            (trace->threads.at[thread].end != NO_NUMBER &&
             last_stir(trace, thread) - waiter->wait.end < DYING));
}

/* A holder that was already waiting when it was seen to hold the lock holds it still. */
static ThreadId stuck_holder(const Search *self, ThreadId thread)
{
    const LockWait *seen = self->nodes[thread].waiter->seen;
    const LockWaiter *holder =
        seen->holder == NO_ID || seen->is_abandoned ? NULL : self->nodes[seen->holder].waiter;
    return holder && holder->wait.start <= seen->ts && seen->ts <= holder->wait.end ? seen->holder
                                                                                    : NO_ID;
}

static void find_root(Search *self, ThreadId first)
{
    Node *nodes = self->nodes;
    ThreadId at = first, last = first;
    for (; at != NO_ID && !nodes[at].visitor; at = stuck_holder(self, at)) {
        nodes[at].visitor = first + 1;
        last = at;
    }
    const LockWait *seen = nodes[last].waiter->seen;
    const bool is_dead_end =
        seen->kind != LOCK_THREAD && (seen->is_abandoned || (seen->kind == LOCK_UNCERTAIN &&
                                                             nodes[last].waiter->holder == NO_ID));
    const ThreadId root = at == NO_ID                      ? (is_dead_end ? last : NO_ID)
                          : nodes[at].visitor == first + 1 ? at
                                                           : nodes[at].root;
    for (at = first; at != NO_ID && nodes[at].visitor == first + 1 && nodes[at].root != root;
         at = stuck_holder(self, at))
        nodes[at].root = root;
}

/* Whether, at some time in this wait, each other thread of the process was stuck or gone. */
static bool is_all_stuck(const Search *self, const LockWaiter *waiter)
{
    const Trace *trace = self->trace;
    Interval common = waiter->wait;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        if (task_process(trace, id) != task_process(trace, waiter->seen->thread))
            continue;
        const LockWaiter *other = self->nodes[id].waiter;
        if (!other && trace->threads.at[id].end == NO_NUMBER)
            return false;
        common.start = MAX(common.start, other ? other->wait.start : trace->threads.at[id].end);
        common.end = MIN(common.end, other ? other->wait.end : common.end);
    }
    return common.end - common.start >= LEAST_TIME;
}

static bool has_lock(const WaiterList *list, uint32_t lock)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i]->lock == lock)
            return true;
    return false;
}

/* It starts with the oldest thread, so that each recording tells it alike. */
static void add_cycle(const Search *self, ThreadId root, WaiterList *core)
{
    const Thread *threads = self->trace->threads.at;
    ThreadId first = root;
    for (ThreadId at = stuck_holder(self, root); at != root; at = stuck_holder(self, at))
        first = threads[at].tid < threads[first].tid ? at : first;
    for (ThreadId at = first; !core->count || at != first; at = stuck_holder(self, at))
        column_push(core, self->nodes[at].waiter);
}

/* All locks of a process that name no holder belong to one. */
static Deadlock *deadlock_at(Search *self, ThreadId root)
{
    const LockWaiter *waiter = self->nodes[root].waiter;
    const ThreadId holder = stuck_holder(self, root);
    const DeadlockKind kind = holder != NO_ID              ? DEADLOCK_CYCLE
                              : waiter->seen->is_abandoned ? DEADLOCK_ABANDONED
                                                           : DEADLOCK_SUSPECTED;
    const uint32_t key = kind == DEADLOCK_CYCLE       ? root
                         : kind == DEADLOCK_ABANDONED ? waiter->lock
                                                      : task_process(self->trace, root);
    const uint32_t at = map_intern(&self->by_root, key, kind, self->found.count);
    if (at == self->found.count)
        column_push(&self->found, (Deadlock){ .kind = kind });
    Deadlock *deadlock = &self->found.at[at];
    if (kind != DEADLOCK_CYCLE) {
        if (has_lock(&deadlock->core, waiter->lock))
            return deadlock;
        column_push(&deadlock->core, waiter);
        SORT_BY(&deadlock->core, i, self->trace->threads.at[deadlock->core.at[i]->seen->thread].tid,
                1);
    } else if (!deadlock->core.count) {
        add_cycle(self, root, &deadlock->core);
    }
    return deadlock;
}

static void add_thread(Search *self, ThreadId thread)
{
    const LockWaiter *waiter = self->nodes[thread].waiter;
    Deadlock *deadlock = deadlock_at(self, self->nodes[thread].root);
    for (size_t i = 0; i < deadlock->core.count; i++)
        if (deadlock->core.at[i] == waiter)
            return;
    if (waiter->seen->kind != LOCK_THREAD)
        column_push(&deadlock->behind, waiter);
}

/* Some programs have one thread unlock what another has locked. Where that could help, the waits
 * must outlast the recording, or no thread be left to do so. */
static bool confirm(const Search *self, Deadlock *deadlock)
{
    if (deadlock->kind == DEADLOCK_CYCLE && deadlock->core.count > 1)
        return true;
    if (is_all_stuck(self, deadlock->core.at[0])) {
        deadlock->kind = deadlock->kind == DEADLOCK_SUSPECTED ? DEADLOCK_ALL_WAIT : deadlock->kind;
        return true;
    }
    for (size_t i = 0; i < deadlock->core.count; i++)
        if (!lock_waiter_still_waits(self->trace, deadlock->core.at[i]))
            return false;
    return deadlock->kind != DEADLOCK_SUSPECTED || deadlock->core.count > 1;
}

static void deadlock_free(Deadlock *deadlock)
{
    column_free(&deadlock->core);
    column_free(&deadlock->behind);
}

Deadlocks deadlocks_find(const LockWaiters *waiters)
{
    const Trace *trace = waiters->profile->trace;
    const size_t count = trace->threads.count;
    Search self = { trace, .nodes = ALLOC(Node, count) };
    for (size_t i = 0; i < waiters->list.count; i++)
        self.nodes[waiters->list.at[i].seen->thread].waiter = &waiters->list.at[i];
    for (Node *node = self.nodes; node < self.nodes + count; node++)
        *node = (Node){ node->waiter && is_final(trace, node->waiter) ? node->waiter : NULL,
                        .root = NO_ID };
    IdColumn stuck = { 0 };
    for (ThreadId id = 0; id < count; id++)
        if (self.nodes[id].waiter)
            column_push(&stuck, id);
    SORT_BY(&stuck, i, trace->threads.at[stuck.at[i]].tid, 1);
    for (size_t i = 0; i < stuck.count; i++) {
        if (!self.nodes[stuck.at[i]].visitor)
            find_root(&self, stuck.at[i]);
        if (self.nodes[stuck.at[i]].root != NO_ID)
            add_thread(&self, stuck.at[i]);
    }
    column_free(&stuck);
    Deadlocks confirmed = { 0 };
    for (size_t i = 0; i < self.found.count; i++) {
        if (confirm(&self, &self.found.at[i]))
            column_push(&confirmed, self.found.at[i]);
        else
            deadlock_free(&self.found.at[i]);
    }
    column_free(&self.found);
    map_free(&self.by_root);
    free(self.nodes);
    return confirmed;
}

void deadlocks_free(Deadlocks *deadlocks)
{
    for (size_t i = 0; i < deadlocks->count; i++)
        deadlock_free(&deadlocks->at[i]);
    column_free(deadlocks);
}

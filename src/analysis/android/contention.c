#include "analysis/android/contention.h"

#include "analysis/android/marks.h"
#include "analysis/task_names.h"

/* Both by process. A name that several threads have leads to SEVERAL. */
typedef struct {
    Map by_tid, by_name;
} Threads;

#define SEVERAL (NO_ID - 1)

static Threads list_threads(const Trace *trace)
{
    Threads threads = { 0 };
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        map_put(&threads.by_tid, (uint64_t)thread->tid, thread->process, id);
        if (map_intern(&threads.by_name, thread->name, thread->process, id) != id)
            map_put(&threads.by_name, thread->name, thread->process, SEVERAL);
    }
    return threads;
}

static ThreadId owner_by_tid(const Threads *threads, int64_t tid, ProcessId process)
{
    return tid > 0 ? map_get(&threads->by_tid, (uint64_t)tid, process) : NO_ID;
}

static ThreadId owner_of_monitor(const Threads *threads, const Monitor *monitor, ProcessId process)
{
    const ThreadId numbered = owner_by_tid(threads, monitor->owner_number, process);
    const ThreadId named = map_get(&threads->by_name, monitor->owner, process);
    return numbered != NO_ID ? numbered : monitor->owner && named != SEVERAL ? named : NO_ID;
}

static Contention *find(const Contentions *all, SliceId slice)
{
    size_t at = 0;
    BISECT(at, all->count, all->at[at].slice < slice);
    return at < all->count && all->at[at].slice == slice ? &all->at[at] : NULL;
}

/* The runtime marks the wait for a monitor a second time, inside the first and with the tid. */
static void add_wait(const Trace *trace, const Threads *threads, const AppSlice *mark,
                     Contentions *all)
{
    const ProcessId process = mark_process(trace, mark);
    Contention wait = { mark->slice, mark_thread(trace, mark),
                        owner_by_tid(threads, mark->number, process), NULL };
    Contention *outer = find(all, trace->slices.parent.at[mark->slice]);
    if (mark->role == APP_MONITOR_WAIT) {
        wait.monitor = &trace->apps.monitors.at[mark->subject];
        wait.owner = owner_of_monitor(threads, wait.monitor, process);
    } else if (outer) {
        outer->owner = wait.owner == NO_ID ? outer->owner : wait.owner;
        return;
    }
    column_push(all, wait);
}

Contentions contentions_find(const Trace *trace)
{
    Contentions all = { 0 };
    if (!trace->apps.slices.count)
        return all;
    Threads threads = list_threads(trace);
    for (size_t i = 0; i < trace->apps.slices.count; i++) {
        const AppSlice *mark = &trace->apps.slices.at[i];
        if ((mark->role == APP_MONITOR_WAIT || mark->role == APP_LOCK_WAIT) &&
            trace->slices.dur.at[mark->slice] != UNFINISHED)
            add_wait(trace, &threads, mark, &all);
    }
    map_free(&threads.by_tid);
    map_free(&threads.by_name);
    return all;
}

const Contention *contention_of(const Trace *trace, const Contentions *contentions, SliceId slice)
{
    const Contention *own = find(contentions, slice);
    return own || slice == NO_ID ? own : find(contentions, trace->slices.parent.at[slice]);
}

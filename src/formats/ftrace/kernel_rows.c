/* An event's thread is the one that had its tid at its time. */
#include "formats/ftrace/kernel_rows.h"

#include "model/tables.h"

void kernel_rows_add(KernelRows *rows, KernelEvent event)
{
    event.args = builder_args(rows->builder, &rows->args);
    column_push(&rows->builder->trace->kernel_events, event);
}

static bool has_taken_over(const Trace *trace, ThreadId earlier, ThreadId later, int64_t ts)
{
    const Thread *thread = &trace->threads.at[earlier];
    const int64_t start = trace->threads.at[later].start;
    const int64_t end = thread->end == NO_NUMBER && thread->process != NO_ID
                            ? trace->processes.at[thread->process].end
                            : thread->end;
    return start != NO_NUMBER ? start <= ts : end != NO_NUMBER && end < ts;
}

void kernel_rows_finish(KernelRows *rows, int64_t started)
{
    Trace *trace = rows->builder->trace;
    column_free(&rows->args);
    if (!trace->kernel_events.count)
        return;
    Map holders = { 0 };
    IdColumn successors = { 0 };
    column_resize(&successors, trace->threads.count);
    for (ThreadId id = (ThreadId)trace->threads.count; id-- > 0;) {
        const uint32_t tid = (uint32_t)trace->threads.at[id].tid;
        successors.at[id] = map_get(&holders, tid, 0);
        map_put(&holders, tid, 0, id);
    }

    stored_sort(trace, TRACE_KERNEL_EVENTS, 1);
    size_t kept = 0;
    for (size_t row = 0; row < trace->kernel_events.count; row++) {
        KernelEvent event = trace->kernel_events.at[row];
        const uint32_t tid = event.thread;
        event.thread = map_get(&holders, tid, 0);
        while (event.thread != NO_ID && successors.at[event.thread] != NO_ID &&
               has_taken_over(trace, event.thread, successors.at[event.thread], event.ts)) {
            event.thread = successors.at[event.thread];
            map_put(&holders, tid, 0, event.thread);
        }
        if (event.ts >= started)
            trace->kernel_events.at[kept++] = event;
    }
    trace->kernel_events.count = kept;
    map_free(&holders);
    column_free(&successors);
}

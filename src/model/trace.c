#include "model/trace.h"

#include "base/alloc.h"
#include "base/pages.h"
#include "base/sort.h"
#include "model/tables.h"

/* clang-format off */
#define UNDESCRIBED_COLUMNS(X)                                                       \
    X(string_bytes) X(string_offsets) X(args) X(name_locations) X(sources) X(hosts)  \
    X(inputs) X(settings) X(warnings) X(hashed_names)                                \
    X(meanings) X(io_functions) APP_COLUMNS(X) DEVICE_COLUMNS(X) INDEX_COLUMNS(X)
/* clang-format on */

#define DESCRIBE(member) { offsetof(Trace, member), sizeof *((Trace *)NULL)->member.at },

static void visit_columns(Trace *trace, void (*visit)(ColumnSlot slot, void *context),
                          void *context)
{
    static const struct {
        size_t source, stride;
    } others[] = { UNDESCRIBED_COLUMNS(DESCRIBE) };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        visit(
            (ColumnSlot){ (Column *)(void *)((char *)trace + others[i].source), others[i].stride },
            context);
    for (TraceTable table = 0; table < TRACE_TABLE_COUNT; table++)
        EACH_COLUMN (column, table)
            if (stored_opens_column(table, column))
                visit((ColumnSlot){ stored_column(trace, column), column->stride }, context);
}

static void release(ColumnSlot slot, void *context)
{
    (void)context;
    column_release(slot.column);
}

static void list(ColumnSlot slot, void *slots)
{
    column_push((ColumnSlots *)slots, slot);
}

ColumnSlots trace_slots(Trace *trace)
{
    ColumnSlots slots = { 0 };
    visit_columns(trace, list, &slots);
    return slots;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    visit_columns(trace, release, NULL);
    if (trace->mapping)
        pages_free(trace->mapping, trace->mapping_size);
    free(trace->origin);
    free(trace);
}

StringId trace_find_string(const Trace *trace, Text text)
{
    for (StringId id = 0; id < trace_string_count(trace); id++)
        if (text_equal(trace_text(trace, id), text))
            return id;
    return NO_ID;
}

MetricId trace_find_metric(const Trace *trace, const char *name)
{
    for (MetricId id = 0; id < trace->metrics.count; id++)
        if (text_is(trace_text(trace, trace->metrics.at[id].name), name))
            return id;
    return NO_ID;
}

const SampleRun *trace_find_run(const Trace *trace, MetricId metric, ThreadId thread)
{
    const Metric *owner = &trace->metrics.at[metric];
    size_t run = owner->first_run;
    const size_t end = run + owner->run_count;
    BISECT(run, end, trace->runs.at[run].thread < thread);
    return run < end && trace->runs.at[run].thread == thread ? &trace->runs.at[run] : NULL;
}

bool trace_has_samples(const Trace *trace)
{
    for (MetricId id = 0; id < trace->metrics.count; id++)
        if (trace->metrics.at[id].run_count && !(trace->metrics.at[id].flags & METRIC_DEVICE))
            return true;
    return false;
}

int64_t trace_unfinished_end(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    while (trace->facts.has_abandoned && (slice = slices->parent.at[slice]) != NO_ID)
        if (slices->dur.at[slice] != UNFINISHED)
            return slices->ts.at[slice] + trace_slice_duration(trace, slice);
    return trace->facts.end;
}

ProcessId trace_track_process(const Trace *trace, TrackId track)
{
    const Track *owned = &trace->tracks.at[track];
    return owned->thread != NO_ID ? trace->threads.at[owned->thread].process : owned->process;
}

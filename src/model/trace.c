#include "model/trace.h"

#include "base/alloc.h"
#include "base/pages.h"

/* clang-format off */
#define TRACE_COLUMNS(X)                                                                         \
    X(string_bytes) X(string_offsets) X(args)                                                    \
    X(objects) X(locations) X(stacks.parent) X(stacks.location) X(stacks.depth)                  \
    X(name_locations) X(sources)                                                                 \
    X(hosts) X(processes) X(threads) X(tracks) X(metrics) X(runs)                                \
    X(samples.ts) X(samples.weight) X(samples.stack) X(samples.cpu) X(samples.state)             \
    X(samples.repeats) X(samples.lag) X(samples.args)                                            \
    X(slices.ts) X(slices.dur) X(slices.track) X(slices.name) X(slices.category)                 \
    X(slices.parent) X(slices.depth) X(slices.args) X(slices.thread_ts) X(slices.thread_dur)     \
    X(slices.role) X(slices.overrun)                                                             \
    X(sched.ts) X(sched.dur) X(sched.thread) X(sched.cpu) X(sched.end_state) X(sched.priority)   \
    X(states.ts) X(states.dur) X(states.thread) X(states.state) X(states.detail)                 \
    X(counters.ts) X(counters.track) X(counters.value)                                           \
    X(flows) X(logs) X(call_sums) X(inputs) X(settings) X(warnings) X(hashed_names)              \
    X(meanings) X(io_functions) X(launches)                                                      \
    INDEX_COLUMNS(X)
/* clang-format on */

const TraceColumn *trace_columns(size_t *count)
{
#define DESCRIBE(member) { #member, offsetof(Trace, member), sizeof *((Trace *)NULL)->member.at },
    static const TraceColumn columns[] = { TRACE_COLUMNS(DESCRIBE) };
    *count = COUNT_OF(columns);
    return columns;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    size_t count;
    const TraceColumn *columns = trace_columns(&count);
    for (size_t i = 0; i < count; i++)
        column_release(trace_column(trace, &columns[i]));
    if (trace->mapping)
        pages_free(trace->mapping, trace->mapping_size);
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
    for (size_t low = owner->first_run, high = low + owner->run_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const SampleRun *run = &trace->runs.at[middle];
        if (run->thread == thread)
            return run;
        if (run->thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

ProcessId trace_track_process(const Trace *trace, TrackId track)
{
    const Track *owned = &trace->tracks.at[track];
    return owned->thread != NO_ID ? trace->threads.at[owned->thread].process : owned->process;
}

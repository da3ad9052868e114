/* Counters, the order of the tables other than samples and slices, and the trace's bounds. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/builder_state.h"
#include "model/tables.h"

void builder_counter(Builder *builder, TrackId track, int64_t ts, double value)
{
    Counters *counters = &builder->trace->counters;
    builder_next_id(counters->ts.count, "counter values");
    column_push(&counters->ts, time_clamp(ts));
    column_push(&counters->track, track);
    column_push(&counters->value, value);
    builder->trace->tracks.at[track].count++;
}

TrackId builder_bytes_track(Builder *builder, ProcessId process, const char *name)
{
    const TrackId track = builder_process_track(builder, process, TRACK_COUNTER,
                                                builder_string(builder, text_of(name)));
    builder->trace->tracks.at[track].unit = builder_string(builder, TEXT("bytes"));
    return track;
}

void builder_system_fact(Builder *builder, SystemFact fact, ByteColumn *packed)
{
    fact.args = packed ? builder_args(builder, packed) : 0;
    column_push(&builder->trace->system_facts, fact);
}

void builder_metadata(Builder *builder, Text name, Text text, int64_t integer)
{
    const SystemFact fact = { .kind = FACT_METADATA,
                              .name = builder_string(builder, name),
                              .text = text.at ? builder_string(builder, text) : 0,
                              .value = text.at ? NO_NUMBER : integer };
    builder_system_fact(builder, fact, NULL);
}

void builder_sort_events(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    for (size_t i = 0; i < trace->logs.count; i++)
        trace->logs.at[i].ts = time_clamp(trace->logs.at[i].ts);
    for (size_t i = 0; i < trace->call_sums.count; i++)
        trace->call_sums.at[i].ts = time_clamp(trace->call_sums.at[i].ts);
    for (size_t i = 0; i < trace->lock_waits.count; i++)
        trace->lock_waits.at[i].ts = time_clamp(trace->lock_waits.at[i].ts);
    for (TraceTable table = TRACE_COUNTERS; table < TRACE_EVENT_TABLES; table++) {
        builder_next_id(stored_row_count(trace, table), "events");
        stored_pad(trace, table);
        stored_sort(trace, table, jobs);
    }
}

static void include_time(TraceFacts *facts, int64_t ts)
{
    facts_include_time(facts, ts, ts);
}

/* `dur` is NULL for a table of instants. */
static void include_table(TraceFacts *facts, const IntColumn *ts, const int64_t *dur)
{
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (size_t i = 0; i < ts->count; i++) {
        start = MIN(start, ts->at[i]);
        end = MAX(end, wrapping_add(ts->at[i], dur ? MAX(dur[i], 0) : 0));
    }
    if (ts->count) {
        include_time(facts, start);
        include_time(facts, end);
    }
}

void builder_include_times(const Trace *trace, TraceFacts *facts)
{
    include_table(facts, &trace->slices.ts, trace->slices.dur.at);
    include_table(facts, &trace->sched.ts, trace->sched.dur.at);
    include_table(facts, &trace->states.ts, trace->states.dur.at);
    include_table(facts, &trace->counters.ts, NULL);
    for (size_t i = 0; i < trace->logs.count; i++)
        include_time(facts, time_clamp(trace->logs.at[i].ts));
    for (size_t i = 0; i < trace->call_sums.count; i++)
        include_time(facts, time_clamp(trace->call_sums.at[i].ts));
    for (size_t i = 0; i < trace->lock_waits.count; i++)
        include_time(facts, time_clamp(trace->lock_waits.at[i].ts));

    const Samples *samples = &trace->samples;
    for (size_t i = 0; i < samples->ts.count; i++) {
        if (samples->ts.at[i] == NO_NUMBER)
            continue;
        include_time(facts, samples->ts.at[i]);
        if (sample_lasts(samples->state.at[i]))
            include_time(facts, samples->ts.at[i] + samples->weight.at[i]);
    }
}

void builder_find_bounds(Builder *builder)
{
    Trace *trace = builder->trace;
    builder_include_times(trace, &trace->facts);

    /* Samples without a time, which sort first, are put at the start. */
    for (size_t i = 0; i < trace->runs.count; i++) {
        int64_t *ts = trace->samples.ts.at + trace->runs.at[i].first;
        for (size_t row = 0; row < trace->runs.at[i].count && ts[row] == NO_NUMBER; row++)
            ts[row] = trace->facts.start;
    }

    int highest_cpu = NO_CPU;
    for (size_t i = 0; i < trace->sched.cpu.count; i++)
        highest_cpu = MAX(highest_cpu, trace->sched.cpu.at[i]);
    trace->facts.cpu_count = (uint32_t)(highest_cpu + 1);
}

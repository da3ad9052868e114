/* Counters, the order of the tables other than samples and slices, and the trace's bounds. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "model/builder_state.h"

void builder_counter(Builder *builder, TrackId track, int64_t ts, double value)
{
    Counters *counters = &builder->trace->counters;
    builder_next_id(counters->ts.count, "counter values");
    column_push(&counters->ts, time_clamp(ts));
    column_push(&counters->track, track);
    column_push(&counters->value, value);
    builder->trace->tracks.at[track].count++;
}

/* Sorts `ts`, and returns the order for the other columns; false if they are in order already. */
static bool sort_times(IntColumn *ts, unsigned jobs, IdColumn *order)
{
    builder_next_id(ts->count, "events");
    column_free(order);
    if (sort_is_ascending(ts->at, ts->count))
        return false;
    *order = sort_order(ts->at, ts->count, jobs);
    sort_apply(ts, order);
    return true;
}

/* For tables of structures that begin with their time. */
static void sort_rows(Column *rows, size_t size, unsigned jobs)
{
    IntColumn times = { 0 };
    IdColumn order = { 0 };
    for (size_t i = 0; i < rows->count; i++) {
        int64_t *ts = (int64_t *)(void *)((char *)rows->at + i * size);
        *ts = time_clamp(*ts);
        column_push(&times, *ts);
    }
    if (sort_times(&times, jobs, &order))
        sort_rearrange(rows, size, &order);
    column_free(&order);
    column_free(&times);
}

void builder_sort_events(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    IdColumn order = { 0 };
    if (sort_times(&trace->counters.ts, jobs, &order)) {
        sort_apply(&trace->counters.track, &order);
        sort_apply(&trace->counters.value, &order);
    }
    if (sort_times(&trace->sched.ts, jobs, &order)) {
        sort_apply(&trace->sched.dur, &order);
        sort_apply(&trace->sched.thread, &order);
        sort_apply(&trace->sched.cpu, &order);
        sort_apply(&trace->sched.end_state, &order);
        sort_apply(&trace->sched.priority, &order);
    }
    if (sort_times(&trace->states.ts, jobs, &order)) {
        sort_apply(&trace->states.dur, &order);
        sort_apply(&trace->states.thread, &order);
        sort_apply(&trace->states.state, &order);
        sort_apply(&trace->states.detail, &order);
    }
    column_free(&order);
    sort_rows(&trace->logs.raw, sizeof(LogLine), jobs);
    sort_rows(&trace->call_sums.raw, sizeof(CallSum), jobs);
}

static void include_time(TraceFacts *facts, int64_t ts)
{
    facts->start = facts->has_time ? MIN(facts->start, ts) : ts;
    facts->end = facts->has_time ? MAX(facts->end, ts) : ts;
    facts->has_time = true;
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

/* Counters, the order of the tables other than samples and slices, and the trace's bounds. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/portions.h"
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

/* Of the times in a table, or in a portion of it. */
typedef struct {
    int64_t start, end;
    bool is_sorted;
} Extent;

typedef struct {
    const int64_t *ts;
    const int64_t *dur; /* NULL for a table of instants */
    Extent extents[MAX_JOBS];
} Measuring;

static void measure_portion(void *context, Portion portion)
{
    Measuring *measuring = context;
    const int64_t *ts = measuring->ts, *dur = measuring->dur;
    int64_t start = INT64_MAX, end = INT64_MIN;
    int64_t before = portion.first ? ts[portion.first - 1] : INT64_MIN;
    bool is_sorted = true;
    for (size_t i = portion.first; i < portion.end; before = ts[i++]) {
        is_sorted &= ts[i] >= before;
        start = MIN(start, ts[i]);
        end = MAX(end, wrapping_add(ts[i], dur ? MAX(dur[i], 0) : 0));
    }
    measuring->extents[portion.index] = (Extent){ start, end, is_sorted };
}

static void include_time(TraceFacts *facts, int64_t ts)
{
    facts_include_time(facts, ts, ts);
}

static void include_structures(const Trace *trace, const StoredColumn *time, TraceFacts *facts)
{
    for (size_t row = 0; row < stored_column(trace, time)->count; row++)
        include_time(facts, time_clamp(*(const int64_t *)stored_cell(trace, time, row)));
}

/* Widens the bounds by a table that is in time order once it is built. Returns whether it is known
 * to be so already. */
static bool include_table(const Trace *trace, TraceTable table, TraceFacts *facts, unsigned jobs)
{
    const StoredColumn *time = stored_tables[table].columns,
                       *dur = stored_first_of_type(table, HOLDS_DURATION);
    if (!(time->flags & COL_ORDERS) || !stored_row_count(trace, table))
        return false;
    if (time->stride != time->size) {
        include_structures(trace, time, facts);
        return false;
    }
    const Portions portions = portions_fine(stored_row_count(trace, table), 0, jobs);
    Measuring measuring = { .ts = stored_column(trace, time)->at,
                            .dur = dur ? stored_column(trace, dur)->at : NULL };
    portions_run(portions, measure_portion, &measuring);
    bool is_sorted = true;
    for (size_t i = 0; i < portions.count; i++) {
        include_time(facts, measuring.extents[i].start);
        include_time(facts, measuring.extents[i].end);
        is_sorted &= measuring.extents[i].is_sorted;
    }
    return is_sorted;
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
        if (!include_table(trace, table, &trace->facts, jobs))
            stored_sort(trace, table, jobs);
    }
}

typedef struct {
    const Samples *samples;
    Extent extents[MAX_JOBS];
} SampleMeasuring;

static void measure_samples(void *context, Portion portion)
{
    SampleMeasuring *measuring = context;
    const Samples *samples = measuring->samples;
    Extent extent = { .start = INT64_MAX, .end = INT64_MIN };
    for (size_t i = portion.first; i < portion.end; i++) {
        const int64_t ts = samples->ts.at[i];
        if (ts == NO_NUMBER)
            continue;
        const int64_t end = sample_lasts(samples->state.at[i]) ? ts + samples->weight.at[i] : ts;
        extent.start = MIN(extent.start, MIN(ts, end));
        extent.end = MAX(extent.end, MAX(ts, end));
    }
    measuring->extents[portion.index] = extent;
}

static void include_samples(const Samples *samples, TraceFacts *facts, unsigned jobs)
{
    const Portions portions = portions_of(samples->ts.count, 0, jobs);
    SampleMeasuring measuring = { .samples = samples };
    portions_run(portions, measure_samples, &measuring);
    for (const Extent *each = measuring.extents; each < measuring.extents + portions.count; each++)
        if (each->start <= each->end)
            facts_include_time(facts, each->start, each->end);
}

void builder_include_times(const Trace *trace, TraceFacts *facts)
{
    include_samples(&trace->samples, facts, 1);
    for (TraceTable table = TRACE_SLICES; table < TRACE_EVENT_TABLES; table++)
        include_table(trace, table, facts, 1);
}

typedef struct {
    const int16_t *cpus;
    uint32_t counts[MAX_JOBS];
} CpuSearch;

static void count_cpus(void *context, Portion portion)
{
    CpuSearch *search = context;
    int highest = NO_CPU;
    for (size_t i = portion.first; i < portion.end; i++)
        highest = MAX(highest, search->cpus[i]);
    search->counts[portion.index] = (uint32_t)(highest + 1);
}

void builder_find_bounds(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    include_table(trace, TRACE_SLICES, &trace->facts, jobs);
    include_samples(&trace->samples, &trace->facts, jobs);

    /* Samples without a time, which sort first, are put at the start. */
    for (size_t i = 0; i < trace->runs.count; i++) {
        int64_t *ts = trace->samples.ts.at + trace->runs.at[i].first;
        for (size_t row = 0; row < trace->runs.at[i].count && ts[row] == NO_NUMBER; row++)
            ts[row] = trace->facts.start;
    }

    CpuSearch search = { trace->sched.cpu.at, { 0 } };
    const Portions portions = portions_of(trace->sched.cpu.count, 0, jobs);
    portions_run(portions, count_cpus, &search);
    trace->facts.cpu_count = 0;
    for (size_t i = 0; i < portions.count; i++)
        trace->facts.cpu_count = MAX(trace->facts.cpu_count, search.counts[i]);
}

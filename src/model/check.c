#include "model/check.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "model/args.h"
#include "model/tables.h"

#define REQUIRE(condition, what, row)                                                   \
    do {                                                                                \
        if (!(condition))                                                               \
            return fail(error, "%s, row %zu: not %s", what, (size_t)(row), #condition); \
    } while (0)

/* ---- From the descriptors ---- */

/* How many values there are, if they count from 0; else UINT64_MAX. */
static uint64_t value_count(const Trace *trace, const StoredColumn *column, size_t row)
{
    switch (column->type == HOLDS_DETAIL ? state_detail_type(trace->states.state.at[row])
                                         : column->type) {
    case HOLDS_AMOUNT: return (uint64_t)INT64_MAX + 1;
    case HOLDS_WORD: return column->word_count;
    case HOLDS_STRING: return trace_string_count(trace);
    case HOLDS_ARGS: return trace->args.count / ARGS_ALIGNMENT;
    case HOLDS_OBJECT: return trace->objects.count;
    case HOLDS_LOCATION: return trace->locations.count;
    case HOLDS_STACK: return trace->stacks.parent.count;
    case HOLDS_HOST: return trace->hosts.count;
    case HOLDS_PROCESS: return trace->processes.count;
    case HOLDS_THREAD: return trace->threads.count;
    case HOLDS_TRACK: return trace->tracks.count;
    case HOLDS_METRIC: return trace->metrics.count;
    case HOLDS_SLICE: return trace->slices.ts.count;
    default: return UINT64_MAX;
    }
}

static bool args_are_whole(const Trace *trace, ArgsId args)
{
    ArgReader reader = args_open(trace, args);
    const size_t strings = trace_string_count(trace);
    for (Arg arg; args_next_packed(&reader, &arg);)
        if (arg.key >= strings || (arg.type == ARG_STRING && (size_t)arg.integer >= strings))
            return false;
    return true;
}

static bool check_cell(const Trace *trace, TraceTable table, const StoredColumn *column, size_t row,
                       Error *error)
{
    const TraceFacts *facts = &trace->facts;
    const int64_t value = stored_get(trace, column, row);
    const uint64_t count = value_count(trace, column, row);
    if (count != UINT64_MAX && !(column->flags & COL_OR_NONE && value == NO_ID))
        REQUIRE((uint64_t)value < count, column->path, row);
    if (column->type == HOLDS_ARGS && value)
        REQUIRE(args_are_whole(trace, (ArgsId)value), column->path, row);
    if (column->type == HOLDS_CPU)
        REQUIRE(value >= NO_CPU, column->path, row);
    if (column->flags & COL_ORDERS) {
        REQUIRE(value >= facts->start && value <= facts->end, column->path, row);
        if (row && table != TRACE_SAMPLES)
            REQUIRE(value >= stored_get(trace, column, row - 1), column->path, row);
    }
    if (column->type == HOLDS_DURATION) {
        const int64_t ts = stored_get(trace, stored_tables[table].columns, row);
        REQUIRE(value >= UNFINISHED && value <= facts->end - ts, column->path, row);
    }
    return true;
}

static bool check_table(const Trace *trace, TraceTable table, Error *error)
{
    const size_t rows = stored_row_count(trace, table);
    EACH_COLUMN (column, table) {
        const size_t count = stored_column(trace, column)->count;
        REQUIRE(count == rows || (!count && column->flags & COL_OPTIONAL), column->path, count);
    }
    EACH_COLUMN (column, table)
        for (size_t row = 0; row < stored_column(trace, column)->count; row++)
            if (column->type != HOLDS_REAL && !check_cell(trace, table, column, row, error))
                return false;
    return true;
}

/* ---- By hand; every id is known to be good ---- */

static bool check_facts(const Trace *trace, Error *error)
{
    const TraceFacts *facts = &trace->facts;
    REQUIRE(-TIME_LIMIT <= facts->start && facts->start <= facts->end && facts->end <= TIME_LIMIT,
            "facts", 0);
    REQUIRE(facts->has_time || (!facts->start && !facts->end), "facts", 0);
    REQUIRE(trace->metrics.count ? facts->default_metric < trace->metrics.count
                                 : facts->default_metric == NO_ID,
            "facts", 0);
    return true;
}

static bool check_stacks(const Trace *trace, Error *error)
{
    const Stacks *stacks = &trace->stacks;
    REQUIRE(stacks->depth.count && !stacks->depth.at[EMPTY_STACK], "stacks", EMPTY_STACK);
    for (StackId id = 1; id < stacks->parent.count; id++) {
        const StackId parent = stacks->parent.at[id];
        REQUIRE(parent < id && stacks->depth.at[id] == stacks->depth.at[parent] + 1, "stacks", id);
    }
    return true;
}

/* Runs cover the samples in order, and each metric's runs add up to its totals. */
static bool check_runs(const Trace *trace, Error *error)
{
    const Samples *samples = &trace->samples;
    size_t next_run = 0, row = 0;
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        int64_t total = 0, count = 0;
        REQUIRE(!metric->run_count || metric->first_run == next_run, "metrics", id);
        REQUIRE(metric->run_count <= trace->runs.count - next_run, "metrics", id);
        for (uint32_t i = 0; i < metric->run_count; i++, next_run++) {
            const SampleRun *run = &trace->runs.at[next_run];
            REQUIRE(run->metric == id && (!i || run[-1].thread < run->thread), "runs", next_run);
            REQUIRE(run->first == row && run->count && run->count <= samples->ts.count - row,
                    "runs", next_run);
            for (; row < (size_t)run->first + run->count; row++) {
                REQUIRE(row == run->first || samples->ts.at[row - 1] <= samples->ts.at[row],
                        "samples", row);
                REQUIRE(samples->state.at[row] < SAMPLE_STATE_COUNT, "samples", row);
                total = wrapping_add(total, samples->weight.at[row]);
                count = wrapping_add(
                    count, wrapping_add(1, samples->repeats.count ? samples->repeats.at[row] : 0));
            }
        }
        REQUIRE(metric->flags & METRIC_SLICES ? !metric->run_count
                                              : metric->total == total && metric->count == count,
                "metrics", id);
    }
    REQUIRE(next_run == trace->runs.count && row == samples->ts.count, "runs", next_run);
    return true;
}

/* What a track's slices and values come to. */
typedef struct {
    uint32_t count, depths;
    int64_t covered;
    SliceId last;
} TrackTally;

/* `last` is the slice before it on its track. */
static bool check_nesting(const Trace *trace, SliceId slice, SliceId last, Error *error)
{
    const Slices *slices = &trace->slices;
    const SliceId parent = slices->parent.at[slice];
    REQUIRE(parent == NO_ID || parent < slice, "slices", slice);
    REQUIRE(slices->depth.at[slice] == (parent == NO_ID ? 0 : slices->depth.at[parent] + 1),
            "slices", slice);
    REQUIRE(parent == NO_ID || trace_slice_end(trace, slice) <= trace_slice_end(trace, parent),
            "slices", slice);
    for (; last != parent; last = slices->parent.at[last])
        REQUIRE(last != NO_ID && trace_slice_end(trace, last) <= slices->ts.at[slice], "slices",
                slice);
    return true;
}

static bool tally_tracks(const Trace *trace, TrackTally *tallies, Error *error)
{
    const Slices *slices = &trace->slices;
    REQUIRE(slices->thread_dur.count >= slices->thread_ts.count, "slices.thread_dur", 0);
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        TrackTally *tally = &tallies[slices->track.at[slice]];
        if (!check_nesting(trace, slice, tally->count ? tally->last : NO_ID, error))
            return false;
        REQUIRE(slices->name.at[slice] < trace->name_locations.count, "slices", slice);
        tally->last = slice;
        tally->count++;
        tally->depths = MAX(tally->depths, slices->depth.at[slice] + 1u);
        if (!slices->depth.at[slice])
            tally->covered += trace_slice_end(trace, slice) - slices->ts.at[slice];
    }
    for (size_t row = 0; row < trace->counters.ts.count; row++)
        tallies[trace->counters.track.at[row]].count++;
    return true;
}

static bool check_tallies(const Trace *trace, const TrackTally *tallies, Error *error)
{
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        REQUIRE(track->count == tallies[id].count && track->depths == tallies[id].depths, "tracks",
                id);
        REQUIRE(track->kind == TRACK_COUNTER ? !track->depths : !track->count || track->depths,
                "tracks", id);
        REQUIRE(trace->tracks.at[track->first].first == track->first, "tracks", id);
    }
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        if (!(metric->flags & METRIC_SLICES))
            continue;
        int64_t covered = 0;
        for (TrackId track = 0; track < trace->tracks.count; track++)
            if (trace->tracks.at[track].metric == id)
                covered = wrapping_add(covered, tallies[track].covered);
        REQUIRE(metric->total == covered, "metrics", id);
    }
    return true;
}

static bool check_tracks(const Trace *trace, Error *error)
{
    TrackTally *tallies = ALLOC(TrackTally, trace->tracks.count);
    const bool good = tally_tracks(trace, tallies, error) && check_tallies(trace, tallies, error);
    free(tallies);
    return good;
}

static bool check_cpus(const Trace *trace, Error *error)
{
    for (size_t row = 0; row < trace->sched.cpu.count; row++)
        REQUIRE((uint32_t)trace->sched.cpu.at[row] < trace->facts.cpu_count, "sched", row);
    return true;
}

bool trace_check(const Trace *trace, Error *error)
{
    if (!check_facts(trace, error))
        return false;
    for (TraceTable table = 0; table < TRACE_TABLE_COUNT; table++)
        if (!check_table(trace, table, error))
            return false;
    return check_stacks(trace, error) && check_runs(trace, error) && check_tracks(trace, error) &&
           check_cpus(trace, error);
}

void trace_check_if_asked(const Trace *trace)
{
    Error error;
    if (!getenv("TRACEPANE_CHECK") || trace_check(trace, &error))
        return;
    fprintf(stderr, "tracepane: broken trace: %s\n", error.message);
    abort();
}

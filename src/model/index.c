/* Builds the index. Its parts are independent and run side by side; each reads its table from
 * front to back, which matters when the columns are paged from disk. */
#include "model/index.h"

#include "base/alloc.h"
#include "base/workers.h"
#include "model/index_keys.h"
#include "model/index_totals.h"

/* Starting threads costs more than indexing fewer rows than this. */
enum { LOOK_AHEAD = 32, PARALLEL_ROWS = 1 << 15 };

typedef struct {
    Trace *trace;
    Weighing samples, slices;
} Indexing;

typedef uint32_t RowGroup(const Trace *trace, uint32_t row);
typedef uint64_t RowKey(const Trace *trace, uint32_t row);

/* A counting sort. A row whose group is not below `groups` is left out. It is inlined so that the
 * two functions are. */
static inline __attribute__((always_inline)) void group_rows(const Trace *trace, RowGroups *result,
                                                             size_t rows, size_t groups,
                                                             RowGroup *group_of, RowKey *key_of)
{
    uint32_t *next = ALLOC(uint32_t, groups + 1);
    for (uint32_t row = 0; row < rows; row++)
        next[MIN(group_of(trace, row), groups)]++;

    column_resize(&result->first, groups + 1);
    for (size_t group = 0; group < groups; group++) {
        result->first.at[group + 1] = result->first.at[group] + next[group];
        next[group] = result->first.at[group];
    }

    column_resize(&result->rows, result->first.at[groups]);
    peaks_start(&result->peaks, result->rows.count);
    for (uint32_t row = 0; row < rows; row++) {
        const uint32_t group = group_of(trace, row);
        if (group < groups) {
            const uint32_t position = next[group]++;
            result->rows.at[position] = row;
            peaks_note(&result->peaks, position, key_of(trace, row));
        }
    }
    peaks_finish(&result->peaks);
    free(next);
}

static uint32_t lane_of(const Trace *trace, uint32_t row)
{
    return trace->index.first_lane.at[trace->slices.track.at[row]] + trace->slices.depth.at[row];
}

static void group_slices(Indexing *indexing)
{
    Trace *trace = indexing->trace;
    uint32_t lanes = 0; /* each has a slice, so they cannot overflow */
    for (size_t track = 0; track < trace->tracks.count; track++) {
        column_push(&trace->index.first_lane, lanes);
        lanes += trace->tracks.at[track].depths;
    }
    column_push(&trace->index.first_lane, lanes);
    group_rows(trace, &trace->index.lanes, trace->slices.ts.count, lanes, lane_of, slice_key);
}

static uint32_t cpu_of(const Trace *trace, uint32_t row)
{
    return (uint32_t)trace->sched.cpu.at[row];
}

static void group_sched(Indexing *indexing)
{
    Trace *trace = indexing->trace;
    group_rows(trace, &trace->index.sched_by_cpu, trace->sched.ts.count, trace->facts.cpu_count,
               cpu_of, sched_key);
}

static uint32_t thread_of(const Trace *trace, uint32_t row)
{
    return trace->states.thread.at[row];
}

static void group_states(Indexing *indexing)
{
    Trace *trace = indexing->trace;
    group_rows(trace, &trace->index.states_by_thread, trace->states.ts.count, trace->threads.count,
               thread_of, state_key);
}

static uint32_t track_of(const Trace *trace, uint32_t row)
{
    return trace->counters.track.at[row];
}

static void group_counters(Indexing *indexing)
{
    Trace *trace = indexing->trace;
    RowGroups *groups = &trace->index.counters_by_track;
    group_rows(trace, groups, trace->counters.ts.count, trace->tracks.count, track_of, counter_key);

    Peaks *troughs = &trace->index.counter_troughs;
    peaks_start(troughs, groups->rows.count);
    for (size_t position = 0; position < groups->rows.count; position++)
        peaks_note(troughs, position, ~counter_key(trace, groups->rows.at[position]));
    peaks_finish(troughs);
}

static void summarise_samples(Indexing *indexing)
{
    Trace *trace = indexing->trace;
    const size_t rows = trace->facts.has_time ? trace->samples.stack.count : 0;
    peaks_start(&trace->index.sample_depths, rows);
    for (uint32_t row = 0; row < rows; row++) {
        const size_t later = MIN((size_t)row + LOOK_AHEAD, rows - 1);
        __builtin_prefetch(&trace->stacks.depth.at[trace->samples.stack.at[later]]);
        peaks_note(&trace->index.sample_depths, row, sample_key(trace, row));
    }
    peaks_finish(&trace->index.sample_depths);
}

static void weigh_slices(Indexing *indexing)
{
    index_weigh_slices(indexing->trace, &indexing->slices);
}

static void weigh_samples(Indexing *indexing)
{
    index_weigh_samples(indexing->trace, &indexing->samples);
}

/* The slowest come first. */
static void (*const PARTS[])(Indexing *) = {
    weigh_slices, group_slices,      weigh_samples,  group_states,
    group_sched,  summarise_samples, group_counters,
};

static void run_part(void *indexing, size_t part, unsigned worker)
{
    (void)worker;
    PARTS[part](indexing);
}

void trace_index(Trace *trace, unsigned jobs)
{
    if (trace->facts.indexed)
        return;
    const size_t rows = trace->slices.ts.count + trace->samples.stack.count +
                        trace->states.ts.count + trace->counters.ts.count;
    if (rows < PARALLEL_ROWS)
        jobs = 1;
    Indexing indexing = { .trace = trace };
    workers_run(jobs, COUNT_OF(PARTS), run_part, &indexing);
    index_store_weighings(trace, &indexing.samples, &indexing.slices, jobs);
    trace->facts.indexed = true;
}

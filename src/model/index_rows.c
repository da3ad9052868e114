/* A counting sort for each table, in portions. Each reads its rows from front to back, which
 * matters when the columns are paged from disk. */
#include "model/index_rows.h"

#include "base/portions.h"
#include "model/index_keys.h"
#include "model/tables.h"

enum { BATCH = 512, LOOK_AHEAD = 32, FEW_GROUPS = 2048 };

static void get_groups(const Trace *trace, TraceTable table, size_t first, size_t count,
                       uint32_t *groups)
{
    const Slices *slices = &trace->slices;
    if (table == TRACE_SLICES) {
        for (size_t i = 0; i < count; i++)
            groups[i] = trace->index.first_lane.at[slices->track.at[first + i]] +
                        slices->depth.at[first + i];
    } else if (table == TRACE_SCHED) {
        for (size_t i = 0; i < count; i++)
            groups[i] = (uint32_t)trace->sched.cpu.at[first + i];
    } else {
        const IdColumn *ids =
            table == TRACE_STATES ? &trace->states.thread : &trace->counters.track;
        memcpy(groups, ids->at + first, count * sizeof *groups);
    }
}

static void get_keys(const Trace *trace, TraceTable table, uint32_t first, uint32_t count,
                     uint64_t *restrict keys)
{
    for (uint32_t i = 0; table == TRACE_SLICES && i < count; i++)
        keys[i] = slice_key(trace, first + i);
    for (uint32_t i = 0; table == TRACE_SCHED && i < count; i++)
        keys[i] = sched_key(trace, first + i);
    for (uint32_t i = 0; table == TRACE_STATES && i < count; i++)
        keys[i] = state_key(trace, first + i);
    for (uint32_t i = 0; table == TRACE_COUNTERS && i < count; i++)
        keys[i] = counter_key(trace, first + i);
}

typedef struct {
    const Trace *trace;
    TraceTable table;
    size_t groups;
    RowGroups *result;
    uint32_t *sizes[MAX_JOBS];     /* by portion and group */
    PeakWriter *writers[MAX_JOBS]; /* likewise */
} Grouping;

static void count_portion(void *context, Portion portion)
{
    Grouping *grouping = context;
    uint32_t *sizes = grouping->sizes[portion.index] = ALLOC(uint32_t, grouping->groups);
    uint32_t groups[BATCH];
    for (size_t first = portion.first; first < portion.end; first += BATCH) {
        const size_t count = MIN(BATCH, portion.end - first);
        get_groups(grouping->trace, grouping->table, first, count, groups);
        for (size_t i = 0; i < count; i++)
            sizes[groups[i]]++;
    }
}

static void place_portion(void *context, Portion portion)
{
    const Grouping *grouping = context;
    PeakWriter *writers = grouping->writers[portion.index];
    Peaks peaks = grouping->result->peaks;
    uint32_t *rows = grouping->result->rows.at, groups[BATCH];
    uint64_t keys[BATCH];
    for (size_t first = portion.first; first < portion.end; first += BATCH) {
        const uint32_t count = (uint32_t)MIN(BATCH, portion.end - first);
        get_groups(grouping->trace, grouping->table, first, count, groups);
        get_keys(grouping->trace, grouping->table, (uint32_t)first, count, keys);
        for (uint32_t i = 0; grouping->groups > FEW_GROUPS && i < count; i++)
            __builtin_prefetch(&rows[writers[groups[i]].next]);
        for (uint32_t i = 0; i < count; i++) {
            PeakWriter *writer = &writers[groups[i]];
            rows[writer->next] = (uint32_t)first + i;
            peaks_write(&peaks, writer, keys[i]);
        }
    }
}

static void start_writers(Grouping *grouping, size_t portions)
{
    for (size_t index = 0; index < portions; index++)
        grouping->writers[index] = ALLOC(PeakWriter, grouping->groups);
    uint32_t position = 0;
    for (size_t group = 0; group < grouping->groups; group++) {
        column_push(&grouping->result->first, position);
        for (size_t index = 0; index < portions; index++) {
            grouping->writers[index][group] = peaks_writer(position);
            position += grouping->sizes[index][group];
        }
    }
    column_push(&grouping->result->first, position);
}

static RowGroups group_rows(const Trace *trace, TraceTable table, size_t groups, unsigned jobs)
{
    RowGroups result = { 0 };
    Grouping grouping = { .trace = trace, .table = table, .groups = groups, .result = &result };
    const Portions portions = portions_fine(stored_row_count(trace, table), 2 * groups, jobs);
    portions_run(portions, count_portion, &grouping);
    start_writers(&grouping, portions.count);
    column_resize(&result.rows, portions.rows);
    peaks_start(&result.peaks, portions.rows);
    portions_run(portions, place_portion, &grouping);
    for (size_t index = 0; index < portions.count; index++) {
        for (size_t group = 0; group < groups; group++)
            peaks_close(&result.peaks, &grouping.writers[index][group]);
        free(grouping.sizes[index]);
        free(grouping.writers[index]);
    }
    peaks_finish(&result.peaks);
    return result;
}

/* Portions begin with a block, so a writer may close its last one at once. */
static void write_troughs(void *context, Portion portion)
{
    Trace *trace = context;
    const uint32_t *rows = trace->index.counters_by_track.rows.at;
    PeakWriter writer = peaks_writer((uint32_t)portion.first);
    for (size_t position = portion.first; position < portion.end; position++)
        peaks_write(&trace->index.counter_troughs, &writer, ~counter_key(trace, rows[position]));
    peaks_close(&trace->index.counter_troughs, &writer);
}

static void write_depths(void *context, Portion portion)
{
    Trace *trace = context;
    PeakWriter writer = peaks_writer((uint32_t)portion.first);
    for (size_t row = portion.first; row < portion.end; row++) {
        const size_t later = MIN(row + LOOK_AHEAD, portion.end - 1);
        __builtin_prefetch(&trace->stacks.depth.at[trace->samples.stack.at[later]]);
        peaks_write(&trace->index.sample_depths, &writer, sample_key(trace, (uint32_t)row));
    }
    peaks_close(&trace->index.sample_depths, &writer);
}

static void summarise(Trace *trace, Peaks *peaks, size_t count, PortionTask *write, unsigned jobs)
{
    peaks_start(peaks, count);
    portions_run(portions_of(count, 0, jobs), write, trace);
    peaks_finish(peaks);
}

void index_group_rows(Trace *trace, unsigned jobs)
{
    TraceIndex *index = &trace->index;
    uint32_t lanes = 0; /* each has a slice, so they cannot overflow */
    for (size_t track = 0; track < trace->tracks.count; track++) {
        column_push(&index->first_lane, lanes);
        lanes += trace->tracks.at[track].depths;
    }
    column_push(&index->first_lane, lanes);

    index->lanes = group_rows(trace, TRACE_SLICES, lanes, jobs);
    index->sched_by_cpu = group_rows(trace, TRACE_SCHED, trace->facts.cpu_count, jobs);
    index->states_by_thread = group_rows(trace, TRACE_STATES, trace->threads.count, jobs);
    index->counters_by_track = group_rows(trace, TRACE_COUNTERS, trace->tracks.count, jobs);
    summarise(trace, &index->counter_troughs, trace->counters.ts.count, write_troughs, jobs);
    summarise(trace, &index->sample_depths, trace->facts.has_time ? trace->samples.stack.count : 0,
              write_depths, jobs);
}

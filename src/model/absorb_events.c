/* builder_absorb: the events, less those that the cut leaves out. */
#include "model/absorb.h"

#include "base/alloc.h"

static bool keeps_process(const Absorber *absorber, ProcessId id)
{
    return !absorber->cut || cut_keeps_process(absorber->cut, absorber->from, id);
}

/* Tracks of no process, such as a CPU's frequency, belong to every cut. */
static void choose_threads_and_tracks(Absorber *absorber)
{
    const Trace *from = absorber->from;
    for (ThreadId id = 0; id < from->threads.count; id++)
        column_push(&absorber->thread_kept,
                    !absorber->cut || cut_keeps_thread(absorber->cut, from, id));
    for (size_t i = 0; i < from->tracks.count; i++) {
        const Track *track = &from->tracks.at[i];
        const bool kept = track->thread != NO_ID
                              ? absorber->thread_kept.at[track->thread]
                              : track->process == NO_ID || keeps_process(absorber, track->process);
        column_push(&absorber->track_kept, kept);
    }
}

/* `ts` is on the part's clock. */
static bool keeps_time(const Absorber *absorber, int64_t ts, int64_t dur)
{
    return !absorber->cut || cut_keeps_time(absorber->cut, absorbed_time(absorber, ts), dur);
}

static bool keeps_sample(const Absorber *absorber, size_t row)
{
    const Samples *old = &absorber->from->samples;
    const SampleRun *run = &absorber->from->runs.at[absorber->from_state->sample_run.at[row]];
    const int64_t dur = sample_lasts(old->state.at[row]) ? old->weight.at[row] : 0;
    return absorber->thread_kept.at[run->thread] && keeps_time(absorber, old->ts.at[row], dur);
}

/* Lists the rows that the cut keeps. An event belongs to its table's first thread or track, and a
 * table without times is kept whole. */
static void choose_rows(Absorber *absorber, TraceTable table)
{
    const Trace *from = absorber->from;
    const StoredColumn *ts = stored_first_of_type(table, HOLDS_TIME),
                       *dur = stored_first_of_type(table, HOLDS_DURATION);
    const StoredColumn *thread = stored_first_of_type(table, HOLDS_THREAD);
    const StoredColumn *owner = thread ? thread : stored_first_of_type(table, HOLDS_TRACK);
    const uint8_t *owner_kept = thread ? absorber->thread_kept.at : absorber->track_kept.at;
    absorber->rows.count = 0;
    for (uint32_t row = 0, count = (uint32_t)stored_row_count(from, table); row < count; row++) {
        const uint32_t id = owner ? *(uint32_t *)stored_cell(from, owner, row) : NO_ID;
        if (table == TRACE_SAMPLES
                ? keeps_sample(absorber, row)
                : !ts || ((id == NO_ID || owner_kept[id]) &&
                          keeps_time(absorber, time_clamp(*(int64_t *)stored_cell(from, ts, row)),
                                     dur ? *(int64_t *)stored_cell(from, dur, row) : 0)))
            column_push(&absorber->rows, row);
    }
}

/* Where the row that was appended as number `i` of its table came from. */
static size_t old_row(const Absorber *absorber, size_t i)
{
    return absorber->cut ? absorber->rows.at[i] : i;
}

/* Returns the first of the new rows. */
static size_t absorb_table(Absorber *absorber, TraceTable table)
{
    if (absorber->cut)
        choose_rows(absorber, table);
    return absorb_rows(absorber, table);
}

static void absorb_samples(Absorber *absorber)
{
    Builder *into = absorber->into;
    const BuilderState *state = absorber->from_state;
    const size_t first = absorb_table(absorber, TRACE_SAMPLES);
    for (size_t row = first; row < into->trace->samples.ts.count; row++) {
        const size_t old = old_row(absorber, row - first);
        const SampleRun *run = &absorber->from->runs.at[state->sample_run.at[old]];
        builder_count_sample(into, row, absorber->metrics.at[run->metric],
                             absorber->threads.at[run->thread]);
        if (old < state->fractions.count && state->fractions.at[old])
            column_put(&into->state->fractions, row, state->fractions.at[old]);
    }
}

static void absorb_slices(Absorber *absorber)
{
    const size_t count = absorber->from->slices.ts.count;
    const size_t first = absorb_table(absorber, TRACE_SLICES);
    absorber->into->state->parents_lost |= count > 0;
    if (!absorber->from_state->flows.count)
        return;
    for (size_t old = 0; old < count; old++)
        column_push(&absorber->slices, NO_ID);
    for (size_t row = first; row < absorber->into->trace->slices.ts.count; row++)
        absorber->slices.at[old_row(absorber, row - first)] = (SliceId)row;
}

/* False if the cut took the end away. */
static bool absorb_flow_end(const Absorber *absorber, FlowEnd *end)
{
    const uint32_t old = end->id;
    const bool at_slice = end->binding == FLOW_AT_SLICE;
    end->id = absorbed(at_slice ? &absorber->slices : &absorber->tracks, old);
    const bool in_time = keeps_time(absorber, end->ts, 0);
    end->ts = absorbed_time(absorber, end->ts);
    if (old == NO_ID)
        return true;
    return at_slice ? end->id != NO_ID : absorber->track_kept.at[old] && in_time;
}

static void absorb_flows(Absorber *absorber)
{
    BuilderState *state = absorber->into->state;
    for (size_t i = 0; i < absorber->from_state->flows.count; i++) {
        LooseFlow flow = absorber->from_state->flows.at[i];
        if (absorb_flow_end(absorber, &flow.out) && absorb_flow_end(absorber, &flow.in))
            column_push(&state->flows, flow);
    }
    builder_next_id(2 * state->flows.count, "flows");
}

void absorb_events(Absorber *absorber)
{
    Trace *trace = absorber->into->trace;
    choose_threads_and_tracks(absorber);
    absorb_marked_args(absorber);
    absorb_samples(absorber);
    absorb_slices(absorber);
    absorb_flows(absorber);
    for (size_t row = absorb_table(absorber, TRACE_COUNTERS); row < trace->counters.ts.count; row++)
        trace->tracks.at[trace->counters.track.at[row]].count++;
    for (TraceTable table = TRACE_SCHED; table < TRACE_EVENT_TABLES; table++)
        absorb_table(absorber, table);
}

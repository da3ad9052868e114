/* Copies the selected events into an excerpt, cut to the selected time. */
#include "base/alloc.h"
#include "base/sort.h"
#include "export/excerpt_state.h"

/* The parts of an event that are selected: one in each interval that it touches. */
typedef struct {
    Interval event;
    Intervals touched;
    bool is_whole;
} Pieces;

static Pieces pieces_of(const Excerpting *self, Intervals intervals, int64_t start, int64_t end)
{
    if (self->scope->all_time)
        return (Pieces){ { start, end }, { intervals.at, MIN(intervals.count, 1) }, true };
    const Intervals touched = intervals_touching(intervals, start, end);
    return (Pieces){ { start, end },
                     touched,
                     touched.count == 1 && touched.at->start <= start && end <= touched.at->end };
}

static Interval piece_at(const Pieces *pieces, size_t i)
{
    const Interval event = pieces->event, range = pieces->touched.at[i];
    return pieces->is_whole
               ? event
               : (Interval){ MAX(event.start, range.start), MIN(event.end, range.end) };
}

static int64_t end_of(const Excerpting *self, int64_t ts, int64_t dur)
{
    return dur == UNFINISHED ? MAX(ts, self->from->facts.end) : ts + dur;
}

/* Of a piece of an event whose own duration is `dur`. */
static int64_t duration_of(const Pieces *pieces, Interval piece, int64_t dur)
{
    const bool keeps = pieces->is_whole || (dur == UNFINISHED && piece.end == pieces->event.end);
    return keeps ? dur : piece.end - piece.start;
}

static bool keeps_stack(const Excerpting *self, StackId stack)
{
    return call_tree_stack_node(self->tree, stack) != NO_ID;
}

/* Copies what has not been written by hand of the rows that were noted. Where events can
 * be cut, the first two columns are their start and length. */
static void finish_table(Excerpting *self, TraceTable table)
{
    stored_fill(self->to, self->from, table, &self->rows);
    const StoredColumn *time = stored_tables[table].columns, *length = time + 1;
    EACH_COLUMN (column, table)
        for (size_t row = 0;
             column->flags & COL_OF_WHOLE && row < stored_column(self->to, column)->count; row++)
            if (stored_get(self->to, time, row) !=
                    stored_get(self->from, time, self->rows.at[row]) ||
                stored_get(self->to, length, row) !=
                    stored_get(self->from, length, self->rows.at[row]))
                memset(stored_cell(self->to, column, row), 0, column->size);
}

/* ---- Samples ---- */

/* A wait counts once, however many pieces it has. */
static void copy_sample(Excerpting *self, Intervals intervals, size_t row)
{
    const Samples *from = &self->from->samples;
    Samples *to = &self->to->samples;
    const int64_t ts = from->ts.at[row], weight = from->weight.at[row];
    const bool lasts = sample_lasts(from->state.at[row]) && weight > 0;
    const Pieces pieces = pieces_of(self, intervals, ts, lasts ? ts + weight : ts);
    for (size_t i = 0; i < pieces.touched.count; i++) {
        const Interval piece = piece_at(&pieces, i);
        if (i || from->repeats.count)
            column_put(&to->repeats, to->ts.count, i ? -1 : from->repeats.at[row]);
        column_push(&to->ts, piece.start);
        column_push(&to->weight, lasts ? piece.end - piece.start : weight);
        column_push(&self->rows, (uint32_t)row);
    }
}

static void copy_run(Excerpting *self, const SampleRun *run)
{
    const Intervals intervals = scope_thread(self->scope, run->thread);
    const size_t first = self->to->samples.ts.count;
    for (size_t row = run->first; intervals.count && row < (size_t)run->first + run->count; row++)
        if (scope_has_sample(self->scope, row) &&
            keeps_stack(self, self->from->samples.stack.at[row]))
            copy_sample(self, intervals, row);
    const size_t count = self->to->samples.ts.count - first;
    if (!count)
        return;
    self->threads.at[run->thread] = true;
    column_push(&self->to->runs,
                (SampleRun){ run->metric, run->thread, (uint32_t)first, (uint32_t)count });
}

static void copy_samples(Excerpting *self)
{
    Trace *to = self->to;
    for (MetricId id = 0; id < self->from->metrics.count; id++) {
        Metric metric = self->from->metrics.at[id];
        const uint32_t first_run = (uint32_t)to->runs.count;
        for (size_t i = 0; i < metric.run_count; i++)
            copy_run(self, &self->from->runs.at[metric.first_run + i]);
        metric.first_run = first_run;
        metric.run_count = (uint32_t)to->runs.count - first_run;
        column_push(&to->metrics, metric);
    }
    finish_table(self, TRACE_SAMPLES);
    stored_pad(to, TRACE_SAMPLES);
}

/* ---- Slices ---- */

typedef enum { FATE_GONE, FATE_SELECTED, FATE_CALLER, FATE_STAND_IN } Fate;

static Pieces pieces_of_slice(const Excerpting *self, SliceId slice)
{
    const Trace *from = self->from;
    return pieces_of(self, scope_track(self->scope, from->slices.track.at[slice]),
                     from->slices.ts.at[slice], trace_slice_end(from, slice));
}

/* By SliceId, for the caller to free. */
static uint8_t *decide_fates(const Excerpting *self)
{
    const Trace *from = self->from;
    const Slices *slices = &from->slices;
    uint8_t *fates = ALLOC(uint8_t, slices->ts.count);
    for (SliceId slice = (SliceId)slices->ts.count; slice--;) {
        const SliceId parent = slices->parent.at[slice];
        if (keeps_stack(self, from->index.slice_stack.at[slice]) &&
            scope_has_cpu(self->scope, from->tracks.at[slices->track.at[slice]].cpu) &&
            pieces_of_slice(self, slice).touched.count)
            fates[slice] = FATE_SELECTED;
        if (fates[slice] && parent != NO_ID &&
            excerpt_first_level(self->excerpt, from->index.slice_stack.at[parent]) != NO_ID)
            fates[parent] = FATE_CALLER;
    }
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        const SliceId parent = slices->parent.at[slice];
        if (!fates[slice] && parent != NO_ID && fates[parent] == FATE_SELECTED &&
            slices->dur.at[slice])
            fates[slice] = FATE_STAND_IN;
    }
    return fates;
}

static StringId stand_in_name(Excerpting *self)
{
    if (self->excerpt->stand_in == NO_ID) {
        self->excerpt->stand_in = excerpt_add_string(self->to, TEXT(LEFT_OUT));
        column_put(&self->to->name_locations, self->excerpt->stand_in, 0);
    }
    return self->excerpt->stand_in;
}

/* The piece of `parent` that lies in `range`. An instant at its very end may have none. */
static SliceId piece_of_parent(const Excerpting *self, const SliceId *first_pieces, SliceId parent,
                               const Interval *range)
{
    if (parent == NO_ID || first_pieces[parent] == NO_ID)
        return NO_ID;
    const Intervals touched = pieces_of_slice(self, parent).touched;
    return range >= touched.at && range < touched.at + touched.count
               ? first_pieces[parent] + (SliceId)(range - touched.at)
               : NO_ID;
}

static void copy_slice(Excerpting *self, SliceId slice, SliceId *first_pieces)
{
    const Slices *from = &self->from->slices;
    Slices *to = &self->to->slices;
    const Pieces pieces = pieces_of_slice(self, slice);
    for (size_t i = 0; i < pieces.touched.count; i++) {
        const Interval piece = piece_at(&pieces, i);
        const SliceId parent =
            piece_of_parent(self, first_pieces, from->parent.at[slice], &pieces.touched.at[i]);
        const uint16_t depth = parent == NO_ID ? 0 : (uint16_t)(to->depth.at[parent] + 1);
        first_pieces[slice] = MIN(first_pieces[slice], (SliceId)to->ts.count);
        column_push(&to->ts, piece.start);
        column_push(&to->dur, duration_of(&pieces, piece, from->dur.at[slice]));
        column_push(&to->parent, parent);
        column_push(&to->depth, depth);
        column_push(&self->excerpt->slice_stacks, self->from->index.slice_stack.at[slice]);
        column_push(&self->rows, slice);
    }
}

/* Slices that are only there for others have no arguments, and a stand-in has no text at all. */
static void withhold_details(Excerpting *self, const uint8_t *fates)
{
    for (SliceId slice = 0; slice < self->rows.count; slice++) {
        const Fate fate = fates[self->rows.at[slice]];
        if (fate == FATE_SELECTED)
            continue;
        EACH_COLUMN (column, TRACE_SLICES)
            if (column->type == HOLDS_ARGS ||
                (column->type == HOLDS_STRING && fate == FATE_STAND_IN))
                stored_put(self->to, column, slice, 0);
        if (fate == FATE_STAND_IN)
            self->to->slices.name.at[slice] = stand_in_name(self);
    }
}

/* A piece starts later than its slice did. */
static void sort_slices(Excerpting *self)
{
    Slices *slices = &self->to->slices;
    if (sort_is_ascending(slices->ts.at, slices->ts.count))
        return;
    const unsigned jobs = self->tree->profile->jobs;
    IdColumn order = sort_order(slices->ts.at, slices->ts.count, jobs), places = { 0 };
    stored_reorder(self->to, TRACE_SLICES, &order, jobs);
    sort_apply(&self->excerpt->slice_stacks, &order);
    column_resize(&places, order.count);
    for (SliceId slice = 0; slice < order.count; slice++)
        places.at[order.at[slice]] = slice;
    stored_translate(self->to, TRACE_SLICES, 0, HOLDS_SLICE, &places);
    stored_translate(self->to, TRACE_FLOWS, 0, HOLDS_SLICE, &places);
    column_free(&order);
    column_free(&places);
}

static void copy_slices(Excerpting *self)
{
    const Trace *from = self->from;
    uint8_t *fates = decide_fates(self);
    SliceId *first_pieces = ALLOC(SliceId, from->slices.ts.count);
    for (SliceId slice = 0; slice < from->slices.ts.count; slice++) {
        first_pieces[slice] = NO_ID;
        if (fates[slice])
            copy_slice(self, slice, first_pieces);
        if (fates[slice] != FATE_SELECTED)
            continue;
        const TrackId track = from->slices.track.at[slice];
        self->tracks.at[track] = true;
        if (from->tracks.at[track].thread != NO_ID)
            self->threads.at[from->tracks.at[track].thread] = true;
    }
    finish_table(self, TRACE_SLICES);
    withhold_details(self, fates);
    for (size_t i = 0; i < from->flows.count; i++)
        if (fates[from->flows.at[i].out] == FATE_SELECTED &&
            fates[from->flows.at[i].in] == FATE_SELECTED)
            column_push(&self->to->flows, from->flows.at[i]);
    stored_translate(self->to, TRACE_FLOWS, 0, HOLDS_SLICE, &(IdColumn){ .at = first_pieces });
    free(fates);
    free(first_pieces);
    sort_slices(self);
}

/* ---- What steps on stacks and samples say nothing about ---- */

/* Its selected time; none, if it has no event where steps choose single ones. */
static Intervals time_of_thread(const Excerpting *self, ThreadId thread)
{
    const Intervals intervals = scope_thread(self->scope, thread);
    return (Intervals){ intervals.at,
                        !self->by_events || self->threads.at[thread] ? intervals.count : 0 };
}

/* Where CPUs alone choose events, running on one is such an event. */
static void copy_sched(Excerpting *self)
{
    const Sched *from = &self->from->sched;
    Sched *to = &self->to->sched;
    for (size_t row = 0; row < from->ts.count; row++) {
        const ThreadId thread = from->thread.at[row];
        if (!scope_has_cpu(self->scope, from->cpu.at[row]))
            continue;
        const int64_t ts = from->ts.at[row], dur = from->dur.at[row];
        const Intervals time = self->by_stacks_or_states ? time_of_thread(self, thread)
                                                         : scope_thread(self->scope, thread);
        const Pieces pieces = pieces_of(self, time, ts, end_of(self, ts, dur));
        for (size_t i = 0; i < pieces.touched.count; i++) {
            const Interval piece = piece_at(&pieces, i);
            column_push(&to->ts, piece.start);
            column_push(&to->dur, duration_of(&pieces, piece, dur));
            column_push(&to->end_state,
                        piece.end == pieces.event.end ? from->end_state.at[row] : TASK_UNKNOWN);
            column_push(&self->rows, (uint32_t)row);
            self->threads.at[thread] = true;
        }
    }
    finish_table(self, TRACE_SCHED);
    stored_sort(self->to, TRACE_SCHED, self->tree->profile->jobs);
}

static void copy_states(Excerpting *self)
{
    const ThreadStates *from = &self->from->states;
    ThreadStates *to = &self->to->states;
    for (size_t row = 0; row < from->ts.count; row++) {
        const ThreadId thread = from->thread.at[row];
        if (task_state_class(from->state.at[row]) == STATE_RUNNING &&
            !scope_has_cpu(self->scope, (int)from->detail.at[row]))
            continue;
        const int64_t ts = from->ts.at[row], dur = from->dur.at[row];
        const Pieces pieces =
            pieces_of(self, time_of_thread(self, thread), ts, end_of(self, ts, dur));
        for (size_t i = 0; i < pieces.touched.count; i++) {
            const Interval piece = piece_at(&pieces, i);
            column_push(&to->ts, piece.start);
            column_push(&to->dur, duration_of(&pieces, piece, dur));
            column_push(&self->rows, (uint32_t)row);
            self->threads.at[thread] = true;
        }
    }
    finish_table(self, TRACE_STATES);
    stored_sort(self->to, TRACE_STATES, self->tree->profile->jobs);
}

/* Whether an instant of a thread is selected, which then keeps the thread. */
static bool take_instant(Excerpting *self, ThreadId thread, int64_t ts)
{
    const bool is_selected = pieces_of(self, time_of_thread(self, thread), ts, ts).touched.count;
    self->threads.at[thread] |= is_selected;
    return is_selected;
}

static void copy_logs_and_sums(Excerpting *self)
{
    const Trace *from = self->from;
    for (size_t i = 0; i < from->logs.count; i++)
        if (take_instant(self, from->logs.at[i].thread, from->logs.at[i].ts))
            column_push(&self->to->logs, from->logs.at[i]);
    for (size_t i = 0; i < from->call_sums.count; i++)
        if (take_instant(self, from->call_sums.at[i].thread, from->call_sums.at[i].ts))
            column_push(&self->to->call_sums, from->call_sums.at[i]);
}

/* Which apps someone has is no part of a selection, and metadata may say anything. */
static bool is_public(const Trace *trace, const SystemFact *fact)
{
    return fact->kind == FACT_METADATA ? text_starts(trace_text(trace, fact->name), "system_")
                                       : fact->kind != FACT_PACKAGE;
}

static void copy_system_facts(Excerpting *self)
{
    for (size_t i = 0; i < self->from->system_facts.count; i++) {
        const SystemFact *fact = &self->from->system_facts.at[i];
        if (is_public(self->from, fact))
            column_push(&self->to->system_facts, *fact);
    }
}

static void copy_lock_waits(Excerpting *self)
{
    for (size_t i = 0; i < self->from->lock_waits.count; i++) {
        const LockWait *wait = &self->from->lock_waits.at[i];
        if (!take_instant(self, wait->thread, wait->ts))
            continue;
        column_push(&self->to->lock_waits, *wait);
        if (wait->holder != NO_ID)
            self->threads.at[wait->holder] = true;
    }
}

/* Where steps choose single events, counters go with the tasks and CPUs of those. */
static bool wants_counter(const Excerpting *self, const Track *track)
{
    if (!self->by_events)
        return true;
    if (track->thread != NO_ID)
        return self->threads.at[track->thread];
    if (track->process != NO_ID)
        return self->processes.at[track->process];
    return track->cpu != NO_CPU && !self->by_stacks_or_states;
}

static void copy_counters(Excerpting *self)
{
    const Trace *trace = self->from;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (self->threads.at[id] && trace->threads.at[id].process != NO_ID)
            self->processes.at[trace->threads.at[id].process] = true;
    for (size_t row = 0; row < trace->counters.ts.count; row++) {
        const TrackId track = trace->counters.track.at[row];
        const int64_t ts = trace->counters.ts.at[row];
        if (!wants_counter(self, &trace->tracks.at[track]) ||
            !pieces_of(self, scope_track(self->scope, track), ts, ts).touched.count)
            continue;
        column_push(&self->rows, (uint32_t)row);
        self->tracks.at[track] = true;
    }
    finish_table(self, TRACE_COUNTERS);
}

void excerpt_events(Excerpting *self)
{
    void (*const steps[])(Excerpting *) = { copy_samples,      copy_slices,        copy_sched,
                                            copy_states,       copy_logs_and_sums, copy_lock_waits,
                                            copy_system_facts, copy_counters };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        steps[i](self);
        column_free(&self->rows);
    }
}

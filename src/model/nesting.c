/* Finds the parents of slices. One that overlaps another without nesting in it moves to a copy of
 * its track, unless a rounding explains the overlap.
 *
 * Each core sweeps a portion of the slices. What is open at its start is guessed, by nesting only
 * the few slices that outlast their own portion. That is right unless one of them overlaps another,
 * and a portion is swept again if the one before it ended otherwise. */
#include "base/alloc.h"
#include "base/portions.h"
#include "model/open_slices.h"
#include "model/slice_order.h"
#include "model/tables.h"
#include "model/track_copies.h"

/* Producers round starts and durations separately, to whole microseconds or to a double. */
enum { MAX_ROUNDING = 1000 };

enum { FEW_TRACKS = 256, LOOK_AHEAD = 12 };

typedef struct {
    SliceId slice;
    uint16_t value;
} Cell;

typedef COLUMN(Cell) Cells;

typedef struct {
    const Builder *builder;
    OpenSlices open;
    IdColumn overlaps;
    Cells overruns; /* a later one for the same slice counts */
    bool has_abandoned;
} Sweep;

static void sweep_free(Sweep *sweep)
{
    open_slices_free(&sweep->open);
    column_free(&sweep->overlaps);
    column_free(&sweep->overruns);
}

static void shorten(Sweep *sweep, OpenSlice *open, int64_t end)
{
    /* An abandoned one ends with its parent, which is shortened next. */
    const int64_t recorded = slice_recorded_end(sweep->open.slices, open->slice);
    if (recorded != INT64_MAX)
        column_push(&sweep->overruns, (Cell){ open->slice, (uint16_t)(recorded - end) });
    open->end = end;
}

/* The calls of a thread cannot overlap. So one that juts out of another by a rounding is its child,
 * and one that reaches into it by a rounding follows it. */
static bool try_rounded(Sweep *sweep, OpenStack *stack, SliceId slice)
{
    OpenSlices *open = &sweep->open;
    const int64_t start = open->slices->ts.at[slice], end = slice_recorded_end(open->slices, slice);
    for (;; stack->top--) {
        const int64_t limit = open_innermost(open, stack)->end;
        if (open_innermost(open, stack)->levels > MAX_SLICE_DEPTH)
            return false;
        if (end <= limit || end - MIN(limit - start, MAX_ROUNDING) <= limit) {
            open_push(open, stack, slice, end);
            if (end > limit)
                shorten(sweep, open_innermost(open, stack), limit);
            return true;
        }
        if (limit - start > MAX_ROUNDING)
            return false;
        shorten(sweep, open_innermost(open, stack), start);
    }
}

/* One that never ended stays in the slice under which it was begun, and ends with that in views. */
static bool try_abandoned(Sweep *sweep, OpenStack *stack, SliceId slice)
{
    const Slices *slices = sweep->open.slices;
    const OpenSlice parent = *open_innermost(&sweep->open, stack);
    if (slices->dur.at[slice] != UNFINISHED || slices->depth.at[slice] != parent.levels)
        return false;
    open_push(&sweep->open, stack, slice, parent.end);
    sweep->has_abandoned = true;
    return true;
}

static bool try_misfit(Sweep *sweep, OpenStack *stack, SliceId slice)
{
    const Trace *trace = sweep->builder->trace;
    return try_abandoned(sweep, stack, slice) ||
           (track_is_of_calls(trace, trace->slices.track.at[slice]) &&
            try_rounded(sweep, stack, slice));
}

/* The stack on which the slice was opened, or NULL if it overlaps. */
static inline __attribute__((always_inline)) const OpenStack *place(Sweep *sweep, SliceId slice)
{
    OpenSlices *open = &sweep->open;
    const TrackId track = open->slices->track.at[slice];
    OpenStack *stack = &open->stacks.at[track];
    if (sweep->builder->state->tracks.at[track].by_time)
        return open_try(open, stack, slice) || try_misfit(sweep, stack, slice) ? stack : NULL;
    stack->top = MIN(stack->top, stack->base + open->slices->depth.at[slice]);
    open_push(open, stack, slice, slice_recorded_end(open->slices, slice));
    return stack;
}

/* What belongs to one portion. */
typedef struct {
    Cells lasting; /* the slices that outlast it, with the depths at which they were begun */
    OpenSlices guess;
    Sweep sweep;
} Leg;

typedef struct {
    Builder *builder;
    Portions portions;
    Leg *legs;
} Nesting;

static int64_t time_after(const Slices *slices, Portion portion)
{
    return portion.end < slices->ts.count ? slices->ts.at[portion.end] : INT64_MAX;
}

static void find_lasting(void *context, Portion portion)
{
    const Nesting *nesting = context;
    const Slices slices = nesting->builder->trace->slices;
    const int64_t limit = time_after(&slices, portion);
    Cells lasting = { 0 };
    for (SliceId slice = (SliceId)portion.first; slice < portion.end; slice++)
        if (slice_recorded_end(&slices, slice) >= limit)
            column_push(&lasting, (Cell){ slice, slices.depth.at[slice] });
    nesting->legs[portion.index].lasting = lasting;
}

static void guess_starts(Nesting *nesting)
{
    const Trace *trace = nesting->builder->trace;
    Sweep sweep = { nesting->builder,
                    .open = open_slices_new(&trace->slices, trace->tracks.count) };
    if (nesting->portions.count > 1)
        portions_run(nesting->portions, find_lasting, nesting);
    for (size_t index = 0; index + 1 < nesting->portions.count; index++) {
        Leg *leg = &nesting->legs[index];
        leg->guess = open_slices_copy(&sweep.open);
        for (size_t i = 0; i < leg->lasting.count; i++)
            place(&sweep, leg->lasting.at[i].slice);
        open_slices_advance(&sweep.open,
                            time_after(&trace->slices, portions_at(nesting->portions, index)));
    }
    nesting->legs[nesting->portions.count - 1].guess = sweep.open;
    sweep.open = (OpenSlices){ 0 };
    sweep_free(&sweep);
}

/* The stacks of thousands of tracks do not stay in the cache. */
static inline __attribute__((always_inline)) void look_ahead(const Sweep *sweep, SliceId slice)
{
    const TrackId *tracks = sweep->open.slices->track.at + slice;
    __builtin_prefetch(&sweep->builder->state->tracks.at[tracks[2 * LOOK_AHEAD]].by_time);
    __builtin_prefetch(&sweep->open.stacks.at[tracks[2 * LOOK_AHEAD]].top);
    const OpenSlice *top = open_innermost(&sweep->open, &sweep->open.stacks.at[tracks[LOOK_AHEAD]]);
    __builtin_prefetch(top + 1);
    __builtin_prefetch(top - 3);
}

static Sweep sweep_portion(const Builder *builder, const OpenSlices *start, Portion portion)
{
    Sweep sweep = { builder, .open = open_slices_copy(start) };
    for (SliceId slice = (SliceId)portion.first; slice < portion.end; slice++) {
        if (start->stacks.count > FEW_TRACKS && portion.end - slice > 2 * LOOK_AHEAD)
            look_ahead(&sweep, slice);
        const OpenStack *stack = place(&sweep, slice);
        if (stack)
            open_store(&sweep.open, stack);
        else
            column_push(&sweep.overlaps, slice);
    }
    open_slices_advance(&sweep.open, time_after(&builder->trace->slices, portion));
    return sweep;
}

static void sweep_from_guess(void *context, Portion portion)
{
    const Nesting *nesting = context;
    Leg *leg = &nesting->legs[portion.index];
    leg->sweep = sweep_portion(nesting->builder, &leg->guess, portion);
}

static void correct_guesses(Nesting *nesting)
{
    for (size_t index = 1; index < nesting->portions.count; index++) {
        Leg *leg = &nesting->legs[index];
        const OpenSlices *start = &leg[-1].sweep.open;
        if (open_slices_equal(start, &leg->guess))
            continue;
        for (size_t i = 0; i < leg->lasting.count; i++)
            nesting->builder->trace->slices.depth.at[leg->lasting.at[i].slice] =
                leg->lasting.at[i].value;
        sweep_free(&leg->sweep);
        leg->sweep = sweep_portion(nesting->builder, start, portions_at(nesting->portions, index));
    }
}

static void keep_results(Trace *trace, const Sweep *sweep, IdColumn *overlaps)
{
    if (sweep->overruns.count)
        column_resize(&trace->slices.overrun, trace->slices.ts.count);
    for (size_t i = 0; i < sweep->overruns.count; i++)
        trace->slices.overrun.at[sweep->overruns.at[i].slice] = sweep->overruns.at[i].value;
    trace->facts.has_abandoned |= sweep->has_abandoned;
    column_append(overlaps, sweep->overlaps.at, sweep->overlaps.count);
}

static void find_parents(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    const Portions portions = portions_fine(trace->slices.ts.count, 4 * trace->tracks.count, jobs);
    Nesting nesting = { builder, portions, ALLOC(Leg, portions.count) };
    guess_starts(&nesting);
    portions_run(portions, sweep_from_guess, &nesting);
    correct_guesses(&nesting);

    IdColumn overlaps = { 0 };
    for (Leg *leg = nesting.legs; leg < nesting.legs + portions.count; leg++) {
        keep_results(trace, &leg->sweep, &overlaps);
        column_free(&leg->lasting);
        open_slices_free(&leg->guess);
        sweep_free(&leg->sweep);
    }
    free(nesting.legs);
    track_copies_take_overlaps(builder, &overlaps);
    column_free(&overlaps);
}

static bool any_track_by_time(const BuilderState *state)
{
    for (size_t i = 0; i < state->tracks.count; i++)
        if (state->tracks.at[i].by_time)
            return true;
    return false;
}

void builder_nest_slices(Builder *builder, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    if (slices->role.count)
        track_copies_take_sums(builder);
    const bool has_moved = slice_order_sort(builder, jobs);
    stored_pad(builder->trace, TRACE_SLICES);
    if (has_moved || builder->state->parents_lost || any_track_by_time(builder->state))
        find_parents(builder, jobs);
}

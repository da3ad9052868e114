/* For each track, the slices that may still get children, as a sweep through time finds them. These
 * are few, so they stay in the cache, which the rows of a trace with thousands of threads would
 * not.
 */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t end;
    SliceId slice;
    uint32_t levels; /* one more than its depth */
} OpenSlice;

/* Positions in the pool. At `base` lies a slice that stands above the roots, and never ends. */
typedef struct {
    size_t base, top, limit;
} OpenStack;

typedef struct {
    const Slices *slices;
    COLUMN(OpenStack) stacks; /* by track */
    COLUMN(OpenSlice) pool;
} OpenSlices;

OpenSlices open_slices_new(const Slices *slices, size_t tracks);
OpenSlices open_slices_copy(const OpenSlices *open);
void open_slices_free(OpenSlices *open);

/* For the track with the next id. */
void open_slices_add_track(OpenSlices *open);

/* Closes those that end before `ts`, on every track. */
void open_slices_advance(OpenSlices *open, int64_t ts);

bool open_slices_equal(const OpenSlices *a, const OpenSlices *b);

void open_slices_grow(OpenSlices *open, OpenStack *stack);

static inline int64_t slice_recorded_end(const Slices *slices, SliceId slice)
{
    const int64_t dur = slices->dur.at[slice];
    return dur == UNFINISHED ? INT64_MAX : slices->ts.at[slice] + dur;
}

static inline OpenSlice *open_innermost(const OpenSlices *open, const OpenStack *stack)
{
    return &open->pool.at[stack->top];
}

/* Makes the slice a child of the innermost open one. */
static inline void open_push(OpenSlices *open, OpenStack *stack, SliceId slice, int64_t end)
{
    if (__builtin_expect(stack->top == stack->limit, 0))
        open_slices_grow(open, stack);
    OpenSlice *parent = &open->pool.at[stack->top++];
    parent[1] = (OpenSlice){ end, slice, parent->levels + 1 };
}

/* How many of the innermost four end before `ts`. No processor can predict that, so it is counted
 * without a branch. */
static inline size_t open_count_ended(const OpenSlice *top, int64_t ts)
{
    const size_t one = top[0].end < ts, two = one & (top[-1].end < ts);
    const size_t three = two & (top[-2].end < ts), four = three & (top[-3].end < ts);
    return one + two + three + four;
}

/* Closes what the slice follows, and opens it if it fits into what is left. A slice that starts
 * where another ends follows it, but two instants at one time nest. */
static inline bool open_try(OpenSlices *open, OpenStack *stack, SliceId slice)
{
    const Slices *slices = open->slices;
    const int64_t start = slices->ts.at[slice], end = slice_recorded_end(slices, slice);
    const OpenSlice *parent = open_innermost(open, stack);
    parent -= open_count_ended(parent, start);
    while (parent->end <= start && (end != start || slices->ts.at[parent->slice] != start))
        parent--;
    stack->top = (size_t)(parent - open->pool.at);
    if (end > parent->end || parent->levels > MAX_SLICE_DEPTH)
        return false;
    open_push(open, stack, slice, end);
    return true;
}

/* Stores the parent and depth of the slice that was just opened. */
static inline void open_store(const OpenSlices *open, const OpenStack *stack)
{
    const OpenSlice *top = open_innermost(open, stack);
    open->slices->parent.at[top->slice] = top[-1].slice;
    open->slices->depth.at[top->slice] = (uint16_t)top[-1].levels;
}

#include "model/open_slices.h"

/* The pool begins with room for open_count_ended to look below a base, and then the base of all
 * tracks that have had no slice. */
enum { SHARED_BASE = 3 };

OpenSlices open_slices_new(const Slices *slices, size_t tracks)
{
    OpenSlices open = { .slices = slices };
    column_resize(&open.pool, SHARED_BASE);
    column_push(&open.pool, (OpenSlice){ INT64_MAX, NO_ID, 0 });
    while (open.stacks.count < tracks)
        open_slices_add_track(&open);
    return open;
}

OpenSlices open_slices_copy(const OpenSlices *open)
{
    OpenSlices copy = { .slices = open->slices };
    column_append(&copy.stacks, open->stacks.at, open->stacks.count);
    column_append(&copy.pool, open->pool.at, open->pool.count);
    return copy;
}

void open_slices_free(OpenSlices *open)
{
    column_free(&open->stacks);
    column_free(&open->pool);
}

void open_slices_add_track(OpenSlices *open)
{
    column_push(&open->stacks, (OpenStack){ SHARED_BASE, SHARED_BASE, SHARED_BASE });
}

void open_slices_advance(OpenSlices *open, int64_t ts)
{
    for (size_t track = 0; track < open->stacks.count; track++)
        for (OpenStack *stack = &open->stacks.at[track]; open_innermost(open, stack)->end < ts;)
            stack->top--;
}

static size_t size_of(const OpenStack *stack)
{
    return (stack->top - stack->base + 1) * sizeof(OpenSlice);
}

bool open_slices_equal(const OpenSlices *a, const OpenSlices *b)
{
    for (size_t track = 0; track < a->stacks.count; track++) {
        const OpenStack *in_a = &a->stacks.at[track], *in_b = &b->stacks.at[track];
        if (size_of(in_a) != size_of(in_b) ||
            memcmp(&a->pool.at[in_a->base], &b->pool.at[in_b->base], size_of(in_a)) != 0)
            return false;
    }
    return true;
}

/* Moves a full stack to the end of the pool, with twice the room. */
void open_slices_grow(OpenSlices *open, OpenStack *stack)
{
    const size_t base = open->pool.count, count = stack->top - stack->base + 1;
    column_resize(&open->pool, base + 2 * count);
    memcpy(&open->pool.at[base], &open->pool.at[stack->base], size_of(stack));
    *stack = (OpenStack){ base, base + count - 1, base + 2 * count - 1 };
}

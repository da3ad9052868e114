/* What follows from the nesting of slices, in one pass over them. */
#include "base/alloc.h"
#include "sql/engine/generator.h"

static bool find_self_times(Generation *generation)
{
    const Trace *trace = generation->data->trace;
    IntColumn inside = { 0 };
    column_resize(&inside, trace->slices.ts.count);
    for (SliceId slice = 0; slice < inside.count; slice++) {
        const SliceId parent = trace->slices.parent.at[slice];
        if (parent != NO_ID)
            inside.at[parent] =
                wrapping_add(inside.at[parent], MAX(trace->slices.dur.at[slice], 0));
    }
    for (SliceId slice = 0; slice < inside.count; slice++) {
        const int64_t dur = trace->slices.dur.at[slice];
        GENERATE(generation, sql_integer(slice),
                 sql_integer(dur < 0 ? dur : wrapping_subtract(dur, inside.at[slice])));
    }
    column_free(&inside);
    return true;
}

static uint64_t mix(uint64_t sum, Text text)
{
    return ((sum ^ sum >> 32) + text_hash(text)) * 0x9E3779B97F4A7C15;
}

/* Texts are hashed, not their ids, so that a stack has the same number in every trace. */
static bool number_stacks(Generation *generation)
{
    const Trace *trace = generation->data->trace;
    IntColumn stacks = { 0 };
    column_resize(&stacks, trace->slices.ts.count);
    for (SliceId slice = 0; slice < stacks.count; slice++) {
        const SliceId parent = trace->slices.parent.at[slice];
        const int64_t above = parent == NO_ID ? 0 : stacks.at[parent];
        const uint64_t sum =
            mix(mix((uint64_t)above, trace_text(trace, trace->slices.category.at[slice])),
                trace_text(trace, trace->slices.name.at[slice]));
        stacks.at[slice] = (int64_t)(sum >> 1 | 1);
        GENERATE(generation, sql_integer(slice), sql_integer(stacks.at[slice]), sql_integer(above));
    }
    column_free(&stacks);
    return true;
}

const Generator sql_slice_generators[] = {
    { "_self_times", "id, self_dur", .fill = find_self_times },
    { "_slice_stacks", "id, stack_id, parent_stack_id", .fill = number_stacks },
    { 0 },
};

#include "model/part.h"

#include "base/alloc.h"
#include "model/absorb.h"
#include "model/slice_order.h"

Part *part_new(void)
{
    Part *part = ALLOC(Part, 1);
    part->builder = (Builder){ .trace = ALLOC(Trace, 1), .state = ALLOC(BuilderState, 1) };
    return part;
}

Part *part_from_builder(Builder *builder)
{
    builder_store(builder);
    Part *part = ALLOC(Part, 1);
    part->builder = *builder;
    free(builder);
    return part;
}

Part *part_sorted_from_builder(Builder *builder, unsigned jobs)
{
    slice_order_presort(builder, jobs);
    Part *part = part_from_builder(builder);
    part_mark_args(part);
    return part;
}

void part_join_strings(Part *part, StringPool *pool)
{
    const Trace *trace = part->builder.trace;
    for (size_t id = part->strings.count; id < trace_string_count(trace); id++)
        column_push(&part->strings, string_pool_intern(pool, trace_text(trace, (StringId)id)));
}

void part_translate(Part *part, StringPool *pool, unsigned jobs)
{
    part_join_strings(part, pool);
    part->slice_args = args_chunks_of(part, TRACE_SLICES, NULL, jobs);
}

void part_free(Part *part)
{
    if (!part)
        return;
    builder_release(&part->builder);
    column_free(&part->strings);
    args_chunks_free(&part->slice_args);
    column_free(&part->marks);
    column_free(&part->is_key);
    column_free(&part->is_pinned);
    free(part);
}

Trace *part_trace(Part *part)
{
    return part->builder.trace;
}

ColumnSlots part_slots(Part *part)
{
    BuilderState *state = part->builder.state;
#define SLOT(column) ((ColumnSlot){ &(column).raw, sizeof *(column).at })
    const ColumnSlot own[] = { SLOT(state->warning_kinds),
                               SLOT(state->shared_hosts),
                               SLOT(state->sample_run),
                               SLOT(state->tracks),
                               SLOT(state->source_locations),
                               SLOT(state->flows),
                               SLOT(state->fractions),
                               SLOT(part->marks),
                               SLOT(part->is_key),
                               SLOT(part->is_pinned) };
    ColumnSlots slots = trace_slots(part->builder.trace);
    column_append(&slots, own, COUNT_OF(own));
    return slots;
}

void part_pin(Part *part)
{
    column_push(&part->is_pinned, true);
}

bool part_fits_clock(const Part *part, const TraceFacts *facts)
{
    return !part->is_pinned.count || !time_base_shift(facts, &part->builder.trace->facts);
}

int64_t part_join_clock(const Part *part, TraceFacts *facts)
{
    const TraceFacts *own = &part->builder.trace->facts;
    if (!facts->has_time_base) {
        facts->has_time_base = own->has_time_base;
        facts->time_base = own->time_base;
    }
    return time_base_shift(facts, own);
}

void part_include_times(const Part *part, TraceFacts *facts)
{
    const int64_t shift = part_join_clock(part, facts);
    TraceFacts own = part->builder.trace->facts;
    builder_include_times(part->builder.trace, &own);
    if (own.has_time)
        facts_include_time(facts, time_shifted(own.start, shift), time_shifted(own.end, shift));
}

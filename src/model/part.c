#include "model/part.h"

#include "base/alloc.h"
#include "model/builder_state.h"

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

void part_free(Part *part)
{
    if (!part)
        return;
    builder_release(&part->builder);
    free(part);
}

Trace *part_trace(Part *part)
{
    return part->builder.trace;
}

ColumnSlots part_slots(Part *part)
{
    BuilderState *state = part->builder.state;
#define SLOT(name)                               \
    {                                            \
        &state->name.raw, sizeof *state->name.at \
    }
    const ColumnSlot own[] = { SLOT(warning_kinds), SLOT(shared_hosts),     SLOT(sample_run),
                               SLOT(tracks),        SLOT(source_locations), SLOT(flows),
                               SLOT(fractions) };
    ColumnSlots slots = trace_slots(part->builder.trace);
    column_append(&slots, own, COUNT_OF(own));
    return slots;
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

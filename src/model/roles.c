#include "model/trace.h"

SliceRole trace_role(const Trace *trace, StringId category, StringId name)
{
    for (size_t i = 0; i < trace->meanings.count; i++) {
        const Meaning *meaning = &trace->meanings.at[i];
        if ((meaning->category == NO_ID || meaning->category == category) &&
            (meaning->name == NO_ID || meaning->name == name))
            return meaning->role;
    }
    return SLICE_WORK;
}

SliceRole trace_slice_role(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    if (slice < slices->role.count && slices->role.at[slice] != SLICE_WORK)
        return slices->role.at[slice];
    return slice < slices->category.count
               ? trace_role(trace, slices->category.at[slice], slices->name.at[slice])
               : SLICE_WORK;
}

/* A function may be called anything, so only its category counts. */
SliceRole trace_location_role(const Trace *trace, LocationId location)
{
    return trace_role(trace, trace->locations.at[location].category, NO_ID);
}

IoFunction trace_io_function(const Trace *trace, StringId name)
{
    for (size_t i = 0; i < trace->io_functions.count; i++)
        if (trace->io_functions.at[i].name == name)
            return trace->io_functions.at[i];
    return (IoFunction){ name, IO_OTHER, IO_SIZE_IN_RESULT };
}

bool trace_may_have(const Trace *trace, SliceRole role)
{
    for (size_t i = 0; i < trace->meanings.count; i++)
        if (trace->meanings.at[i].role == role)
            return true;
    return false;
}

MetricId trace_metric_that(const Trace *trace, MetricRole role)
{
    for (MetricId id = 0; id < trace->metrics.count; id++)
        if (trace->metrics.at[id].role == role)
            return id;
    return NO_ID;
}

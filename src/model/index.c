#include "model/index.h"

#include "model/index_rows.h"
#include "model/index_totals.h"

void trace_index(Trace *trace, unsigned jobs)
{
    if (trace->facts.indexed)
        return;
    index_weigh_samples(trace, jobs);
    index_weigh_slices(trace, jobs);
    index_group_rows(trace, jobs);
    trace->facts.indexed = true;
}

/* Slices come first, and the other tables in their own order. */
#include "sql/engine/arg_sets.h"

/* NULL if the table has no sets, or they have been counted. */
static const StoredColumn *later_sets(TraceTable table)
{
    return table == TRACE_SLICES ? NULL : stored_first_of_type(table, HOLDS_ARGS);
}

int64_t arg_set_of(const Trace *trace, TraceTable table, size_t row)
{
    if (table == TRACE_SLICES)
        return (int64_t)row;
    size_t set = trace->slices.args.count + row;
    for (TraceTable earlier = 0; earlier < table; earlier++) {
        const StoredColumn *column = later_sets(earlier);
        set += column ? stored_column(trace, column)->count : 0;
    }
    return (int64_t)set;
}

ArgsId arg_set_args(const Trace *trace, int64_t set)
{
    size_t row = (size_t)set;
    if (row < trace->slices.args.count)
        return trace->slices.args.at[row];
    row -= trace->slices.args.count;
    for (TraceTable table = 0; table < TRACE_KERNEL_EVENTS; table++) {
        const StoredColumn *column = later_sets(table);
        const size_t count = column ? stored_column(trace, column)->count : 0;
        if (row < count)
            return (ArgsId)stored_get(trace, column, row);
        row -= count;
    }
    return 0;
}

#include "analysis/android/transactions.h"

#include "analysis/android/marks.h"
#include "analysis/task_names.h"

static bool is_side(const Trace *trace, SliceId slice)
{
    return trace_slice_role(trace, slice) == SLICE_REMOTE_CALL &&
           trace->slices.dur.at[slice] != UNFINISHED &&
           task_process(trace, slice_own_thread(trace, slice)) != NO_ID;
}

/* By reply. */
static Map served_methods(const Trace *trace)
{
    Map methods = { 0 };
    for (size_t i = 0; i < trace->apps.slices.count; i++) {
        const AppSlice *mark = &trace->apps.slices.at[i];
        if (mark->role == APP_SERVED_CALL)
            map_intern(&methods, trace->slices.parent.at[mark->slice], 0,
                       trace->slices.name.at[mark->slice]);
    }
    return methods;
}

Transactions transactions_find(const Trace *trace)
{
    Transactions all = { 0 };
    if (!trace_may_have(trace, SLICE_REMOTE_CALL))
        return all;
    const int64_t *dur = trace->slices.dur.at;
    Map methods = served_methods(trace);
    for (size_t i = 0; i < trace->flows.count; i++) {
        const Flow flow = trace->flows.at[i];
        if (!is_side(trace, flow.out) || !is_side(trace, flow.in) || dur[flow.in] > dur[flow.out])
            continue;
        const StringId method = map_get(&methods, flow.in, 0);
        column_push(&all, (Transaction){ flow.out, flow.in, slice_own_thread(trace, flow.out),
                                         slice_own_thread(trace, flow.in),
                                         method == NO_ID ? 0 : method, dur[flow.out] > 0 });
    }
    map_free(&methods);
    SORT_BY(&all, i, all.at[i].call, 1);
    return all;
}

const Transaction *transaction_of(const Transactions *transactions, SliceId call)
{
    size_t at = 0;
    BISECT(at, transactions->count, transactions->at[at].call < call);
    return at < transactions->count && transactions->at[at].call == call ? &transactions->at[at]
                                                                         : NULL;
}

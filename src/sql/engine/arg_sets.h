/* The arg_set_id of SQL. An ArgsId depends on the order in which strings were interned, so a set is
 * numbered by its event instead: first the slices, then the samples, call sums and system facts. */
#pragma once

#include "model/trace.h"

static inline int64_t arg_set_of_sample(const Trace *trace, size_t row)
{
    return (int64_t)(trace->slices.ts.count + row);
}

static inline int64_t arg_set_of_call_sum(const Trace *trace, size_t row)
{
    return arg_set_of_sample(trace, trace->samples.args.count + row);
}

static inline int64_t arg_set_of_system_fact(const Trace *trace, size_t row)
{
    return arg_set_of_call_sum(trace, trace->call_sums.count + row);
}

static inline int64_t arg_set_count(const Trace *trace)
{
    return arg_set_of_system_fact(trace, trace->system_facts.count);
}

/* 0 if there is no such set. */
static inline ArgsId arg_set_args(const Trace *trace, int64_t set)
{
    if (set < 0 || set >= arg_set_count(trace))
        return 0;
    if (set < arg_set_of_sample(trace, 0))
        return trace->slices.args.at[set];
    if (set < arg_set_of_call_sum(trace, 0))
        return trace->samples.args.at[set - arg_set_of_sample(trace, 0)];
    if (set < arg_set_of_system_fact(trace, 0))
        return trace->call_sums.at[set - arg_set_of_call_sum(trace, 0)].args;
    return trace->system_facts.at[set - arg_set_of_system_fact(trace, 0)].args;
}

/* The arg_set_id of SQL. An ArgsId depends on the order in which strings were interned, so a set is
 * numbered by its row instead, through all stored tables that have arguments. A slice's set has the
 * slice's id, and kernel events come last. */
#pragma once

#include "model/tables.h"

int64_t arg_set_of(const Trace *trace, TraceTable table, size_t row);

/* Of the sets before those of kernel events. It gives 0 for any other. */
ArgsId arg_set_args(const Trace *trace, int64_t set);

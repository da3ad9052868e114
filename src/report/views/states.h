/* The table of time by scheduler state, for `report states` and the screen of threads. */
#pragma once

#include "analysis/states.h"
#include "report/table/table.h"

/* Row i is times->at[i]. It is sorted by running time. */
Table *states_table(const Trace *trace, const StateTimes *times);

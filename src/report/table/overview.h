/* Small tables about a recording as a whole, for `report info` and the screens that show it. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "report/table/table.h"

/* Row N is MetricId N. */
Table *metric_table(const Trace *trace);
Table *warning_table(const Trace *trace);
Table *setting_table(const Trace *trace);
Table *input_table(const Trace *trace);

/* Each load object whose symbols are lacking, with its weight in the tree, the remedy and the
 * places that were tried. Heaviest first. */
Table *missing_symbol_table(const CallTree *tree);

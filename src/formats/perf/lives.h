/* Accounts for every moment of each thread, from its birth or the recording's start to its exit or
 * the recording's end. The switches say how long it ran and waited, and the samples only where. */
#pragma once

#include "formats/perf/waits.h"

/* Fills the two metrics and the scheduling tables. `order` has the moves by time. */
void lives_account(const Waits *waits, IdColumn order, Builder *builder, MetricId wall,
                   MetricId off_cpu);

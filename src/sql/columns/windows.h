/* Window functions that share one PARTITION BY and ORDER BY, with frames that begin where the
 * partition does. */
#pragma once

#include "sql/columns/result.h"

/* Given a sorted result with the scalars of their operands, adds their own. */
void windows_apply(Result *result);

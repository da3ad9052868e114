/* Window functions that share one PARTITION BY and ORDER BY, with the default frame. */
#pragma once

#include "sql/columns/result.h"

/* Given the scalars of their operands, sorts the result by the window, and adds their own scalars.
 */
void windows_apply(Result *result);

/* Replaces each `name!(arguments)` by the macro's body, and `$parameter` in that by its argument.
 */
#pragma once

#include "base/progress.h"
#include "sql/front/catalog.h"
#include "sql/front/expansion.h"

/* Appends to `result`. The place of a fault is in the user's text. `progress` may be NULL. */
bool sql_macros_expand(const SqlCatalog *catalog, SqlQuote quote, const Progress *progress,
                       SqlExpansion *result, SqlFault *fault);

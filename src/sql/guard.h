/* Keeps SQLite within the memory budget and the stack. Neither has a limit in SQLite itself, but it
 * allocates at each level of its recursions, and survives an allocation that fails. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/progress.h"

/* Between these two, this thread's allocations by SQLite fail where they would bring its total
 * above `bytes`, or are made from too deep in the stack. They do not nest. */
void sql_guard_begin(size_t bytes);
void sql_guard_end(void);

/* They also fail once this is cancelled, which SQLite does not notice while it prepares a
 * statement. NULL ends that. */
void sql_guard_watch(const Progress *progress);

/* If an error comes of an allocation that the last guard refused, says why it did. */
void sql_guard_explain(Error *error);

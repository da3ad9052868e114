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

/* Some functions, such as group_concat, would go on to their last row after that. */
bool sql_guard_has_refused(void);

/* If the last guard refused an allocation, replaces the error by the reason for that. */
void sql_guard_explain(Error *error);

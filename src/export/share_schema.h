/* The tables and views of a share file, as SQL for a database that is attached as `share`. */
#pragma once

#include "base/buffer.h"
#include "model/tables.h"

/* Both end with NULL. The second runs once the tables are filled. */
extern const char *const share_tables[];
extern const char *const share_indexes_and_views[];

/* Every column makes a file slower to read, so a private one is there only if it has values. */
bool share_has_column(const Trace *trace, const StoredColumn *column);

/* These append a statement for a table of events. Samples cannot be copied. */
void share_create_events(const Trace *trace, TraceTable table, Buffer *sql);
void share_copy_events(const Trace *trace, TraceTable table, Buffer *sql);

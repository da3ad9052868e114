/* Presents a table to SQLite as a virtual table that needs no CREATE. */
#pragma once

#include <sqlite3.h>

#include "sql/engine/table.h"

/* The table must outlive the connection. */
int sql_module_register(sqlite3 *connection, SqlTable *table);

/* Text is copied, unless `lasts` says that it outlives the statement. */
void sql_module_result(sqlite3_context *context, SqlValue value, bool lasts);

/* Text and blobs last as long as the value. */
SqlValue sql_value_in(sqlite3_value *value);

/* Any value as text, which ends in a NUL and is empty for NULL. */
static inline Text sql_text_in(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (Text){ text ? text : "", (size_t)sqlite3_value_bytes(value) };
}

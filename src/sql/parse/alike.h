/* SQLite does not tell a table by which affinity it compares text, nor by which collation an IN
 * does. So a lookup takes all text that may be equal under any of them, and SQLite tests that. */
#pragma once

#include "sql/engine/table.h"

/* Appends the keys of a text field's values that differ from `text` at most in the case of ASCII
 * letters, in trailing blanks, or in how they spell a number; and perhaps some others. */
void sql_alike_keys(SqlTable *table, SqlField *field, Text text, IntColumn *keys);

/* Runs a statement of one comparison beside the statement that scans. */
#include "sql/engine/pattern.h"

#include "base/alloc.h"

void sql_pattern_free(SqlPattern *pattern)
{
    sqlite3_finalize(pattern->test);
    free(pattern->text);
    column_free(&pattern->verdicts);
    free(pattern->failure);
    *pattern = (SqlPattern){ 0 };
}

static void note_failure(SqlPattern *pattern, sqlite3 *connection)
{
    pattern->status = sqlite3_errcode(connection);
    pattern->failure = alloc_string(sqlite3_errmsg(connection));
}

/* Reading a value as another type changes it, so only text is looked at. */
static const char *text_or_null(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value)
                                                    : NULL;
}

void sql_pattern_set(SqlPattern *pattern, sqlite3 *connection, const Trace *trace, bool is_glob,
                     sqlite3_value *value)
{
    const char *text = text_or_null(value);
    if (text && pattern->text && pattern->is_glob == is_glob && strcmp(pattern->text, text) == 0)
        return;
    sql_pattern_free(pattern);
    *pattern = (SqlPattern){ trace, .is_glob = is_glob, .text = text ? alloc_string(text) : NULL };
    column_resize(&pattern->verdicts, trace_string_count(trace));
    const char *sql = is_glob ? "SELECT 1 WHERE ?1 GLOB ?2" : "SELECT 1 WHERE ?1 LIKE ?2";
    if (sqlite3_prepare_v2(connection, sql, -1, &pattern->test, NULL) != SQLITE_OK ||
        sqlite3_bind_value(pattern->test, 2, value) != SQLITE_OK)
        note_failure(pattern, connection);
}

bool sql_pattern_try(SqlPattern *pattern, StringId string)
{
    if (pattern->failure)
        return false;
    const Text text = trace_text(pattern->trace, string);
    sqlite3_bind_text64(pattern->test, 1, text.at, text.size, SQLITE_STATIC, SQLITE_UTF8);
    const int status = sqlite3_step(pattern->test);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(pattern, sqlite3_db_handle(pattern->test));
    sqlite3_reset(pattern->test);
    return status == SQLITE_ROW;
}

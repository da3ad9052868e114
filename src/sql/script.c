/* Prepares each statement, steps through it, and places errors in the text. */
#include "sql/script.h"

#include <sqlite3.h>
#include <strings.h>

#include "base/alloc.h"
#include "sql/parse/dialect.h"
#include "sql/parse/overlap.h"
#include "sql/parse/row_values.h"
#include "sql/parse/token.h"
#include "sql/parse/totals.h"

struct SqlScript {
    SqlDatabase *database;
    sqlite3 *connection;
    SqlDialect dialect;
    Buffer text;
    size_t start, next;    /* the offsets of this statement and the next */
    sqlite3_stmt *written; /* as the user wrote it; it names the columns */
    sqlite3_stmt *running; /* the same, or a rewritten form */
    bool finished;         /* `running` has no more rows */
    bool failed;
    SqlFailure failure;
};

SqlScript *sql_script_open(SqlDatabase *database, Text sql)
{
    SqlScript *script = ALLOC(SqlScript, 1);
    script->database = database;
    script->connection = sql_database_connection(database);
    script->dialect.database = database;
    /* No statement may corrupt a database, as by writing to its schema or an index's tables. */
    sqlite3_db_config(script->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    buffer_add(&script->text, sql);
    for (size_t i = 0; i < script->text.count; i++)
        if (!script->text.at[i])
            script->text.at[i] = ' ';
    return script;
}

static void end_statement(SqlScript *script)
{
    if (script->running != script->written)
        sqlite3_finalize(script->running);
    sqlite3_finalize(script->written);
    script->running = script->written = NULL;
    sql_dialect_conclude(&script->dialect, script->failed);
}

void sql_script_close(SqlScript *script)
{
    if (!script)
        return;
    end_statement(script);
    buffer_free(&script->text);
    free(script);
}

/* Where SQLite gives no offset, as for "no such table: x", the name that the message ends with. */
static const char *guess_place(const char *sql, const char *message)
{
    const char *colon = strrchr(message, ':');
    Text named = text_of(colon ? colon + 1 : "");
    const Text name = sql_token_next(&named).text;
    Text rest = text_of(sql);
    const SqlToken first = sql_token_next(&rest);
    for (SqlToken token = first; token.kind && !sql_token_is(token, ";");
         token = sql_token_next(&rest))
        if (token.text.size == name.size && strncasecmp(token.text.at, name.at, name.size) == 0)
            return token.text.at;
    return strcmp(message, "incomplete input") == 0 ? rest.at : first.text.at;
}

static bool fail_at(SqlScript *script, const char *place)
{
    script->failed = true;
    script->failure.offset = (size_t)(place - script->text.at);
    return false;
}

static bool fail_in_sqlite(SqlScript *script, bool while_preparing)
{
    const char *sql = script->text.at + script->start;
    const char *message = sqlite3_errmsg(script->connection);
    script->failure.cancelled = sqlite3_errcode(script->connection) == SQLITE_INTERRUPT;
    fail(&script->failure.error, "%s", message);
#if SQLITE_VERSION_NUMBER >= 3038000
    const int offset = sqlite3_error_offset(script->connection);
    if (while_preparing && offset >= 0 && (size_t)offset < script->text.count - script->start)
        return fail_at(script, sql + offset);
#endif
    return fail_at(script, guess_place(sql, while_preparing ? message : ""));
}

/* `rewritten` may be NULL. */
static void run_instead(SqlScript *script, sqlite3_stmt *rewritten)
{
    if (!rewritten)
        return;
    if (script->running != script->written)
        sqlite3_finalize(script->running);
    script->running = rewritten;
}

static void rewrite(SqlScript *script)
{
    run_instead(script, sql_row_values_rewrite(script->running));
    run_instead(script,
                sql_totals_rewrite(script->running, sql_database_routines(script->database)));
    run_instead(script, sql_overlap_rewrite(script->running));
}

/* Leaves `running` NULL for a statement that is empty. */
static bool begin_statement(SqlScript *script)
{
    script->start = script->next;
    char *sql = script->text.at + script->start;
    const char *place = sql;
    if (!sql_dialect_translate(&script->dialect, sql, &place, &script->failure.error)) {
        script->failure.cancelled = progress_cancelled(sql_database_progress(script->database));
        return fail_at(script, place);
    }

    /* SQLite would pass over an empty statement and read the next one, untranslated. */
    Text rest = { sql, script->text.count - script->start };
    const char *tail;
    if (sql_token_is(sql_token_next(&rest), ";"))
        tail = rest.at;
    else if (sqlite3_prepare_v2(script->connection, sql, -1, &script->written, &tail) != SQLITE_OK)
        return fail_in_sqlite(script, true);
    script->next = (size_t)(tail - script->text.at);
    script->running = script->written;
    if (script->running)
        rewrite(script);
    script->finished = !script->running;
    return true;
}

bool sql_script_next_result(SqlScript *script)
{
    while (!script->failed && script->next < script->text.count) {
        end_statement(script);
        if (!begin_statement(script))
            return false;
        if (sql_script_column_count(script))
            return true;
        while (sql_script_next_row(script))
            continue;
    }
    return false;
}

bool sql_script_next_row(SqlScript *script)
{
    if (script->finished)
        return false;
    const int status = sqlite3_step(script->running);
    script->finished = status != SQLITE_ROW;
    return status == SQLITE_ROW || (status != SQLITE_DONE && fail_in_sqlite(script, false));
}

bool sql_script_is_at_last(const SqlScript *script)
{
    Text rest = text_from(buffer_text(&script->text), script->next);
    SqlToken token;
    do
        token = sql_token_next(&rest);
    while (sql_token_is(token, ";"));
    return token.kind == TOKEN_END;
}

const SqlFailure *sql_script_failure(const SqlScript *script)
{
    return script->failed ? &script->failure : NULL;
}

size_t sql_script_column_count(const SqlScript *script)
{
    return (size_t)sqlite3_column_count(script->written);
}

const char *sql_script_column_name(const SqlScript *script, size_t column)
{
    const char *name = sqlite3_column_name(script->written, (int)column);
    return name ? name : "";
}

SqlValue sql_script_value(const SqlScript *script, size_t column)
{
    sqlite3_value *value = sqlite3_column_value(script->running, (int)column);
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return sql_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return sql_real(sqlite3_value_double(value));
    if (type == SQLITE_NULL)
        return sql_null();
    const char *bytes =
        type == SQLITE_TEXT ? (const void *)sqlite3_value_text(value) : sqlite3_value_blob(value);
    return (SqlValue){ .type = type == SQLITE_TEXT ? SQL_TEXT : SQL_BLOB,
                       .text = { bytes ? bytes : "", (size_t)sqlite3_value_bytes(value) } };
}

SqlOrigin sql_script_origin(const SqlScript *script, size_t column)
{
#ifdef NO_COLUMN_METADATA
    (void)script, (void)column;
    return (SqlOrigin){ 0 };
#else
    return (SqlOrigin){ sqlite3_column_table_name(script->written, (int)column),
                        sqlite3_column_origin_name(script->written, (int)column) };
#endif
}

/* Steps through each statement that the front end prepares. */
#include "sql/script.h"

#include "base/alloc.h"
#include "base/pages.h"
#include "sql/front/front.h"
#include "sql/guard.h"

struct SqlScript {
    SqlDatabase *database;
    Text text;
    Text statement;
    Text rest;
    SqlQuery query;
    size_t memory; /* that it may use */
    bool has_rows; /* perhaps */
    bool failed;
    SqlFailure failure;
};

SqlScript *sql_script_open(SqlDatabase *database, Text sql)
{
    SqlScript *script = ALLOC(SqlScript, 1);
    script->database = database;
    script->text = script->rest =
        sql_catalog_keep(&sql_database_front(database)->catalog, sql, NULL);
    /* No statement may corrupt a database, as by writing to its schema or an index's tables. */
    sqlite3_db_config(sql_database_connection(database), SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    return script;
}

void sql_script_close(SqlScript *script)
{
    if (!script)
        return;
    sql_query_free(&script->query);
    free(script);
}

static void take_excerpt(SqlFailure *failure, Text text, size_t offset)
{
    Text before = text_head(text, offset), after = text_from(text, offset);
    failure->line = 1;
    for (size_t i = 0; i < before.size; i++)
        failure->line += before.at[i] == '\n';
    before = text_from(before, text_find_last(before, '\n') + 1);
    before = text_from(before, before.size - MIN(before.size, (size_t)SQL_EXCERPT_REACH));
    after = text_head(text_split(&after, '\n'), SQL_EXCERPT_REACH);
    text_drop_suffix(&after, "\r");
    snprintf(failure->excerpt, sizeof failure->excerpt, "%.*s%.*s", TEXT_ARG(before),
             TEXT_ARG(after));
    failure->caret = before.size;
}

static bool fail_with(SqlScript *script, const SqlFault *fault)
{
    const SqlCatalog *catalog = &sql_database_front(script->database)->catalog;
    const char *place =
        sql_catalog_text_at(catalog, fault->place) ? fault->place : script->statement.at;
    const SqlUserText *source = sql_catalog_text_at(catalog, place);
    SqlFailure *failure = &script->failure;
    failure->error = fault->error;
    sql_guard_explain(&failure->error);
    failure->cancelled = progress_cancelled(sql_database_progress(script->database));
    failure->is_elsewhere = source->text.at != script->text.at;
    failure->offset =
        (size_t)((failure->is_elsewhere ? script->statement.at : place) - script->text.at);
    snprintf(failure->path, sizeof failure->path, "%s", source->path ? source->path : "");
    take_excerpt(failure, source->text, (size_t)(place - source->text.at));
    script->failed = true;
    return false;
}

static bool begin_statement(SqlScript *script)
{
    sql_query_free(&script->query);
    do
        script->statement = sql_statement_take(&script->rest);
    while (!script->statement.size);
    SqlFault fault;
    script->memory = pages_spare();
    sql_guard_begin(script->memory);
    script->has_rows = sql_front_begin(sql_database_front(script->database), script->statement,
                                       &script->query, &fault);
    sql_guard_end();
    return script->has_rows || fail_with(script, &fault);
}

bool sql_script_next_result(SqlScript *script)
{
    while (!script->failed && !sql_script_is_at_last(script)) {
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
    if (!script->has_rows)
        return false;
    SqlFault fault;
    sql_guard_begin(script->memory);
    const SqlStep step = sql_query_step(&script->query, &fault);
    sql_guard_end();
    script->has_rows = step == STEP_ROW;
    return step == STEP_FAILED ? fail_with(script, &fault) : script->has_rows;
}

bool sql_script_is_at_last(const SqlScript *script)
{
    Text rest = script->rest;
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
    return (size_t)sqlite3_column_count(script->query.written);
}

const char *sql_script_column_name(const SqlScript *script, size_t column)
{
    const char *name = sqlite3_column_name(script->query.written, (int)column);
    return name ? name : "";
}

SqlValue sql_script_value(const SqlScript *script, size_t column)
{
    sqlite3_value *value = sqlite3_column_value(script->query.running, (int)column);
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
    return (SqlOrigin){ sqlite3_column_table_name(script->query.written, (int)column),
                        sqlite3_column_origin_name(script->query.written, (int)column) };
#endif
}

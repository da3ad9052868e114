#include "sql/front/query.h"

#include "sql/guard.h"
#include "sql/planner.h"

/* SQLite searches a list of them for each name, and cannot be stopped meanwhile. */
enum { MAX_WITH_TABLES = 10000 };

/* Counts `AS (`, which also begins windows and generated columns. */
static bool check_size(const SqlExpansion *sql, SqlFault *fault)
{
    size_t count = 0;
    SqlToken last = { 0 };
    Text rest = sql_expansion_text(sql);
    for (SqlToken token; (token = sql_token_next(&rest)).kind; last = token)
        if (token.text.at[0] == '(' && sql_token_is_any(last, "as materialized") &&
            ++count > MAX_WITH_TABLES)
            return fail_at(fault, sql_expansion_place(sql, last.text.at),
                           "a statement has at most %d WITH tables", MAX_WITH_TABLES);
    return true;
}

/* What a message such as "no such table: main.x" ends with; or nothing. */
static Text name_in(const char *message)
{
    const char *colon = strrchr(message, ':');
    const Text named = text_trim(text_of(colon ? colon + 1 : ""));
    return text_from(named, text_find_last(named, '.') + 1);
}

static const char *find_name(Text sql, Text name)
{
    for (SqlToken token; name.size && (token = sql_token_next(&sql)).kind;)
        if (sql_is_same_name(sql_unquoted(token), name))
            return token.text.at;
    return NULL;
}

static const char *place_of_error(sqlite3 *connection, Text sql)
{
    const char *message = sqlite3_errmsg(connection);
    if (strcmp(message, "incomplete input") == 0)
        return sql.at + sql.size;
    const Text name = name_in(message);
#if SQLITE_VERSION_NUMBER >= 3038000
    /* For a fault in a view, the offset is one in the view's own text. */
    const int offset = sqlite3_error_offset(connection);
    if (offset >= 0 && (size_t)offset < sql.size) {
        Text rest = text_from(sql, (size_t)offset);
        if (!text_starts(text_of(message), "no such ") ||
            sql_is_same_name(sql_unquoted(sql_token_column(&rest).name), name))
            return sql.at + offset;
    }
#endif
    const char *place = find_name(sql, name);
    return place ? place : sql.at;
}

/* The table or subquery that the FROM clause after `rest` calls by the alias; or nothing. */
static Text table_called(Text rest, const char *alias)
{
    Text table = text_head(rest, 0);
    for (SqlToken token; (token = sql_token_next(&rest)).kind;) {
        if (sql_token_is(token, "as") && sql_token_is(sql_token_peek(rest), alias))
            return table;
        const bool opens = sql_token_is(token, "(");
        if (opens)
            sql_token_close(&rest);
        /* The arguments of a table function follow its name at once. */
        if (!opens || table.at + table.size != token.text.at)
            table = token.text;
    }
    return (Text){ 0 };
}

/* The library's macros call the table that they are given `_rows`, which tells the user nothing. */
static bool refuse(const SqlQuery *query, sqlite3 *connection, SqlFault *fault)
{
    const Text sql = sql_expansion_text(&query->sql);
    const char *message = sqlite3_errmsg(connection), *place = place_of_error(connection, sql);
    const Text table = text_starts(text_of(message), "no such column: _rows.")
                           ? table_called(text_from(sql, (size_t)(place - sql.at)), "_rows")
                           : (Text){ 0 };
    if (!table.size)
        return fail_at(fault, sql_expansion_place(&query->sql, place), "%s", message);
    const Text name = text_is(table, "(") ? TEXT("this subquery") : table;
    return fail_at(fault, sql_expansion_place(&query->sql, table.at),
                   "%.*s has no column %.*s, which the macro needs: select one AS %.*s",
                   TEXT_ARG(name), TEXT_ARG(name_in(message)), TEXT_ARG(name_in(message)));
}

bool sql_query_check(SqlQuery *query, SqlFault *fault)
{
    sqlite3 *connection = sql_database_connection(query->database);
    const Text sql = sql_expansion_text(&query->sql);
    if (!check_size(&query->sql, fault))
        return false;
    const char *tail;
    sql_guard_watch(sql_database_progress(query->database));
    const int status = sqlite3_prepare_v2(connection, sql.at, -1, &query->written, &tail);
    sql_guard_watch(NULL);
    if (status != SQLITE_OK)
        return refuse(query, connection, fault);
    query->running = query->written;
    return !sql_list_has_more(text_of(tail)) ||
           fail_at(fault, sql_expansion_place(&query->sql, tail), "expected one statement");
}

bool sql_query_prepare(SqlQuery *query, SqlFault *fault)
{
    if (!sql_query_check(query, fault))
        return false;
    sqlite3_stmt *planned =
        query->written ? sql_plan_statement(query->database, query->written) : NULL;
    if (planned)
        query->running = planned;
    return true;
}

SqlStep sql_query_step(SqlQuery *query, SqlFault *fault)
{
    SqlRoutines *routines = sql_database_routines(query->database);
    routines->failed_at = NULL;
    const int status = query->running ? sqlite3_step(query->running) : SQLITE_DONE;
    if (status == SQLITE_ROW || status == SQLITE_DONE)
        return status == SQLITE_ROW ? STEP_ROW : STEP_DONE;
    fail_at(fault,
            routines->failed_at ? routines->failed_at
                                : sql_expansion_place(&query->sql, query->sql.text.at),
            "%s", sqlite3_errmsg(sql_database_connection(query->database)));
    return STEP_FAILED;
}

void sql_query_free(SqlQuery *query)
{
    if (query->running != query->written)
        sqlite3_finalize(query->running);
    sqlite3_finalize(query->written);
    sql_expansion_free(&query->sql);
    *query = (SqlQuery){ 0 };
}

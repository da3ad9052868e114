/* INCLUDE PERFETTO MODULE, CREATE PERFETTO, and virtual tables that are span joins. */
#include "sql/parse/dialect.h"

#include "base/alloc.h"
#include "base/column.h"
#include "sql/engine/span_join.h"
#include "sql/parse/token.h"

/* Their tables and functions are always there. */
#define BUILT_IN_MODULES "slices.with_context sched.with_context time.conversion"
#define WILDCARD_MODULES "slices.* sched.* time.* prelude.*"

typedef COLUMN(Text) TextList;

static void blank(char *sql, const char *from, const char *to)
{
    memset(sql + (from - sql), ' ', (size_t)(to - from));
}

/* What `rest` holds before the end of its statement. */
static Text take_to_semicolon(Text *rest)
{
    Text ahead = *rest;
    const char *start = sql_token_next(&ahead).text.at;
    ahead = *rest;
    for (SqlToken token; (token = sql_token_next(&ahead)).kind && !sql_token_is(token, ";");)
        *rest = ahead;
    return (Text){ start, rest->at > start ? (size_t)(rest->at - start) : 0 };
}

static bool include_module(char *sql, Text rest, const char **place, Error *error)
{
    const SqlToken keyword = sql_token_next(&rest);
    *place = keyword.text.at;
    if (!sql_token_is(keyword, "module"))
        return fail(error, "expected MODULE after INCLUDE PERFETTO");
    const Text name = take_to_semicolon(&rest);
    *place = name.at;
    if (!sql_token_is_any((SqlToken){ TOKEN_WORD, name }, BUILT_IN_MODULES " " WILDCARD_MODULES))
        return fail(
            error, "no module '%.*s': of Perfetto's library, these are built in: " BUILT_IN_MODULES,
            TEXT_ARG(name));
    blank(sql, sql, rest.at);
    return true;
}

/* SQLite takes no types for the columns of a view, and no columns for a table from a query. */
static void blank_column_list(char *sql, Text rest)
{
    const SqlToken opening = sql_token_next(&rest);
    if (!sql_token_is(opening, "("))
        return;
    sql_token_close(&rest);
    blank(sql, opening.text.at, rest.at);
}

static bool drop(SqlDialect *dialect, SqlToken kind, SqlToken name, Error *error)
{
    sqlite3 *connection = sql_database_connection(dialect->database);
    char *sql = alloc_printf("SAVEPOINT _replace; DROP %.*s IF EXISTS %.*s", TEXT_ARG(kind.text),
                             TEXT_ARG(name.text));
    const int status = sqlite3_exec(connection, sql, NULL, NULL, NULL);
    dialect->is_replacing = true;
    free(sql);
    return status == SQLITE_OK || fail(error, "%s", sqlite3_errmsg(connection));
}

/* Takes the next token if it has that spelling. Either way `*place` is then that token. */
static bool take_if(Text *rest, const char *spelling, const char **place)
{
    const SqlToken token = sql_token_peek(*rest);
    *place = token.text.at;
    return sql_token_is(token, spelling) && sql_token_next(rest).kind;
}

/* (name TYPE, ...), where a type may have brackets of its own. */
static bool take_parameters(Text *rest, TextList *names, const char **place)
{
    bool starts_one = true;
    size_t depth = take_if(rest, "(", place);
    const bool opened = depth;
    while (depth && rest->size) {
        const SqlToken token = sql_token_next(rest);
        if (starts_one && token.kind == TOKEN_WORD)
            column_push(names, token.text);
        depth += sql_token_is(token, "(");
        depth -= sql_token_is(token, ")");
        starts_one = depth == 1 && sql_token_is(token, ",");
    }
    return opened && !depth;
}

static bool create_function(SqlDatabase *database, char *sql, Text rest, const char **place,
                            Error *error)
{
    const SqlToken name = sql_token_next(&rest);
    TextList parameters = { 0 };
    bool made =
        (take_parameters(&rest, &parameters, place) && take_if(&rest, "returns", place)) ||
        fail(error, "expected FUNCTION name(parameter TYPE, ...) RETURNS TYPE AS SELECT ...");
    if (made && take_if(&rest, "table", place))
        made = fail(error, "a function that returns a table is not supported: use a view");
    while (made && !take_if(&rest, "as", place))
        made = sql_token_next(&rest).kind || fail(error, "expected AS SELECT ...");
    if (made) {
        const Text body = take_to_semicolon(&rest);
        *place = body.at;
        made =
            sql_routine_define(sql_database_routines(database), sql_database_connection(database),
                               name.text, parameters.at, parameters.count, body, error);
    }
    column_free(&parameters);
    if (made)
        blank(sql, sql, rest.at);
    return made;
}

static SpanSide take_span_side(Text *rest, bool keeps_rest, const char **place)
{
    SpanSide side = { sql_token_next(rest).text, TEXT(""), keeps_rest };
    if (take_if(rest, "partitioned", place))
        side.partition = sql_token_next(rest).text;
    return side;
}

/* Other virtual tables are left to SQLite. */
static bool create_virtual(sqlite3 *connection, char *sql, Text rest, const char **place,
                           Error *error)
{
    take_if(&rest, "table", place);
    const char *start = sql_token_peek(rest).text.at;
    if (take_if(&rest, "if", place) && take_if(&rest, "not", place))
        take_if(&rest, "exists", place);
    sql_token_next(&rest);
    const Text name = { start, (size_t)(rest.at - start) };
    take_if(&rest, "using", place);
    const SqlToken kind = sql_token_next(&rest);
    if (!sql_token_is_any(kind, "span_join span_left_join span_outer_join"))
        return true;

    SpanSide sides[2];
    for (int i = 0; i < 2; i++) {
        if (!take_if(&rest, i ? "," : "(", place))
            return fail(error, "expected two tables, each of which may be PARTITIONED by a column");
        sides[i] = take_span_side(
            &rest, sql_token_is_any(kind, i ? "span_outer_join" : "span_left_join span_outer_join"),
            place);
    }
    if (!take_if(&rest, ")", place))
        return fail(error, "expected ) after the second table");
    *place = kind.text.at;
    if (!sql_span_join(connection, name, sides, error))
        return false;
    blank(sql, sql, rest.at);
    return true;
}

static bool create(SqlDialect *dialect, char *sql, Text rest, const char **place, Error *error)
{
    const Text statement = rest;
    SqlToken token = sql_token_next(&rest);
    const char *start = token.text.at;
    const bool replaces =
        sql_token_is(token, "or") && sql_token_is(sql_token_next(&rest), "replace");
    if (replaces)
        token = sql_token_next(&rest);
    if (sql_token_is(token, "virtual"))
        return create_virtual(sql_database_connection(dialect->database), sql, rest, place, error);
    if (!sql_token_is(token, "perfetto"))
        return true;
    const SqlToken kind = sql_token_next(&rest);
    *place = kind.text.at;
    if (sql_token_is(kind, "index")) {
        /* Tables of the trace index themselves, and SQLite indexes others for each join. */
        rest = statement;
        take_to_semicolon(&rest);
        blank(sql, sql, rest.at);
        return true;
    }
    if (sql_token_is(kind, "function"))
        return create_function(dialect->database, sql, rest, place, error);
    if (!sql_token_is_any(kind, "table view"))
        return fail(
            error,
            "CREATE PERFETTO %.*s is not supported: only TABLE, VIEW, FUNCTION and INDEX are",
            TEXT_ARG(kind.text));
    const SqlToken name = sql_token_next(&rest);
    if (replaces && !drop(dialect, kind, name, error))
        return false;
    blank(sql, start, kind.text.at);
    blank_column_list(sql, rest);
    return true;
}

bool sql_dialect_translate(SqlDialect *dialect, char *sql, const char **place, Error *error)
{
    Text rest = text_of(sql);
    const SqlToken first = sql_token_next(&rest);
    if (sql_token_is(first, "create"))
        return create(dialect, sql, rest, place, error);
    if (sql_token_is(first, "include") && sql_token_is(sql_token_next(&rest), "perfetto"))
        return include_module(sql, rest, place, error);
    return true;
}

void sql_dialect_conclude(SqlDialect *dialect, bool failed)
{
    /* This fails only where SQLite has rolled back already. */
    if (dialect->is_replacing)
        sqlite3_exec(sql_database_connection(dialect->database),
                     failed ? "ROLLBACK TO _replace; RELEASE _replace" : "RELEASE _replace", NULL,
                     NULL, NULL);
    dialect->is_replacing = false;
}

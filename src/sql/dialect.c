/* INCLUDE PERFETTO MODULE and CREATE PERFETTO. */
#include "sql/dialect.h"

#include "base/alloc.h"
#include "sql/token.h"

/* Their tables are always there. */
#define BUILT_IN_MODULES "slices.with_context slices.* prelude.*"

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
    if (!sql_token_is_any((SqlToken){ TOKEN_WORD, name }, BUILT_IN_MODULES))
        return fail(error,
                    "no module '%.*s': of Perfetto's library, only slices.with_context is "
                    "built in",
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
    for (size_t depth = 1; depth && rest.size;) {
        const SqlToken token = sql_token_next(&rest);
        depth += sql_token_is(token, "(");
        depth -= sql_token_is(token, ")");
    }
    blank(sql, opening.text.at, rest.at);
}

static bool drop(sqlite3 *connection, SqlToken kind, SqlToken name, Error *error)
{
    char *sql = alloc_printf("DROP %.*s IF EXISTS %.*s", TEXT_ARG(kind.text), TEXT_ARG(name.text));
    const int status = sqlite3_exec(connection, sql, NULL, NULL, NULL);
    free(sql);
    return status == SQLITE_OK || fail(error, "%s", sqlite3_errmsg(connection));
}

static bool create(sqlite3 *connection, char *sql, Text rest, const char **place, Error *error)
{
    const Text statement = rest;
    SqlToken token = sql_token_next(&rest);
    const char *start = token.text.at;
    const bool replaces =
        sql_token_is(token, "or") && sql_token_is(sql_token_next(&rest), "replace");
    if (replaces)
        token = sql_token_next(&rest);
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
    if (!sql_token_is_any(kind, "table view"))
        return fail(error, "CREATE PERFETTO %.*s is not supported: only TABLE, VIEW and INDEX are",
                    TEXT_ARG(kind.text));
    const SqlToken name = sql_token_next(&rest);
    if (replaces && !drop(connection, kind, name, error))
        return false;
    blank(sql, start, kind.text.at);
    blank_column_list(sql, rest);
    return true;
}

bool sql_dialect_translate(sqlite3 *connection, char *sql, const char **place, Error *error)
{
    Text rest = text_of(sql);
    const SqlToken first = sql_token_next(&rest);
    if (sql_token_is(first, "create"))
        return create(connection, sql, rest, place, error);
    if (sql_token_is(first, "include") && sql_token_is(sql_token_next(&rest), "perfetto"))
        return include_module(sql, rest, place, error);
    return true;
}

#include "sql/front/advice.h"

#include "base/spelling.h"
#include "sql/engine/schema.h"
#include "sql/front/listing.h"

enum { MAX_WORDS = 2000 }; /* of a statement, that are tried as tables */

typedef struct {
    Spelling spelling;
    Arena names;
} Search;

/* The very name is no help: it exists, but not there. */
static void offer(Search *search, Text name)
{
    if (!sql_is_same_name(name, search->spelling.word))
        spelling_offer(&search->spelling, arena_text(&search->names, name));
}

static void offer_results(Search *search, sqlite3 *connection, const char *sql, Text argument)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(connection, sql, -1, &query, NULL);
    if (query && argument.size)
        sqlite3_bind_text(query, 1, argument.at, (int)argument.size, NULL);
    while (query && sqlite3_step(query) == SQLITE_ROW)
        offer(search, text_of((const char *)sqlite3_column_text(query, 0)));
    sqlite3_finalize(query);
}

/* Those of the tables that the statement names, and its aliases. */
static void offer_columns(Search *search, sqlite3 *connection, Text rest)
{
    SqlToken last = { 0 }, token;
    for (size_t i = 0; i < MAX_WORDS && (token = sql_token_next(&rest)).kind; i++, last = token)
        if (token.kind == TOKEN_WORD && sql_token_is(last, "as"))
            offer(search, token.text);
        else if (token.kind == TOKEN_WORD && sql_token_is_any(last, "from join , ("))
            offer_results(search, connection, "SELECT name FROM pragma_table_info(?)", token.text);
}

/* `kind` is "table", "function" or "macro". */
static void offer_defined(Search *search, const SqlFront *front, const SqlListing *listing,
                          Text kind)
{
    sqlite3 *connection = sql_database_connection(front->database);
    const SqlNames names = text_is(kind, "macro")      ? NAMES_MACROS
                           : text_is(kind, "function") ? NAMES_FUNCTIONS
                                                       : NAMES_TABLES;
    for (size_t i = 0; names == NAMES_TABLES && sql_schema_at(i); i++)
        offer(search, text_of(sql_schema_at(i)->name));
    if (names != NAMES_MACROS)
        offer_results(search, connection,
                      names == NAMES_TABLES
                          ? "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
                          : "SELECT name FROM pragma_function_list",
                      TEXT(""));
    for (size_t i = 0; i < front->catalog.definitions.count; i++) {
        const SqlDefinition *known = front->catalog.definitions.at[i];
        if (sql_names_of(known->statement.kind) == names && known->state != DEFINITION_FORGOTTEN)
            offer(search, known->statement.name);
    }
    for (size_t i = 0; i < listing->items.count; i++) {
        const SqlListedItem *item = &listing->items.at[i];
        const bool is_table = item->is_table && !text_is(item->kind, "macro");
        if (item->is_public && (names == NAMES_TABLES ? is_table : text_equal(item->kind, kind)))
            offer(search, item->name);
    }
}

void sql_advise(const SqlFront *front, Text statement, Error *error)
{
    const Text message = text_of(error->message);
    if (!text_starts(message, "no such "))
        return;
    Text name = text_from(message, strlen("no such "));
    const Text kind = text_split(&name, ':');
    if (!text_is_among(kind, "column table function macro"))
        return;
    name = text_trim(text_from(name, text_find_last(name, '.') + 1));
    SqlListing listing = { 0 };
    Search search = { .spelling.word = name };
    if (text_is(kind, "column")) {
        offer_columns(&search, sql_database_connection(front->database), statement);
    } else {
        sql_listing_add_modules(&listing, &front->folders);
        offer_defined(&search, front, &listing, kind);
    }
    const SqlListedItem *item = sql_listing_find(&listing, name);
    if (item && !sql_catalog_find(&front->catalog, NAMES_MODULES, item->module))
        fail(error, "%s; it needs INCLUDE PERFETTO MODULE %.*s", error->message,
             TEXT_ARG(item->module));
    else if (item && *item->opening)
        fail(error, "%s; it is a %.*s, used as %.*s%s%.*s)", error->message, TEXT_ARG(item->kind),
             TEXT_ARG(item->name), item->opening, TEXT_ARG(item->parameters));
    else if (search.spelling.nearest && name.size > 1)
        fail(error, "%s; did you mean %s?", error->message, search.spelling.nearest);
    arena_free(&search.names);
    sql_listing_free(&listing);
}

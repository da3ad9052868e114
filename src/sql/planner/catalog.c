#include "sql/planner/catalog.h"

#include "sql/engine/module.h"
#include "sql/parse/token.h"

enum { MAX_WORK = 2 << 20, WORK_A_TEXT = 2000 };

void catalog_free(Catalog *catalog)
{
    sqlite3_finalize(catalog->lookup);
    column_free(&catalog->functions);
}

bool catalog_affords(Catalog *catalog, Text text)
{
    catalog->work += WORK_A_TEXT + text.size;
    return catalog->work <= MAX_WORK;
}

static sqlite3_stmt *prepare(const Catalog *catalog, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(sql_database_connection(catalog->database), sql, -1, &statement, NULL);
    return statement;
}

static Text kept_text(const Catalog *catalog, sqlite3_stmt *statement, int column)
{
    return arena_keep(catalog->arena, sql_text_in(sqlite3_column_value(statement, column)));
}

static Referent find_in_with(const With *with, Text name)
{
    for (; with; with = with->outer)
        for (const SqlNamedQuery *query = with->select->tables; query; query = query->next)
            if (sql_same_name(query->name, name))
                return (Referent){ .query = query, .with = with };
    return (Referent){ 0 };
}

/* A view does not see the WITH around its name, but its text would. */
static bool may_capture(const With *with, Text sql)
{
    for (SqlToken token; with && (token = sql_token_next(&sql)).kind;) {
        const Text unquoted = text_head(text_from(token.text, 1), token.text.size - 2);
        if (find_in_with(with, token.kind == TOKEN_QUOTED ? unquoted : token.text).query)
            return true;
    }
    return false;
}

static Referent read_view(Catalog *catalog, const With *with, Text sql)
{
    const SqlNamedQuery *view =
        catalog_affords(catalog, sql) ? sql_parse_view(sql, catalog->arena) : NULL;
    const bool is_usable = view && !may_capture(with, view->select->text);
    return is_usable ? (Referent){ .query = view, .is_view = true } : (Referent){ 0 };
}

/* Its first row has the text of the view of that name, or NULL for whatever else hides a table of
 * the trace. Temporary tables can hide what a view names, and attached databases anything. */
#define LOOKUP                                                                               \
    "SELECT NULL FROM pragma_database_list WHERE seq > 1 "                                   \
    "UNION ALL SELECT iif(type = 'view', sql, NULL) FROM sqlite_temp_schema "                \
    "WHERE name = ?1 COLLATE NOCASE AND type IN ('table', 'view') "                          \
    "UNION ALL SELECT iif(type = 'view' AND NOT EXISTS (SELECT 1 FROM sqlite_temp_schema t " \
    "WHERE instr(lower(m.sql), lower(t.name))), sql, NULL) FROM main.sqlite_schema m "       \
    "WHERE name = ?1 COLLATE NOCASE AND type IN ('table', 'view')"

Referent catalog_find_table(Catalog *catalog, const With *with, Text name)
{
    Referent referent = find_in_with(with, name);
    if (referent.query || !name.size || catalog->work > MAX_WORK)
        return referent;
    if (!catalog->lookup && !(catalog->lookup = prepare(catalog, LOOKUP)))
        return referent;
    sqlite3_bind_text64(catalog->lookup, 1, name.at, name.size, SQLITE_STATIC, SQLITE_UTF8);
    const int status = sqlite3_step(catalog->lookup);
    const SqlSchema *schema = status == SQLITE_DONE ? sql_schema_find(name) : NULL;
    if (status == SQLITE_ROW)
        referent = read_view(catalog, with, kept_text(catalog, catalog->lookup, 0));
    else if (schema)
        referent.table = sql_database_table(catalog->database, schema);
    sqlite3_reset(catalog->lookup);
    return referent;
}

static void list_functions(Catalog *catalog)
{
    enum { NAME, BUILT_IN, TYPE, ENCODING, ARGUMENTS, FLAGS };
    sqlite3_stmt *list = prepare(catalog, "PRAGMA function_list");
    while (sqlite3_step(list) == SQLITE_ROW) {
        const KnownFunction function = {
            kept_text(catalog, list, NAME),
            sqlite3_column_int(list, ARGUMENTS),
            sqlite3_column_int(list, BUILT_IN),
            text_is(sql_text_in(sqlite3_column_value(list, TYPE)), "s"),
            sqlite3_column_int(list, FLAGS) & SQLITE_DETERMINISTIC,
        };
        column_push(&catalog->functions, function);
    }
    sqlite3_finalize(list);
}

static int precedence(const KnownFunction *function)
{
    return 2 * !function->is_built_in + (function->arguments >= 0);
}

const KnownFunction *catalog_find_function(Catalog *catalog, const SqlExpr *call)
{
    if (!catalog->functions.count)
        list_functions(catalog);
    const KnownFunction *best = NULL;
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const KnownFunction *function = &catalog->functions.at[i];
        if (sql_same_name(function->name, call->name) &&
            (function->arguments < 0 || (size_t)function->arguments == call->call.arguments) &&
            (!best || precedence(function) > precedence(best)))
            best = function;
    }
    return best;
}

/* A name in double quotes that means nothing here would pass for a string. */
static bool has_double_quotes(Text sql)
{
    for (SqlToken token; (token = sql_token_next(&sql)).kind;)
        if (token.text.at[0] == '"')
            return true;
    return false;
}

Text catalog_detach(Catalog *catalog, const With *with, const char *select, Text sql)
{
    char *outer = alloc_printf("(%s (%.*s))", select, TEXT_ARG(sql));
    for (; with; with = with->outer) {
        if (!with->select->tables)
            continue;
        char *inner = outer;
        outer = alloc_printf("(%.*s %s %s)", TEXT_ARG(with->select->with), select, inner);
        free(inner);
    }
    const Text detached = catalog_affords(catalog, text_of(outer))
                              ? arena_keep(catalog->arena, text_of(outer))
                              : TEXT("");
    free(outer);
    return detached;
}

bool catalog_stands_alone(const Catalog *catalog, Text subquery)
{
    char *sql = alloc_printf("SELECT %.*s", TEXT_ARG(subquery));
    sqlite3_stmt *trial = has_double_quotes(subquery) ? NULL : prepare(catalog, sql);
    const bool stands_alone = trial && !sqlite3_bind_parameter_count(trial);
    sqlite3_finalize(trial);
    free(sql);
    return stands_alone;
}

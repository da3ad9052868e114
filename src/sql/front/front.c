#include "sql/front/front.h"

#include "base/alloc.h"
#include "sql/front/advice.h"
#include "sql/front/create.h"
#include "sql/front/library.h"
#include "sql/front/macro.h"
#include "sql/front/master.h"

enum { MAX_DEPTH = 100 };

static bool begin(SqlFront *front, SqlQuote quote, SqlQuery *query, SqlFault *fault);

/* To the end, without showing rows. */
static bool run(SqlFront *front, SqlQuote quote, SqlFault *fault)
{
    if (front->depth == MAX_DEPTH)
        return fail_at(fault, sql_quote_place(quote, quote.text.at),
                       "modules and their definitions are nested more than %d deep", MAX_DEPTH);
    front->depth++;
    SqlQuery query = { 0 };
    SqlStep step = begin(front, quote, &query, fault) ? STEP_ROW : STEP_FAILED;
    while (step == STEP_ROW)
        step = sql_query_step(&query, fault);
    sql_query_free(&query);
    front->depth--;
    return step == STEP_DONE;
}

static bool is_of_prelude(const SqlDefinition *definition)
{
    return text_is(definition->module, SQL_PRELUDE);
}

static bool is_stored(const SqlStatement *statement)
{
    return sql_names_of(statement->kind) == NAMES_TABLES &&
           statement->kind != STATEMENT_TABLE_FUNCTION;
}

static SqlQuote quote_of(const SqlDefinition *definition, const char *place)
{
    return (SqlQuote){ definition->text, definition->is_users ? NULL : place };
}

static bool make_indexes(SqlFront *front, Text table, const char *place, SqlFault *fault)
{
    for (size_t i = 0; i < front->catalog.definitions.count; i++) {
        const SqlDefinition *index = front->catalog.definitions.at[i];
        if (index->statement.kind == STATEMENT_INDEX && index->state != DEFINITION_FORGOTTEN &&
            sql_is_same_name(index->statement.indexed, table) &&
            !run(front, quote_of(index, place), fault))
            return false;
    }
    return true;
}

/* `place` is the user's word that asks for it. */
static bool make(SqlFront *front, SqlDefinition *definition, const char *place, SqlFault *fault)
{
    const SqlStatement *statement = &definition->statement;
    if (sql_names_of(statement->kind) == NAMES_TABLES &&
        sql_create_has_made(front->database, statement->name))
        return true;
    const SqlDefinition *outer = front->making;
    front->making = definition;
    definition->state = DEFINITION_RUNNING;
    const bool is_made =
        run(front, quote_of(definition, place), fault) &&
        (!is_stored(statement) || make_indexes(front, statement->name, place, fault));
    front->making = outer;
    /* What a transaction makes may yet be rolled back. */
    const bool lasts =
        !is_stored(statement) || sqlite3_get_autocommit(sql_database_connection(front->database));
    definition->state = is_made && lasts ? DEFINITION_MADE : DEFINITION_WAITING;
    if (!is_made && !definition->is_users && !front->depth)
        fail(&fault->error, "in %.*s: %s", TEXT_ARG(statement->name), fault->error.message);
    return is_made;
}

/* Whether the statement creates something in place of the definition. */
static bool displaces(const SqlStatement *statement, const SqlDefinition *definition)
{
    return sql_names_of(statement->kind) == sql_names_of(definition->statement.kind) &&
           sql_is_same_name(statement->name, definition->statement.name) &&
           (statement->replaces || !is_stored(statement));
}

/* A definition can need only earlier ones. A later one's name in it is that of a column, say. */
static bool is_due(const SqlFront *front, const SqlDefinition *named)
{
    return named->state == DEFINITION_WAITING &&
           (!front->making || named->rank < front->making->rank);
}

/* A name in a string counts too, as in pragma_table_info('name'). */
static bool make_what_it_names(SqlFront *front, const SqlExpansion *sql,
                               const SqlStatement *statement, SqlFault *fault)
{
    Text rest = sql_expansion_text(sql);
    for (SqlToken token; (token = sql_token_next(&rest)).kind;) {
        if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED)
            continue;
        for (SqlNames names = NAMES_TABLES; names <= NAMES_FUNCTIONS; names++) {
            SqlDefinition *named = sql_catalog_find(&front->catalog, names, sql_unquoted(token));
            if (!named || !is_due(front, named) || displaces(statement, named) ||
                (names == NAMES_FUNCTIONS && !sql_token_is(sql_token_peek(rest), "(")))
                continue;
            if (!make(front, named, sql_expansion_place(sql, token.text.at), fault))
                return false;
        }
    }
    return true;
}

static bool check_name_is_free(SqlFront *front, const SqlDefinition *fresh, const char *place,
                               SqlFault *fault)
{
    const SqlStatement *statement = &fresh->statement;
    const SqlDefinition *old =
        sql_catalog_find(&front->catalog, sql_names_of(statement->kind), statement->name);
    /* The second is a module that failed, and is included again. */
    if (statement->replaces || statement->kind == STATEMENT_INDEX || (old && is_of_prelude(old)) ||
        (old && fresh->module.size && text_equal(old->module, fresh->module)))
        return true;
    if (old && old->module.size)
        return fail_at(fault, place, "%.*s is already defined by the module %.*s",
                       TEXT_ARG(statement->name), TEXT_ARG(old->module));
    if (!old && !(is_stored(statement) && sql_create_has_made(front->database, statement->name)))
        return true;
    return fresh->module.size
               ? fail_at(fault, place, "the module %.*s defines %.*s, which already exists",
                         TEXT_ARG(fresh->module), TEXT_ARG(statement->name))
               : fail_at(fault, place, "macro %.*s already exists: use CREATE OR REPLACE",
                         TEXT_ARG(statement->name));
}

static bool define(SqlFront *front, SqlQuote quote, const SqlStatement *statement, Text module,
                   SqlFault *fault)
{
    const SqlDefinition definition = { quote.text, *statement, module, .is_users = !quote.blame };
    if (!check_name_is_free(front, &definition, sql_quote_place(quote, statement->name.at), fault))
        return false;
    sql_catalog_add(&front->catalog, definition);
    return true;
}

static bool parse(SqlQuote quote, SqlStatement *statement, SqlFault *fault)
{
    if (sql_statement_parse(quote.text, statement, fault))
        return true;
    fault->place = sql_quote_place(quote, fault->place);
    return false;
}

/* Whether it can wait until it is named. A replacement cannot, if the old one has been made. */
static bool can_wait(SqlFront *front, const SqlStatement *statement)
{
    if (statement->kind == STATEMENT_INDEX) {
        const SqlDefinition *table =
            sql_catalog_find(&front->catalog, NAMES_TABLES, statement->indexed);
        return table && table->state == DEFINITION_WAITING;
    }
    return statement->kind > STATEMENT_INCLUDE &&
           !(is_stored(statement) && statement->replaces &&
             sql_create_has_made(front->database, statement->name));
}

/* A statement such as DROP or DELETE may change what a module's earlier tables are made from. */
static bool make_earlier_tables(SqlFront *front, Text module, const char *place, SqlFault *fault)
{
    for (size_t i = 0; i < front->catalog.definitions.count; i++) {
        SqlDefinition *table = front->catalog.definitions.at[i];
        if (table->state == DEFINITION_WAITING && text_equal(table->module, module) &&
            is_stored(&table->statement) && !make(front, table, place, fault))
            return false;
    }
    return true;
}

static bool read_statement(SqlFront *front, SqlQuote quote, Text module, SqlFault *fault)
{
    SqlStatement statement;
    const bool is_parsed = parse(quote, &statement, fault);
    if (is_parsed && can_wait(front, &statement))
        return define(front, quote, &statement, module, fault);
    const bool may_change =
        is_parsed &&
        (statement.replaces || (statement.kind == STATEMENT_PLAIN && !statement.name.size));
    const bool is_new = is_parsed && !quote.blame && statement.kind == STATEMENT_PLAIN &&
                        statement.name.size &&
                        !sql_create_has_made(front->database, statement.name);
    if ((may_change &&
         !make_earlier_tables(front, module, sql_quote_place(quote, quote.text.at), fault)) ||
        !run(front, quote, fault))
        return false;
    /* It has to go if the module is read anew. */
    if (is_new)
        sql_catalog_add(&front->catalog,
                        (SqlDefinition){ quote.text, statement, module, .is_users = true,
                                         .state = DEFINITION_MADE });
    return true;
}

static bool read_module(SqlFront *front, SqlQuote rest, Text name, SqlFault *fault)
{
    while (sql_list_has_more(rest.text))
        if (!read_statement(front, (SqlQuote){ sql_statement_take(&rest.text), rest.blame }, name,
                            fault))
            return false;
    return true;
}

static bool include_one(SqlFront *front, Text name, const char *place, SqlFault *fault)
{
    SqlCatalog *catalog = &front->catalog;
    const SqlDefinition *known = sql_catalog_find(catalog, NAMES_MODULES, name);
    if (known && known->state != DEFINITION_WAITING)
        return true;
    SqlQuote text = { sql_library_built_in(name), place };
    char *path = text_is(name, SQL_PRELUDE) ? NULL : sql_library_path(&front->folders, name);
    uint64_t version = 0;
    if (path) {
        Buffer file = { 0 };
        const bool is_read = sql_library_read(path, &file, &fault->error);
        text = (SqlQuote){ sql_catalog_keep(catalog, buffer_text(&file), path), NULL };
        version = text_hash(buffer_text(&file));
        buffer_free(&file);
        free(path);
        fault->place = place;
        if (!is_read)
            return false;
    }
    name = arena_keep(&catalog->arena, name);
    SqlDefinition *module = sql_catalog_add(
        catalog, (SqlDefinition){ .statement = { .kind = STATEMENT_INCLUDE, .name = name },
                                  .is_users = !text.blame,
                                  .version = version,
                                  .state = DEFINITION_RUNNING });
    module->state = read_module(front, text, name, fault) ? DEFINITION_MADE : DEFINITION_WAITING;
    return module->state == DEFINITION_MADE;
}

static bool is_users_module(const SqlDefinition *definition)
{
    return definition->statement.kind == STATEMENT_INCLUDE && definition->is_users &&
           definition->state != DEFINITION_FORGOTTEN;
}

static bool was_edited(const SqlFront *front, const SqlDefinition *module)
{
    char *path = sql_library_path(&front->folders, module->statement.name);
    Buffer file = { 0 };
    Error ignored;
    const bool is_same = path && sql_library_read(path, &file, &ignored) &&
                         text_hash(buffer_text(&file)) == module->version;
    buffer_free(&file);
    free(path);
    return !is_same;
}

/* Gives the names of those that had been included, in their order. */
static void forget_users_modules(SqlFront *front, PathList *names)
{
    for (size_t i = 0; i < front->catalog.definitions.count; i++) {
        SqlDefinition *old = front->catalog.definitions.at[i];
        const bool is_made = old->state == DEFINITION_MADE;
        Error ignored;
        if (!is_users_module(old) && !(old->is_users && old->module.size))
            continue;
        if (is_made && is_users_module(old))
            column_push(names, alloc_printf("%.*s", TEXT_ARG(old->statement.name)));
        else if (is_made && is_stored(&old->statement))
            sql_create_drop(front->database, old->statement.name, &ignored);
        old->state = DEFINITION_FORGOTTEN;
    }
}

/* If one of the user's modules was edited, all are read anew, since any may build on it. One that
 * fails, and is not asked for, says so when it next is. */
static bool renew_users_modules(SqlFront *front, Text asked, const char *place, SqlFault *fault)
{
    bool is_stale = false;
    for (size_t i = 0; i < front->catalog.definitions.count && !is_stale; i++)
        is_stale = is_users_module(front->catalog.definitions.at[i]) &&
                   was_edited(front, front->catalog.definitions.at[i]);
    PathList names = { 0 };
    if (is_stale)
        forget_users_modules(front, &names);
    bool is_fine = true;
    for (size_t i = 0; i < names.count; i++) {
        const Text name = text_of(names.at[i]);
        SqlFault own;
        if (!include_one(front, name, place, &own) && is_fine && sql_module_matches(asked, name)) {
            *fault = own;
            is_fine = false;
        }
    }
    path_list_free(&names);
    return is_fine;
}

static bool include(SqlFront *front, Text pattern, const char *place, SqlFault *fault)
{
    if (!front->depth && !renew_users_modules(front, pattern, place, fault))
        return false;
    PathList names = { 0 };
    fault->place = place;
    bool is_fine = sql_library_match(&front->folders, pattern, &names, &fault->error);
    for (size_t i = 0; is_fine && i < names.count; i++)
        is_fine = include_one(front, text_of(names.at[i]), place, fault);
    path_list_free(&names);
    return is_fine;
}

static bool create(SqlFront *front, const SqlExpansion *sql, const SqlStatement *statement,
                   SqlFault *fault)
{
    if (!sql_create(front->database, sql, statement, fault))
        return false;
    SqlDefinition *old =
        sql_catalog_find(&front->catalog, sql_names_of(statement->kind), statement->name);
    if (old && old->state != DEFINITION_RUNNING)
        old->state = DEFINITION_REPLACED;
    return true;
}

static bool begin_expanded(SqlFront *front, SqlQuery *query, SqlFault *fault)
{
    sql_master_widen(&front->catalog, &query->sql);
    const SqlExpansion *sql = &query->sql;
    SqlStatement statement;
    if (!sql_statement_parse(sql_expansion_text(sql), &statement, fault)) {
        fault->place = sql_expansion_place(sql, fault->place);
        return false;
    }
    if (statement.kind == STATEMENT_NOTHING)
        return true;
    const char *place = sql_expansion_place(sql, statement.name.at);
    if (statement.kind == STATEMENT_INCLUDE)
        return include(front, statement.name, place, fault);
    if (statement.kind == STATEMENT_MACRO)
        return fail_at(fault, place, "a macro cannot define a macro");
    if (!make_what_it_names(front, sql, &statement, fault))
        return false;
    return statement.kind == STATEMENT_PLAIN ? sql_query_prepare(query, fault)
                                             : create(front, sql, &statement, fault);
}

static bool begin(SqlFront *front, SqlQuote quote, SqlQuery *query, SqlFault *fault)
{
    query->database = front->database;
    if (progress_cancelled(sql_database_progress(front->database)))
        return fail_at(fault, sql_quote_place(quote, quote.text.at), "interrupted");
    /* The body of a macro is expanded when it is called. */
    SqlStatement statement;
    const bool is_parsed = parse(quote, &statement, fault);
    if (statement.kind == STATEMENT_MACRO)
        return is_parsed && define(front, quote, &statement, TEXT(""), fault);
    return sql_macros_expand(&front->catalog, quote, sql_database_progress(front->database),
                             &query->sql, fault) &&
           begin_expanded(front, query, fault);
}

bool sql_front_begin(SqlFront *front, Text statement, SqlQuery *query, SqlFault *fault)
{
    sql_routines_rest(sql_database_routines(front->database));
    if (include_one(front, TEXT(SQL_PRELUDE), statement.at, fault) &&
        begin(front, (SqlQuote){ statement, NULL }, query, fault))
        return true;
    sql_advise(front, statement, &fault->error);
    return false;
}

void sql_front_free(SqlFront *front)
{
    sql_catalog_free(&front->catalog);
    path_list_free(&front->folders);
}

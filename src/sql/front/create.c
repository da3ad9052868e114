#include "sql/front/create.h"

#include "base/alloc.h"

typedef struct {
    SqlDatabase *database;
    const SqlExpansion *sql;
    const SqlStatement *statement;
    SqlFault *fault;
} Creation;

/* TABLE, VIEW or NULL. */
static const char *kind_of(SqlDatabase *database, Text name)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(sql_database_connection(database),
                       "SELECT type = 'view' FROM main.sqlite_master "
                       "WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')",
                       -1, &query, NULL);
    const char *kind = NULL;
    if (query && sqlite3_bind_text(query, 1, name.at, (int)name.size, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        kind = sqlite3_column_int(query, 0) ? "VIEW" : "TABLE";
    sqlite3_finalize(query);
    return kind;
}

bool sql_create_has_made(SqlDatabase *database, Text name)
{
    return kind_of(database, name);
}

static bool execute(SqlDatabase *database, const char *sql, Error *error)
{
    sqlite3 *connection = sql_database_connection(database);
    return (sql && sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK) ||
           fail(error, "%s", sql ? sqlite3_errmsg(connection) : "out of memory");
}

bool sql_create_drop(SqlDatabase *database, Text name, Error *error)
{
    const char *kind = kind_of(database, name);
    if (!kind)
        return true;
    char *sql = sqlite3_mprintf("DROP %s main.\"%.*w\"", kind, TEXT_ARG(name));
    const bool is_gone = execute(database, sql, error);
    sqlite3_free(sql);
    return is_gone;
}

static const char *users_place(const Creation *creation, Text part)
{
    return sql_expansion_place(creation->sql, part.at);
}

static SqlQuery query_of_body(const Creation *creation)
{
    SqlQuery query = { .database = creation->database };
    sql_expansion_copy(&query.sql, creation->sql, creation->statement->body);
    return query;
}

static bool is_about_missing(const SqlFault *fault, const char *what)
{
    const Text message = text_of(fault->error.message);
    return text_starts(message, "no such ") && text_starts(text_from(message, 8), what);
}

/* SQLite would tell only when the view is read. What it reads may still be created later. */
static bool check_view(const Creation *creation)
{
    SqlQuery body = query_of_body(creation);
    const bool is_fine = sql_query_check(&body, creation->fault) ||
                         is_about_missing(creation->fault, "table") ||
                         is_about_missing(creation->fault, "function");
    sql_query_free(&body);
    return is_fine;
}

/* SQLite takes no types for the columns of a view, and no columns for a table from a query. */
static bool create_table(const Creation *creation)
{
    const SqlStatement *statement = creation->statement;
    const bool is_view = statement->kind == STATEMENT_VIEW;
    if (is_view && !check_view(creation))
        return false;
    const char *place = users_place(creation, statement->target);
    SqlQuery query = { .database = creation->database };
    sql_expansion_add(&query.sql,
                      (SqlQuote){ is_view ? TEXT("CREATE VIEW ") : TEXT("CREATE TABLE "), place });
    sql_expansion_copy(&query.sql, creation->sql, statement->target);
    sql_expansion_add(&query.sql, (SqlQuote){ TEXT(" AS "), place });
    sql_expansion_copy(&query.sql, creation->sql, statement->body);
    const bool is_made = sql_query_prepare(&query, creation->fault) &&
                         sql_query_step(&query, creation->fault) == STEP_DONE;
    sql_query_free(&query);
    return is_made;
}

static bool create_relation(const Creation *creation)
{
    const SqlStatement *statement = creation->statement;
    if (statement->kind != STATEMENT_SPAN_JOIN)
        return create_table(creation);
    creation->fault->place = users_place(creation, statement->body);
    return sql_span_join(sql_database_connection(creation->database), statement->target,
                         statement->sides, &creation->fault->error);
}

static bool replace_relation(const Creation *creation)
{
    Error *error = &creation->fault->error, ignored;
    creation->fault->place = users_place(creation, creation->statement->target);
    if (!execute(creation->database, "SAVEPOINT _replace", error))
        return false;
    const bool is_made = sql_create_drop(creation->database, creation->statement->name, error) &&
                         create_relation(creation);
    /* This fails only where SQLite has rolled back already. */
    execute(creation->database,
            is_made ? "RELEASE _replace" : "ROLLBACK TO _replace; RELEASE _replace", &ignored);
    return is_made;
}

/* Tables of the trace index themselves. The index is a partial one, so that SQLite never takes it
 * for a scan, whose rows would come in another order. */
static bool renew_index(const Creation *creation)
{
    const SqlStatement *statement = creation->statement;
    const char *kind = kind_of(creation->database, statement->indexed);
    if (!text_is(text_of(kind), "TABLE"))
        return true;
    char *name = sqlite3_mprintf("\"_index of %.*w: %.*w\"", TEXT_ARG(statement->indexed),
                                 TEXT_ARG(statement->name));
    const Text columns = statement->columns;
    const Text first = sql_token_peek(columns).text;
    char *sql =
        first.size
            ? sqlite3_mprintf(
                  "DROP INDEX IF EXISTS %s; CREATE INDEX %s ON \"%.*w\"(%.*s) WHERE %.*s NOT NULL",
                  name, name, TEXT_ARG(statement->indexed), TEXT_ARG(columns), TEXT_ARG(first))
            : sqlite3_mprintf("DROP INDEX IF EXISTS %s", name);
    creation->fault->place = users_place(creation, first.size ? first : statement->name);
    const bool is_done = execute(creation->database, sql, &creation->fault->error);
    sqlite3_free(sql);
    sqlite3_free(name);
    return is_done;
}

static void list_names(Text list, PathList *names)
{
    while (sql_list_has_more(list)) {
        const Text name = sql_list_take_name(&list);
        column_push(names, alloc_printf("%.*s", TEXT_ARG(name)));
    }
}

static bool check_parameters(const SqlQuery *body, const SqlSignature *signature, SqlFault *fault)
{
    for (int i = sqlite3_bind_parameter_count(body->written); i > 0; i--) {
        const char *name = sqlite3_bind_parameter_name(body->written, i);
        if (sql_signature_find(signature, name) < signature->parameters.count)
            continue;
        const Text sql = sql_expansion_text(&body->sql), used = text_of(name ? name : "?");
        Text rest = sql;
        SqlToken token;
        do
            token = sql_token_next(&rest);
        while (token.kind && !text_equal(token.text, used));
        return fail_at(fault, sql_expansion_place(&body->sql, token.kind ? token.text.at : sql.at),
                       "no such parameter: %.*s", TEXT_ARG(used));
    }
    return true;
}

static bool check_body(SqlQuery *body, const SqlSignature *signature, SqlFault *fault)
{
    if (!sql_query_check(body, fault))
        return false;
    const size_t given = (size_t)sqlite3_column_count(body->written);
    const size_t wanted = signature->columns.count;
    const bool is_select = given && sqlite3_stmt_readonly(body->written);
    if (!wanted && (!is_select || given != 1))
        return fail_at(fault, signature->place,
                       "the body of a function must be a SELECT of one column");
    if (wanted && (!is_select || given != wanted))
        return fail_at(fault, signature->place,
                       "RETURNS TABLE lists %zu column%s, but the body selects %zu", wanted,
                       wanted == 1 ? "" : "s", is_select ? given : 0);
    return check_parameters(body, signature, fault);
}

/* Takes the signature. A body that calls its own function can be checked only once that is there.
 */
static bool define_function(const Creation *creation, SqlQuery *body, SqlSignature signature)
{
    SqlFault *fault = creation->fault;
    const bool is_checked = check_body(body, &signature, fault);
    const Text message = is_checked ? TEXT("") : text_of(fault->error.message);
    const bool calls_itself = text_starts(message, "no such ") &&
                              sql_is_same_name(text_from(message, text_find_last(message, ' ') + 1),
                                               text_of(signature.name));
    if (!is_checked && !calls_itself) {
        sql_signature_free(&signature);
        return false;
    }
    SqlRoutines *routines = sql_database_routines(creation->database);
    fault->place = users_place(creation, creation->statement->target);
    if (!sql_routine_define(routines, signature, &fault->error))
        return false;
    if (is_checked || check_body(body, &signature, fault))
        return true;
    sql_routine_retract(routines);
    return false;
}

static bool create_function(const Creation *creation)
{
    const SqlStatement *statement = creation->statement;
    SqlFault *fault = creation->fault;
    if (statement->kind == STATEMENT_TABLE_FUNCTION && !sql_list_has_more(statement->columns))
        return fail_at(fault, users_place(creation, statement->columns), "expected a column");
    if (statement->kind == STATEMENT_TABLE_FUNCTION &&
        sql_create_has_made(creation->database, statement->name))
        return fail_at(fault, users_place(creation, statement->target), "table %.*s already exists",
                       TEXT_ARG(statement->name));
    SqlQuery body = query_of_body(creation);
    SqlSignature signature = { .name = alloc_printf("%.*s", TEXT_ARG(statement->name)),
                               .body = alloc_string(buffer_string(&body.sql.text)),
                               .place = users_place(creation, statement->body) };
    list_names(statement->parameters, &signature.parameters);
    list_names(statement->columns, &signature.columns);

    const bool is_made = define_function(creation, &body, signature);
    sql_query_free(&body);
    return is_made;
}

bool sql_create(SqlDatabase *database, const SqlExpansion *sql, const SqlStatement *statement,
                SqlFault *fault)
{
    const Creation creation = { database, sql, statement, fault };
    if (statement->kind == STATEMENT_INDEX)
        return renew_index(&creation);
    if (statement->kind == STATEMENT_FUNCTION || statement->kind == STATEMENT_TABLE_FUNCTION)
        return create_function(&creation);
    return statement->replaces ? replace_relation(&creation) : create_relation(&creation);
}

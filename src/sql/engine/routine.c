/* Each call binds its arguments to one prepared statement. */
#include "sql/engine/routine.h"

#include "base/alloc.h"
#include "sql/parse/token.h"

/* Each call that is running takes room on the stack. */
enum { MAX_DEPTH = 200 };

typedef struct SqlRoutine {
    SqlRoutines *owner;
    char *name;
    sqlite3_stmt *body;
    int *positions; /* by argument: its parameter in `body`, or 0 if that does not use it */
    bool is_running;
} Routine;

static void call(sqlite3_context *context, int count, sqlite3_value **values)
{
    Routine *routine = sqlite3_user_data(context);
    if (routine->is_running) {
        sqlite3_result_error(context, "a PERFETTO FUNCTION cannot call itself", -1);
        return;
    }
    if (routine->owner->depth == MAX_DEPTH) {
        sqlite3_result_error(context, "calls of PERFETTO FUNCTIONs are nested too deeply", -1);
        return;
    }
    for (int i = 0; i < count; i++)
        if (routine->positions[i])
            sqlite3_bind_value(routine->body, routine->positions[i], values[i]);
    routine->is_running = true;
    routine->owner->depth++;
    const int status = sqlite3_step(routine->body);
    routine->owner->depth--;
    routine->is_running = false;
    if (status == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(routine->body, 0));
    } else if (status != SQLITE_DONE) {
        sqlite3_result_error(context, sqlite3_errmsg(sqlite3_db_handle(routine->body)), -1);
        sqlite3_result_error_code(context, status);
    }
    sqlite3_reset(routine->body);
}

static void free_routine(Routine *routine)
{
    sqlite3_finalize(routine->body);
    free(routine->name);
    free(routine->positions);
    free(routine);
}

static bool place_parameters(Routine *routine, const Text *parameters, size_t count, Error *error)
{
    for (int position = sqlite3_bind_parameter_count(routine->body); position > 0; position--) {
        const Text used = text_of(sqlite3_bind_parameter_name(routine->body, position));
        size_t i = 0;
        while (i < count &&
               !(text_starts(used, "$") && text_equal(text_from(used, 1), parameters[i])))
            i++;
        if (i == count)
            return fail(error, "no such parameter: %.*s", TEXT_ARG(used));
        routine->positions[i] = position;
    }
    return true;
}

static bool install(Routine *routine, const Text *parameters, size_t count, Error *error)
{
    if (sqlite3_column_count(routine->body) != 1)
        return fail(error, "the body of a function must be a SELECT of one column");
    if (!place_parameters(routine, parameters, count, error))
        return false;
    return sqlite3_create_function(sqlite3_db_handle(routine->body), routine->name, (int)count,
                                   SQLITE_UTF8, routine, call, NULL, NULL) == SQLITE_OK ||
           fail(error, "%s has too long a name or too many parameters", routine->name);
}

bool sql_routine_define(SqlRoutines *routines, sqlite3 *connection, Text name,
                        const Text *parameters, size_t count, Text body, Error *error)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(connection, body.at, (int)body.size, &statement, NULL) != SQLITE_OK)
        return fail(error, "%s", sqlite3_errmsg(connection));
    Routine *routine = ALLOC(Routine, 1);
    *routine = (Routine){ routines, alloc_printf("%.*s", TEXT_ARG(name)), statement,
                          .positions = ALLOC(int, count + 1) };
    if (!install(routine, parameters, count, error)) {
        free_routine(routine);
        return false;
    }
    column_push(&routines->all, routine);
    return true;
}

bool sql_routines_define_any(const SqlRoutines *routines, const char *names)
{
    for (size_t i = 0; i < routines->all.count; i++)
        if (sql_token_is_any((SqlToken){ TOKEN_WORD, text_of(routines->all.at[i]->name) }, names))
            return true;
    return false;
}

void sql_routines_free(SqlRoutines *routines)
{
    for (size_t i = 0; i < routines->all.count; i++)
        free_routine(routines->all.at[i]);
    column_free(&routines->all);
}

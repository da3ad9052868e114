/* Each call binds its arguments to one prepared statement. */
#include "sql/routine.h"

#include "base/alloc.h"

typedef struct {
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
    for (int i = 0; i < count; i++)
        if (routine->positions[i])
            sqlite3_bind_value(routine->body, routine->positions[i], values[i]);
    routine->is_running = true;
    const int status = sqlite3_step(routine->body);
    routine->is_running = false;
    if (status == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(routine->body, 0));
    } else if (status != SQLITE_DONE) {
        sqlite3_result_error(context, sqlite3_errmsg(sqlite3_db_handle(routine->body)), -1);
        sqlite3_result_error_code(context, status);
    }
    sqlite3_reset(routine->body);
}

static void free_routine(void *routine)
{
    free(((Routine *)routine)->positions);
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

bool sql_routine_define(sqlite3 *connection, Text name, const Text *parameters, size_t count,
                        Text body, Error *error)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(connection, body.at, (int)body.size, &statement, NULL) != SQLITE_OK)
        return fail(error, "%s", sqlite3_errmsg(connection));
    Routine *routine = ALLOC(Routine, 1);
    *routine = (Routine){ .body = statement, .positions = ALLOC(int, count + 1) };
    if (sqlite3_column_count(statement) != 1 ||
        !place_parameters(routine, parameters, count, error)) {
        if (sqlite3_column_count(statement) != 1)
            fail(error, "the body of a function must be a SELECT of one column");
        sqlite3_finalize(statement);
        free_routine(routine);
        return false;
    }
    char *string = alloc_printf("%.*s", TEXT_ARG(name));
    const int status = sqlite3_create_function_v2(connection, string, (int)count, SQLITE_UTF8,
                                                  routine, call, NULL, NULL, free_routine);
    free(string);
    return status == SQLITE_OK ||
           fail(error, "%.*s has too long a name or too many parameters", TEXT_ARG(name));
}

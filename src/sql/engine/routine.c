/* Each call that is running has a prepared body to itself, so calls may nest. One that returns a
 * table is a virtual table, whose hidden columns are the parameters. */
#include "sql/engine/routine.h"

#include <strings.h>

#include "base/alloc.h"
#include "sql/parse/token.h"

/* Each call that is running takes room on the stack. */
enum { MAX_DEPTH = 200 };

typedef struct {
    sqlite3_stmt *statement;
    IdColumn arguments; /* by parameter of the statement, from 0 */
} Body;

struct SqlRoutine {
    SqlRoutines *owner;
    SqlSignature signature;
    COLUMN(Body) idle;
    bool is_used;
};

size_t sql_signature_find(const SqlSignature *signature, const char *used)
{
    size_t i = 0;
    while (i < signature->parameters.count &&
           !(used && used[0] == '$' && strcasecmp(used + 1, signature->parameters.at[i]) == 0))
        i++;
    return i;
}

void sql_signature_free(SqlSignature *signature)
{
    free(signature->name);
    free(signature->body);
    path_list_free(&signature->parameters);
    path_list_free(&signature->columns);
}

static int prepare_body(const SqlRoutine *routine, Body *body)
{
    SqlRoutines *owner = routine->owner;
    const int status =
        sqlite3_prepare_v2(owner->connection, routine->signature.body, -1, &body->statement, NULL);
    if (status != SQLITE_OK)
        return status;
    sqlite3_stmt *planned = owner->plan(owner->context, body->statement);
    if (planned) {
        sqlite3_finalize(body->statement);
        body->statement = planned;
    }
    for (int i = 1; i <= sqlite3_bind_parameter_count(body->statement); i++)
        column_push(&body->arguments,
                    (uint32_t)sql_signature_find(&routine->signature,
                                                 sqlite3_bind_parameter_name(body->statement, i)));
    return SQLITE_OK;
}

/* `body` is zeroed, or has served an earlier call. */
static int begin_call(SqlRoutine *routine, Body *body, sqlite3_value **values)
{
    int status = SQLITE_OK;
    if (body->statement)
        sqlite3_reset(body->statement);
    else if (routine->idle.count)
        *body = routine->idle.at[--routine->idle.count];
    else
        status = prepare_body(routine, body);
    for (size_t i = 0; status == SQLITE_OK && i < body->arguments.count; i++)
        if (body->arguments.at[i] < routine->signature.parameters.count)
            status = sqlite3_bind_value(body->statement, (int)i + 1, values[body->arguments.at[i]]);
    return status;
}

static void end_call(SqlRoutine *routine, Body body)
{
    if (!body.statement)
        return;
    sqlite3_reset(body.statement);
    column_push(&routine->idle, body);
    if (!routine->is_used)
        column_push(&routine->owner->used, routine);
    routine->is_used = true;
}

static int step(SqlRoutine *routine, const Body *body)
{
    if (routine->owner->depth == MAX_DEPTH)
        return SQLITE_MISUSE;
    routine->owner->depth++;
    const int status = sqlite3_step(body->statement);
    routine->owner->depth--;
    return status;
}

static const char *explain(const SqlRoutine *routine, int status)
{
    SqlRoutines *owner = routine->owner;
    if (!owner->failed_at)
        owner->failed_at = routine->signature.place;
    return status == SQLITE_MISUSE && owner->depth == MAX_DEPTH
               ? "calls of PERFETTO FUNCTIONs are nested too deeply"
               : sqlite3_errmsg(owner->connection);
}

static void call(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    SqlRoutine *routine = sqlite3_user_data(context);
    Body body = { 0 };
    int status = begin_call(routine, &body, values);
    if (status == SQLITE_OK)
        status = step(routine, &body);
    if (status == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(body.statement, 0));
    } else if (status != SQLITE_DONE) {
        sqlite3_result_error(context, explain(routine, status), -1);
        sqlite3_result_error_code(context, status);
    }
    end_call(routine, body);
}

typedef struct {
    sqlite3_vtab base;
    SqlRoutine *routine;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    SqlRoutine *routine;
    Body body;
    sqlite3_int64 row; /* 0 after the last */
    sqlite3_value *arguments[];
} Cursor;

static int table_connect(sqlite3 *connection, void *context, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count, (void)words, (void)message;
    const SqlSignature *signature = &((SqlRoutine *)context)->signature;
    sqlite3_str *text = sqlite3_str_new(connection);
    for (size_t i = 0; i < signature->columns.count; i++)
        sqlite3_str_appendf(text, "%s\"%w\"", i ? ", " : "CREATE TABLE x(",
                            signature->columns.at[i]);
    for (size_t i = 0; i < signature->parameters.count; i++)
        sqlite3_str_appendf(text, ", \"$%w\" HIDDEN", signature->parameters.at[i]);
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    const int status = sql ? sqlite3_declare_vtab(connection, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (status != SQLITE_OK)
        return status;
    Table *table = ALLOC(Table, 1);
    table->routine = context;
    *result = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

/* Only a plan that knows every argument will do, which puts the tables they come from first. */
static int table_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const SqlSignature *signature = &((Table *)table)->routine->signature;
    int status = SQLITE_OK;
    for (size_t i = 0; i < signature->parameters.count; i++) {
        int found = -1;
        for (int j = 0; j < info->nConstraint; j++)
            if (info->aConstraint[j].iColumn == (int)(signature->columns.count + i) &&
                info->aConstraint[j].op == SQLITE_INDEX_CONSTRAINT_EQ &&
                (found < 0 || !info->aConstraint[found].usable))
                found = j;
        if (found < 0) {
            sqlite3_free(table->zErrMsg);
            table->zErrMsg = sqlite3_mprintf("%s lacks its argument %s", signature->name,
                                             signature->parameters.at[i]);
            return SQLITE_ERROR;
        }
        if (!info->aConstraint[found].usable)
            status = SQLITE_CONSTRAINT;
        info->aConstraintUsage[found].argvIndex = (int)i + 1;
        info->aConstraintUsage[found].omit = true;
    }
    /* Dear, so that it is not called again for each row of a table that it does not need. */
    info->estimatedCost = 1e6;
    info->estimatedRows = 100;
    return status;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    SqlRoutine *routine = ((Table *)table)->routine;
    Cursor *cursor = alloc_zeroed(1, sizeof *cursor + routine->signature.parameters.count *
                                                          sizeof(sqlite3_value *));
    cursor->routine = routine;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    end_call(cursor->routine, cursor->body);
    for (size_t i = 0; i < cursor->routine->signature.parameters.count; i++)
        sqlite3_value_free(cursor->arguments[i]);
    free(cursor);
    return SQLITE_OK;
}

static int cursor_fail(Cursor *cursor, int status)
{
    sqlite3_free(cursor->base.pVtab->zErrMsg);
    cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s", explain(cursor->routine, status));
    return status;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    const int status = step(cursor->routine, &cursor->body);
    cursor->row = status == SQLITE_ROW ? cursor->row + 1 : 0;
    return status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : cursor_fail(cursor, status);
}

static int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *detail, int count,
                         sqlite3_value **values)
{
    (void)plan, (void)detail;
    Cursor *cursor = (Cursor *)base;
    for (int i = 0; i < count; i++) {
        sqlite3_value_free(cursor->arguments[i]);
        cursor->arguments[i] = sqlite3_value_dup(values[i]);
        if (!cursor->arguments[i])
            return SQLITE_NOMEM;
    }
    cursor->row = 0;
    const int status = begin_call(cursor->routine, &cursor->body, values);
    return status == SQLITE_OK ? cursor_next(base) : cursor_fail(cursor, status);
}

static int cursor_is_at_end(sqlite3_vtab_cursor *base)
{
    return !((Cursor *)base)->row;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const Cursor *cursor = (Cursor *)base;
    const int count = (int)cursor->routine->signature.columns.count;
    sqlite3_result_value(context, column < count
                                      ? sqlite3_column_value(cursor->body.statement, column)
                                      : cursor->arguments[column - count]);
    return SQLITE_OK;
}

static int cursor_row(sqlite3_vtab_cursor *base, sqlite3_int64 *row)
{
    *row = ((Cursor *)base)->row;
    return SQLITE_OK;
}

/* Gives the name and arity of `like` to `routine`, or to nothing. */
static bool install(const SqlRoutine *like, SqlRoutine *routine)
{
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xBestIndex = table_plan,
        .xDisconnect = table_disconnect,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_filter,
        .xNext = cursor_next,
        .xEof = cursor_is_at_end,
        .xColumn = cursor_column,
        .xRowid = cursor_row,
    };
    const SqlSignature *signature = &like->signature;
    sqlite3 *connection = like->owner->connection;
    if (signature->columns.count)
        return sqlite3_create_module(connection, signature->name, routine ? &module : NULL,
                                     routine) == SQLITE_OK;
    return sqlite3_create_function(connection, signature->name, (int)signature->parameters.count,
                                   SQLITE_UTF8, routine, routine ? call : NULL, NULL,
                                   NULL) == SQLITE_OK;
}

static void free_routine(SqlRoutine *routine)
{
    sql_signature_free(&routine->signature);
    column_free(&routine->idle);
    free(routine);
}

bool sql_routine_define(SqlRoutines *routines, SqlSignature signature, Error *error)
{
    SqlRoutine *routine = ALLOC(SqlRoutine, 1);
    *routine = (SqlRoutine){ .owner = routines, .signature = signature };
    if (!install(routine, routine)) {
        fail(error, "%s has too long a name or too many parameters", signature.name);
        free_routine(routine);
        return false;
    }
    column_push(&routines->all, routine);
    return true;
}

void sql_routine_retract(SqlRoutines *routines)
{
    SqlRoutine *last = routines->all.at[--routines->all.count];
    install(last, NULL);
    free_routine(last);
}

void sql_routines_rest(SqlRoutines *routines)
{
    while (routines->used.count) {
        SqlRoutine *routine = routines->used.at[--routines->used.count];
        routine->is_used = false;
        while (routine->idle.count) {
            Body body = routine->idle.at[--routine->idle.count];
            sqlite3_finalize(body.statement);
            column_free(&body.arguments);
        }
    }
}

void sql_routines_free(SqlRoutines *routines)
{
    for (size_t i = 0; i < routines->all.count; i++)
        free_routine(routines->all.at[i]);
    column_free(&routines->all);
    column_free(&routines->used);
}

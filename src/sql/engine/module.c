/* SQLite's virtual table interface, over plan.h and scan.h. */
#include "sql/engine/module.h"

#include "sql/engine/plan.h"
#include "sql/engine/scan.h"

typedef struct {
    sqlite3_vtab base;
    SqlTable *table;
    sqlite3 *connection;
} VirtualTable;

/* What is done for every row needs only the first members. */
typedef struct {
    sqlite3_vtab_cursor base;
    const uint32_t *row, *end; /* in `batch` */
    const SqlField *fields;
    int64_t argument;
    SqlScan scan;
    uint32_t batch[SQL_BATCH];
} VirtualCursor;

static const char *type_name(const SqlColumn *column)
{
    const SqlType type = column->flags & SQL_NO_AFFINITY ? SQL_NULL : column->type;
    return type == SQL_INTEGER ? "INTEGER"
           : type == SQL_REAL  ? "REAL"
           : type == SQL_TEXT  ? "TEXT"
                               : "BLOB";
}

static int table_connect(sqlite3 *connection, void *context, int count,
                         const char *const *arguments, sqlite3_vtab **result, char **error)
{
    (void)count, (void)arguments, (void)error;
    SqlTable *table = context;
    Buffer sql = { 0 };
    for (size_t i = 0; i < table->fields.count; i++) {
        const SqlColumn *column = table->fields.at[i].column;
        buffer_printf(&sql, "%s\"%s\" %s%s", i ? ", " : "CREATE TABLE x(", column->name,
                      type_name(column), column->flags & SQL_HIDDEN ? " HIDDEN" : "");
    }
    buffer_add_char(&sql, ')');
    const int status = sqlite3_declare_vtab(connection, buffer_string(&sql));
    buffer_free(&sql);
    if (status != SQLITE_OK)
        return status;
    VirtualTable *virtual = ALLOC(VirtualTable, 1);
    virtual->table = table;
    virtual->connection = connection;
    *result = &virtual->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *base)
{
    free(base);
    return SQLITE_OK;
}

static int table_fail(sqlite3_vtab *base, char *message)
{
    sqlite3_free(base->zErrMsg);
    base->zErrMsg = message;
    return SQLITE_ERROR;
}

static int table_open(sqlite3_vtab *base)
{
    SqlTable *table = ((VirtualTable *)base)->table;
    sql_table_open(table);
    if (!table->data->failed)
        return SQLITE_OK;
    table->data->failed = false;
    sql_table_close(table);
    return table_fail(base, sqlite3_mprintf("%s", table->data->error.message));
}

static int table_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    SqlTable *table = ((VirtualTable *)base)->table;
    int status = table_open(base);
    if (status == SQLITE_OK)
        status = sql_plan(table, info);
    if (status == SQLITE_MISUSE)
        return table_fail(base, sqlite3_mprintf("%s needs an argument", table->schema->name));
    return status;
}

static int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    const int status = table_open(base);
    if (status != SQLITE_OK)
        return status;
    VirtualCursor *cursor = ALLOC(VirtualCursor, 1);
    cursor->scan.table = ((VirtualTable *)base)->table;
    cursor->scan.connection = ((VirtualTable *)base)->connection;
    cursor->scan.table->cursors++;
    cursor->fields = cursor->scan.table->fields.at;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *base)
{
    ((VirtualCursor *)base)->scan.table->cursors--;
    sql_scan_free(&((VirtualCursor *)base)->scan);
    free(base);
    return SQLITE_OK;
}

static __attribute__((noinline)) int next_batch(VirtualCursor *cursor)
{
    cursor->row = cursor->batch;
    cursor->end = cursor->batch + sql_scan_next(&cursor->scan, cursor->batch);
    const SqlPattern *pattern = &cursor->scan.pattern;
    if (!pattern->failure)
        return SQLITE_OK;
    table_fail(cursor->base.pVtab, sqlite3_mprintf("%s", pattern->failure));
    return pattern->status;
}

static void list_equal_rows(SqlScan *scan, SqlField *field, sqlite3_value *list)
{
#if SQL_HAS_LISTS
    sqlite3_value *value;
    for (int status = sqlite3_vtab_in_first(list, &value); status == SQLITE_OK && value;
         status = sqlite3_vtab_in_next(list, &value))
        sql_scan_list_equal(scan, field, value);
#else
    (void)scan, (void)field, (void)list;
#endif
}

static int cursor_filter(sqlite3_vtab_cursor *base, int flags, const char *steps, int count,
                         sqlite3_value **values)
{
    VirtualCursor *cursor = (VirtualCursor *)base;
    SqlScan *scan = &cursor->scan;
    sql_scan_reset(scan, flags & PLAN_BACKWARD);
    for (int i = 0; i < count; i++) {
        SqlField *field = &scan->table->fields.at[steps[2 * i] - PLAN_FIRST_FIELD];
        const int op = (unsigned char)steps[2 * i + 1];
        if (op == PLAN_ARGUMENT) {
            cursor->argument = sql_scan_select(scan, field, values[i]);
        } else if (op == PLAN_COLLATED) {
            sql_scan_require_alike(scan, field, values[i]);
        } else if (op == PLAN_IN_LIST) {
            scan->is_listed = true;
            list_equal_rows(scan, field, values[i]);
        } else {
            sql_scan_require(scan, field, op, values[i]);
        }
    }
    sql_scan_start(scan);
    return next_batch(cursor);
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    VirtualCursor *cursor = (VirtualCursor *)base;
    return ++cursor->row == cursor->end ? next_batch(cursor) : SQLITE_OK;
}

static int cursor_is_at_end(sqlite3_vtab_cursor *base)
{
    const VirtualCursor *cursor = (const VirtualCursor *)base;
    return cursor->row == cursor->end;
}

SqlValue sql_value_in(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER: return sql_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return sql_real(sqlite3_value_double(value));
    case SQLITE_TEXT: return sql_text(sql_text_in(value));
    case SQLITE_BLOB: return (SqlValue){ SQL_BLOB, .text = sql_text_in(value) };
    default: return sql_null();
    }
}

void sql_module_result(sqlite3_context *context, SqlValue value, bool lasts)
{
    if (value.type == SQL_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQL_REAL)
        sqlite3_result_double(context, value.real);
    else if (value.type == SQL_TEXT)
        sqlite3_result_text64(context, value.text.at ? value.text.at : "", value.text.size,
                              lasts ? SQLITE_STATIC : SQLITE_TRANSIENT, SQLITE_UTF8);
    else
        sqlite3_result_null(context);
}

static __attribute__((noinline)) int any_column(const VirtualCursor *cursor,
                                                sqlite3_context *context, const SqlField *field)
{
    const SqlColumn *column = field->column;
    const SqlValue value = column->flags & SQL_ARGUMENT
                               ? sql_integer(cursor->argument)
                               : sql_table_value(cursor->scan.table, field, *cursor->row);
    sql_module_result(context, value, column->storage == STORED_STRING);
    return SQLITE_OK;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const VirtualCursor *cursor = (const VirtualCursor *)base;
    const SqlField *field = &cursor->fields[column];
    if (field->direct != STORED_INT64)
        return any_column(cursor, context, field);
    const int64_t value = sql_stored_key(field, STORED_INT64, *cursor->row);
    if (value != SQL_NO_KEY)
        sqlite3_result_int64(context, value);
    return SQLITE_OK;
}

static int cursor_row(sqlite3_vtab_cursor *base, sqlite3_int64 *row)
{
    *row = *((const VirtualCursor *)base)->row;
    return SQLITE_OK;
}

int sql_module_register(sqlite3 *connection, SqlTable *table)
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
    return sqlite3_create_module(connection, table->schema->name, &module, table);
}

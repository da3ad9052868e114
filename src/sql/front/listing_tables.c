#include "sql/front/listing_tables.h"

#include "base/alloc.h"
#include "sql/engine/module.h"
#include "sql/front/listing.h"

typedef struct {
    sqlite3_vtab base;
    const PathList *folders;
    bool is_of_items;
} ListTable;

typedef struct {
    sqlite3_vtab_cursor base;
    const ListTable *table;
    SqlListing listing;
    size_t row;
} ListCursor;

static int table_connect(sqlite3 *connection, void *folders, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count, (void)message;
    const bool is_of_items = strcmp(words[0], SQL_ITEMS_TABLE) == 0;
    const int status = sqlite3_declare_vtab(
        connection, is_of_items ? "CREATE TABLE x(module, name, kind, summary, parameters, columns)"
                                : "CREATE TABLE x(name, summary, contents, path)");
    if (status != SQLITE_OK)
        return status;
    ListTable *table = ALLOC(ListTable, 1);
    *table = (ListTable){ .folders = folders, .is_of_items = is_of_items };
    *result = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int table_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    (void)table;
    info->estimatedCost = 1000;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    ListCursor *cursor = ALLOC(ListCursor, 1);
    cursor->table = (const ListTable *)table;
    sql_listing_add_modules(&cursor->listing, cursor->table->folders);
    *result = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    sql_listing_free(&((ListCursor *)cursor)->listing);
    free(cursor);
    return SQLITE_OK;
}

static int cursor_is_at_end(sqlite3_vtab_cursor *base)
{
    const ListCursor *cursor = (ListCursor *)base;
    const SqlListing *listing = &cursor->listing;
    return cursor->row >=
           (cursor->table->is_of_items ? listing->items.count : listing->modules.count);
}

static int move_to(ListCursor *cursor, size_t row)
{
    cursor->row = row;
    while (cursor->table->is_of_items && !cursor_is_at_end(&cursor->base) &&
           !cursor->listing.items.at[cursor->row].is_public)
        cursor->row++;
    return SQLITE_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *cursor, int plan, const char *detail, int count,
                         sqlite3_value **values)
{
    (void)plan, (void)detail, (void)count, (void)values;
    return move_to((ListCursor *)cursor, 0);
}

static int cursor_next(sqlite3_vtab_cursor *cursor)
{
    return move_to((ListCursor *)cursor, ((ListCursor *)cursor)->row + 1);
}

static Text text_in(const ListCursor *cursor, int column)
{
    if (!cursor->table->is_of_items) {
        const SqlListedModule *module = &cursor->listing.modules.at[cursor->row];
        return (Text[]){ module->name, module->summary, module->contents, module->path }[column];
    }
    const SqlListedItem *item = &cursor->listing.items.at[cursor->row];
    return (Text[]){ item->module,  item->name,       item->kind,
                     item->summary, item->parameters, item->columns }[column];
}

static int cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    const Text text = text_in((ListCursor *)cursor, column);
    sql_module_result(context, (SqlValue){ .type = text.size ? SQL_TEXT : SQL_NULL, .text = text },
                      false);
    return SQLITE_OK;
}

static int cursor_row(sqlite3_vtab_cursor *cursor, sqlite3_int64 *row)
{
    *row = (sqlite3_int64)((ListCursor *)cursor)->row;
    return SQLITE_OK;
}

int sql_listing_tables_register(sqlite3 *connection, PathList *folders)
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
    const int status = sqlite3_create_module(connection, SQL_MODULES_TABLE, &module, folders);
    return status == SQLITE_OK
               ? sqlite3_create_module(connection, SQL_ITEMS_TABLE, &module, folders)
               : status;
}

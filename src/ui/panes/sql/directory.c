#include "ui/panes/sql/directory.h"

#include "sql/front/listing_tables.h"
#include "sql/locate.h"

/* The count of columns if there is none. */
static size_t name_column(const SqlRows *rows, const char *table)
{
    size_t i = 0;
    while (i < rows->columns.count && !(text_is(rows->columns.at[i].origin_table, table) &&
                                        text_is(rows->columns.at[i].origin_column, "name")))
        i++;
    return i;
}

static Text name_in(const SqlRows *rows, size_t row, const char *table)
{
    const size_t column = name_column(rows, table);
    const SqlValue value =
        column < rows->columns.count ? sql_rows_value(rows, row, column) : sql_null();
    return value.type == SQL_TEXT ? value.text : TEXT("");
}

bool sql_directory_needs_listing(const SqlRows *rows)
{
    return name_column(rows, SQL_MODULES_TABLE) < rows->columns.count ||
           name_column(rows, SQL_ITEMS_TABLE) < rows->columns.count;
}

static const SqlListedModule *module_in(const SqlListing *listing, const SqlRows *rows, size_t row)
{
    return sql_listing_find_module(listing, name_in(rows, row, SQL_MODULES_TABLE));
}

static const SqlListedItem *item_in(const SqlListing *listing, const SqlRows *rows, size_t row)
{
    return sql_listing_find(listing, name_in(rows, row, SQL_ITEMS_TABLE));
}

static void add_comment(Buffer *note, Text comment)
{
    buffer_printf(note, "%s%.*s", note->count && comment.size ? "\n" : "", TEXT_ARG(comment));
}

void sql_directory_describe(const SqlListing *listing, const SqlRows *rows, size_t row,
                            Buffer *note)
{
    const SqlSchema *table = sql_locate_table(rows, row);
    const SqlListedModule *module = module_in(listing, rows, row);
    const SqlListedItem *item = item_in(listing, rows, row);
    if (table) {
        sql_schema_list_columns(table, note);
    } else if (item) {
        sql_item_describe(item, note);
        add_comment(note, item->comment);
    } else if (module) {
        buffer_add(note, module->contents);
        add_comment(note, module->comment);
    }
}

static SqlLead follow_item(const SqlListedItem *item, Buffer *sql)
{
    if (sql_item_needs_include(item))
        buffer_printf(sql, "INCLUDE PERFETTO MODULE %.*s;\n", TEXT_ARG(item->module));
    buffer_printf(sql, "SELECT %s%.*s%s", item->is_table ? "* FROM " : "", TEXT_ARG(item->name),
                  item->opening);
    if (*item->opening)
        buffer_add_char(sql, ')');
    return item->parameters.size ? LEADS_TO_DRAFT : LEADS_TO_QUERY;
}

SqlLead sql_directory_follow(const SqlListing *listing, const SqlRows *rows, size_t row,
                             Buffer *sql)
{
    const SqlSchema *table = sql_locate_table(rows, row);
    const SqlListedModule *module = module_in(listing, rows, row);
    const SqlListedItem *item = item_in(listing, rows, row);
    if (table) {
        buffer_printf(sql, "SELECT * FROM %s%s", table->name, table->select ? "(0)" : "");
        return LEADS_TO_QUERY;
    }
    if (item)
        return follow_item(item, sql);
    if (!module)
        return LEADS_NOWHERE;
    if (!module->contents.size) {
        buffer_printf(sql, "INCLUDE PERFETTO MODULE %.*s;", TEXT_ARG(module->name));
        return LEADS_TO_QUERY;
    }
    buffer_printf(sql, "SELECT name, kind, summary FROM " SQL_ITEMS_TABLE " WHERE module = '%.*s'",
                  TEXT_ARG(module->name));
    return LEADS_TO_LIST;
}

/* A table for each view that has rows, of the current selection. Each column takes its cells from
 * the column of the same name in the view's first table. */
#include <pthread.h>

#include "report/view.h"
#include "sql/engine/schema.h"

static const Table *table_of(const SqlData *data, size_t view)
{
    return data->reports[view].tables.at[0];
}

/* A view that does not apply has no rows. */
static size_t open_view(SqlData *data, const SqlSchema *schema)
{
    const View *view = view_at(schema->detail);
    Report *report = &data->reports[schema->detail];
    Error lack;
    if (!view_applies(view, data->trace, &lack))
        return 0;
    data->selection.invert = false;
    if (!data->tree)
        data->tree =
            call_tree_new(sql_data_profile(data), &data->selection, data->progress, &data->error);
    const ViewRequest request = { sql_data_profile(data), &data->selection,
                                  .style.format = OUTPUT_JSON, .progress = data->progress,
                                  .tree = data->tree };
    data->failed =
        !data->tree || (!report->view && !view_build(view, &request, report, &data->error));
    if (data->failed)
        report_free(report);
    return data->failed ? 0 : table_of(data, schema->detail)->row_count;
}

static SqlValue view_cell(const SqlCell *cell)
{
    const Table *table = table_of(cell->data, cell->column->field);
    const Cell value = table_value(table, table_row(table, cell->row), cell->column->name);
    if (value.missing)
        return sql_null();
    if (cell->column->type == SQL_TEXT)
        return sql_known_text(value.text);
    return cell->column->type == SQL_REAL ? sql_real(value.real) : sql_integer(value.integer);
}

enum { MAX_VIEW_COLUMNS = 24, MAX_NAME = 40 };

static SqlSchema schemas[VIEW_COUNT + 1];

static SqlColumns declare_columns(const View *view, size_t index)
{
    static SqlColumn columns[VIEW_COUNT][MAX_VIEW_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < MIN(view->column_count, (size_t)MAX_VIEW_COLUMNS); i++) {
        const TableColumn *column = &view->columns[i];
        const SqlType type = cell_is_text(column->type)   ? SQL_TEXT
                             : cell_is_real(column->type) ? SQL_REAL
                                                          : SQL_INTEGER;
        if (!(column->flags & COLUMN_SHOWN_ONLY))
            columns[index][count++] =
                (SqlColumn){ COMPUTED(column->key, type, view_cell), .field = index };
    }
    return (SqlColumns){ columns[index], count };
}

static void declare_tables(void)
{
    static char names[VIEW_COUNT][MAX_NAME];
    SqlSchema *schema = schemas;
    for (size_t index = 0; index < VIEW_COUNT; index++) {
        const View *view = view_at(index);
        if (!view->row)
            continue;
        snprintf(names[index], MAX_NAME, "selection_%s", view->row);
        *schema++ = (SqlSchema){ names[index],
                                 view->help,
                                 { declare_columns(view, index) },
                                 .open = open_view,
                                 .follows_selection = true,
                                 .detail = index,
                                 .place = view->named == NAMES_THREAD ? PLACE_THREAD : PLACE_NONE,
                                 .is_code = view->named == NAMES_FUNCTION };
    }
}

const SqlSchema *sql_selection_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, declare_tables);
    return schemas;
}

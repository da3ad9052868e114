/* The tables that the views show for the current selection. Each column here takes its cells from
 * the report's column of the same name, and is NULL where the report has none. */
#include "report/table/weight_table.h"
#include "sql/engine/schema.h"

static Table *whole_tree(SqlData *data)
{
    data->outline = outline_new(data->tree, false);
    size_t count = 1;
    for (BranchId branch = ROOT_BRANCH; branch < count; branch++)
        count += outline_children(data->outline, branch).count;
    Table *table = outline_table(data->outline);
    table->row_count = count;
    return table;
}

static size_t open_report(SqlData *data, const SqlSchema *schema)
{
    static const Grouping groupings[] = {
        [SELECTION_FUNCTIONS] = GROUP_FUNCTIONS,
        [SELECTION_OBJECTS] = GROUP_OBJECTS,
        [SELECTION_LINES] = GROUP_LINES,
        [SELECTION_THREADS] = GROUP_THREADS,
    };
    if (!data->tree)
        data->tree =
            call_tree_new(sql_data_profile(data), &data->selection, data->progress, &data->error);
    data->failed = !data->tree;
    if (data->failed)
        return 0;
    Table **report = &data->reports[schema->detail];
    if (!*report)
        *report = schema->detail == SELECTION_TREE
                      ? whole_tree(data)
                      : weight_table(data->tree, groupings[schema->detail]);
    return (*report)->row_count;
}

static SqlValue report_cell(const SqlCell *cell)
{
    const Table *table = cell->data->reports[cell->column->field];
    const size_t column = table_find_column(table, cell->column->name);
    if (column == NO_ID)
        return sql_null();
    const Cell value = table_cell(table, table_row(table, cell->row), column);
    const CellType type = table->columns.at[column].type;
    if (value.missing)
        return sql_null();
    if (cell_is_text(type))
        return sql_known_text(value.text);
    return cell_is_real(type) ? sql_real(value.real) : sql_integer(value.integer);
}

static bool is_function(SqlData *data, uint32_t branch)
{
    (void)data;
    return branch != ROOT_BRANCH;
}

static SqlValue branch_parent(const SqlCell *cell)
{
    const BranchId parent = outline_branch(cell->data->outline, cell->row).parent;
    return parent == ROOT_BRANCH ? sql_null() : sql_integer(parent);
}

static SqlValue branch_depth(const SqlCell *cell)
{
    return sql_integer(outline_branch(cell->data->outline, cell->row).depth - 1);
}

#define REPORTED(report, title, type)                       \
    {                                                       \
        COMPUTED(title, type, report_cell), .field = report \
    }
#define WEIGHTS(report)                                                            \
    REPORTED(report, "self", SQL_INTEGER), REPORTED(report, "total", SQL_INTEGER), \
        REPORTED(report, "self_samples", SQL_INTEGER),                             \
        REPORTED(report, "total_samples", SQL_INTEGER)

static const SqlColumn function_columns[] = {
    REPORTED(SELECTION_FUNCTIONS, "name", SQL_TEXT),
    REPORTED(SELECTION_FUNCTIONS, "object", SQL_TEXT),
    WEIGHTS(SELECTION_FUNCTIONS),
};

static const SqlColumn tree_columns[] = {
    { ROW_NUMBER("id") },
    { COMPUTED("parent_id", SQL_INTEGER, branch_parent) },
    { COMPUTED("depth", SQL_INTEGER, branch_depth) },
    REPORTED(SELECTION_TREE, "name", SQL_TEXT),
    REPORTED(SELECTION_TREE, "object", SQL_TEXT),
    WEIGHTS(SELECTION_TREE),
};

static const SqlColumn object_columns[] = {
    REPORTED(SELECTION_OBJECTS, "name", SQL_TEXT),
    WEIGHTS(SELECTION_OBJECTS),
};

static const SqlColumn line_columns[] = {
    REPORTED(SELECTION_LINES, "name", SQL_TEXT),
    REPORTED(SELECTION_LINES, "file", SQL_TEXT),
    REPORTED(SELECTION_LINES, "line", SQL_INTEGER),
    WEIGHTS(SELECTION_LINES),
};

static const SqlColumn thread_columns[] = {
    REPORTED(SELECTION_THREADS, "pid", SQL_INTEGER),
    REPORTED(SELECTION_THREADS, "tid", SQL_INTEGER),
    REPORTED(SELECTION_THREADS, "name", SQL_TEXT),
    REPORTED(SELECTION_THREADS, "samples", SQL_INTEGER),
    REPORTED(SELECTION_THREADS, "total", SQL_INTEGER),
};

#define SHOWS(report) .open = open_report, .follows_selection = true, .detail = report

const SqlSchema sql_selection_tables[] = {
    { "selection_function",
      "the selection's weight by function",
      { COLUMNS(function_columns) },
      SHOWS(SELECTION_FUNCTIONS),
      .is_code = true },
    { "selection_tree",
      "the selection's call tree",
      { COLUMNS(tree_columns) },
      SHOWS(SELECTION_TREE),
      .keep = is_function,
      .is_code = true },
    { "selection_object",
      "the selection's weight by load object",
      { COLUMNS(object_columns) },
      SHOWS(SELECTION_OBJECTS) },
    { "selection_line",
      "the selection's weight by source line",
      { COLUMNS(line_columns) },
      SHOWS(SELECTION_LINES),
      .is_code = true },
    { "selection_thread",
      "the selection's weight by thread",
      { COLUMNS(thread_columns) },
      SHOWS(SELECTION_THREADS),
      .place = PLACE_THREAD },
    { 0 },
};

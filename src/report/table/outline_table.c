/* The call tree as a table. */
#include <math.h>

#include "base/alloc.h"
#include "model/units.h"
#include "report/table/function_cell.h"
#include "report/table/weight_columns.h"
#include "report/table/weight_table.h"

enum { DEPTH, FUNCTION, OBJECT, INLINED, ID, PARENT };

static const TableColumn LABELS[] = {
    [DEPTH] = { "depth", "Depth", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    [FUNCTION] = { "name", "Function", CELL_NAME, .flags = COLUMN_INDENTED },
    [OBJECT] = { "object", "Object", CELL_TEXT, .flags = COLUMN_OPTIONAL },
    [INLINED] = { "inlined", "Inlined", CELL_BOOL, .flags = COLUMN_DATA_ONLY },
    [ID] = { "id", "Id", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    [PARENT] = { "parent_id", "Parent", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
};

typedef struct {
    WeightColumns weights;
    const Outline *outline;
} OutlineRows;

static uint32_t depth_of(Branch branch)
{
    return branch.depth ? branch.depth - 1 : 0;
}

static Cell outline_cell(const void *data, size_t row, size_t column)
{
    const OutlineRows *rows = data;
    const BranchId id = (BranchId)row;
    if (column < rows->weights.columns.count)
        return weight_columns_cell(&rows->weights, column, outline_self(rows->outline, id),
                                   outline_total(rows->outline, id));
    const Branch branch = outline_branch(rows->outline, id);
    switch (column - rows->weights.columns.count) {
    case DEPTH: return INTEGER_CELL(depth_of(branch));
    case FUNCTION: return function_cell(rows->weights.tree, branch.function);
    case OBJECT: return TEXT_CELL(call_tree_function(rows->weights.tree, branch.function).object);
    case INLINED: return INTEGER_CELL(branch.inlined);
    case ID: return INTEGER_CELL(id);
    case PARENT: return branch.parent == ROOT_BRANCH ? MISSING_CELL : INTEGER_CELL(branch.parent);
    default: return TEXT_CELL(branch.inlined ? TEXT("inlined") : TEXT(""));
    }
}

static RowStyle outline_style(const void *data, size_t row)
{
    const OutlineRows *rows = data;
    const BranchId id = (BranchId)row;
    return (RowStyle){ depth_of(outline_branch(rows->outline, id)),
                       .dim = weight_columns_dim(&rows->weights, outline_self(rows->outline, id),
                                                 outline_total(rows->outline, id)) };
}

static Lead outline_lead(const void *data, size_t row)
{
    const OutlineRows *rows = data;
    return lead_to_code(outline_branch(rows->outline, (BranchId)row).function, 0);
}

static void outline_release(void *data)
{
    weight_columns_free(&((OutlineRows *)data)->weights);
    free(data);
}

Table *outline_table(const Outline *outline)
{
    static const TableSource source = { outline_cell, outline_style, outline_release,
                                        outline_lead };
    Table *table = table_new(NULL, NULL);
    OutlineRows *rows = ALLOC(OutlineRows, 1);
    *rows = (OutlineRows){ weight_columns_add(table, outline_tree(outline), LAYOUT_TREE), outline };
    table_add_columns(table, LABELS, COUNT_OF(LABELS));
    table_set_source(table, &source, rows, 0);
    return table;
}

static bool is_heavy(const Outline *outline, BranchId branch, double least_share)
{
    const CallTree *tree = outline_tree(outline);
    for (size_t i = 0; i < tree->measure_count; i++) {
        const int64_t total = outline_total(outline, branch)[i].value;
        if (fabs(units_share(total, tree->measures[i].sum.value)) >= least_share)
            return true;
    }
    return false;
}

Table *outline_table_expanded(Outline *outline, double least_share, size_t limit)
{
    Table *table = outline_table(outline);
    table_add_column(table, (TableColumn){ "mark", "", CELL_TEXT,
                                           .flags = COLUMN_SHOWN_ONLY | COLUMN_OPTIONAL });
    IdColumn pending = { 0 };
    column_push(&pending, ROOT_BRANCH);
    while (pending.count && table->order.count < (limit ? limit : SIZE_MAX)) {
        const BranchId branch = pending.at[--pending.count];
        if (branch != ROOT_BRANCH)
            column_push(&table->order, branch);
        const BranchRange children = outline_children(outline, branch);
        for (BranchId child = children.first + children.count; child-- > children.first;)
            if (is_heavy(outline, child, least_share))
                column_push(&pending, child);
    }
    column_free(&pending);
    table->row_count = table->order.count;
    return table;
}

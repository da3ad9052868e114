/* Each step of the selection, with the share that is left after it. */
#include "base/alloc.h"
#include "report/view.h"

static const TableColumn columns[] = {
    { "kept", "Keeps", .type = CELL_SHARE },
    { "share", "Of all", .type = CELL_SHARE },
    { "off", "Off", .type = CELL_BOOL },
    { "flag", "Step", .type = CELL_TEXT },
};

static Table *step_table(const Selection *selection, const double *shares)
{
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    Buffer flag = { 0 };
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        const double before = i ? shares[i - 1] : 1;
        buffer_cut(&flag, 0);
        step_print(step, &flag);
        table_add_row(table, (Cell[]){ before != 0 ? REAL_CELL(shares[i] / before) : MISSING_CELL,
                                       REAL_CELL(shares[i]), INTEGER_CELL(step->off),
                                       TEXT_CELL(table_keep(table, buffer_text(&flag))) });
    }
    buffer_free(&flag);
    return table;
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const Selection *selection = request->selection;
    if (!report_add_tree(request, report, error))
        return false;
    double *shares = ALLOC(double, selection->steps.count);
    const bool known = selection_shares(request->profile, selection, request->progress, shares);
    if (known)
        report_add_table(report, step_table(selection, shares));
    free(shares);
    if (!selection->steps.count)
        report_add_note(report, "the selection has no steps");
    return known || fail(error, "cancelled");
}

const View filters_view = { "filters", "each step of the selection, and the share it keeps",
                            VIEW_ROWS("filter", columns), .build = build };

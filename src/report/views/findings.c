/* `report findings`: what the rules found. */
#include "analysis/findings/findings.h"

#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"

static const TableColumn columns[] = {
    { "text", "Finding", .type = CELL_TEXT },
    { "kind", "Kind", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    { "cost", "Cost", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    { "unit", "Unit", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    { "share", "%", CELL_SHARE, .flags = COLUMN_DATA_ONLY },
    { "remedy", "Remedy", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    { "command", "Command", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
};

static void release(void *findings)
{
    findings_free(findings);
    free(findings);
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    static const TableSource source = { .release = release };
    const CallTree *tree = report_add_tree(request, report, error);
    if (!tree)
        return false;
    Findings *findings = ALLOC(Findings, 1);
    *findings = findings_of(tree, request->progress);
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_set_source(table, &source, findings, 0);
    for (size_t i = 0; i < findings->list.count; i++) {
        const Finding *finding = &findings->list.at[i];
        Buffer flags = { 0 };
        selection_print(&finding->lead.narrowing, &flags);
        table_add_row(table,
                      (Cell[]){ TEXT_CELL(text_of(finding->text)),
                                TEXT_CELL(text_of(finding->kind)), INTEGER_CELL(finding->cost),
                                TEXT_CELL(text_of(units_name(finding->unit))),
                                REAL_CELL(finding->share), cell_of_text(text_of(finding->remedy)),
                                TEXT_CELL(table_keep(table, buffer_text(&flags))) });
        buffer_free(&flags);
    }
    report_add_table(report, table);
    return true;
}

const View findings_view = { "findings", "what costs most, and what is wrong, in sentences",
                             VIEW_ROWS("finding", columns), .build = build };

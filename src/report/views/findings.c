/* `report findings`: what the rules found, each with the command that shows its evidence. */
#include "report/views/findings.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/doubts.h"
#include "report/write/text.h"

static const TableColumn columns[] = {
    { "text", "Finding", .type = CELL_TEXT },
    { "kind", "Kind", CELL_TEXT, .flags = COLUMN_OPTIONAL },
    { "cost", "Cost", CELL_INTEGER, .flags = COLUMN_DATA_ONLY },
    { "unit", "Unit", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    { "share", "Share", CELL_SHARE, .flags = COLUMN_OPTIONAL },
    { "remedy", "Remedy", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    { "command", "Command", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
};

static Lead lead_of(const void *data, size_t row)
{
    Lead lead = ((const Findings *)data)->list.at[row].lead;
    lead.narrowing = selection_copy(&lead.narrowing);
    return lead;
}

static void release(void *findings)
{
    findings_free(findings);
    free(findings);
}

const Findings *findings_of_report(const Report *report)
{
    return report->tables.at[0]->data;
}

static Text command_of(Table *table, const CallTree *tree, const Finding *finding)
{
    static const char *const screens[] = { [EVIDENCE_CALLS] = "profile",
                                           [EVIDENCE_TIME] = "timeline",
                                           [EVIDENCE_THREADS] = "threads",
                                           [EVIDENCE_IO] = "threads",
                                           [EVIDENCE_RECORDING] = "info" };
    const Lead *lead = &finding->lead;
    Selection selection = selection_copy(&tree->selection);
    selection_narrow(&selection, &lead->narrowing);
    Buffer command = { 0 };
    buffer_add(&command, text_of(tree->profile->command ? tree->profile->command : "tracepane"));
    selection_print(&selection, &command);
    buffer_printf(&command, " --screen %s", screens[finding->evidence]);
    if (lead->has_code)
        flag_print_function(call_tree_function(tree, lead->function).name, &command);
    if (lead->has_code && lead->line)
        buffer_printf(&command, " --cursor-line %u", lead->line);
    if (lead->place.kind) {
        buffer_add(&command, TEXT(" --place "));
        place_print(tree->profile->trace, lead->place, &command);
    }
    const Text kept = table_keep(table, buffer_text(&command));
    buffer_free(&command);
    selection_free(&selection);
    return kept;
}

/* Takes over the findings, of which it lists the first `count`. */
static Table *table_of(const char *key, Findings found, const CallTree *tree, size_t count)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    Findings *findings = ALLOC(Findings, 1);
    *findings = found;
    Table *table = table_new(key, NULL);
    table->data_only = true;
    table_add_columns(table, columns, COUNT_OF(columns));
    table_set_source(table, &source, findings, 0);
    for (size_t i = 0; i < MIN(count, found.list.count); i++) {
        const Finding *finding = &found.list.at[i];
        const bool has_fractions = finding->unit == UNIT_BILLIONTHS;
        table_add_row(
            table, (Cell[]){
                       TEXT_CELL(text_of(finding->text)),
                       TEXT_CELL(text_of(finding->kind)),
                       INTEGER_CELL(has_fractions ? finding->cost / BILLION : finding->cost),
                       TEXT_CELL(text_of(units_name(has_fractions ? UNIT_COUNT : finding->unit))),
                       REAL_CELL(finding->share),
                       cell_of_text(text_of(finding->remedy)),
                       TEXT_CELL(command_of(table, tree, finding)),
                   });
    }
    return table;
}

/* A sentence must not be cut, so text has them as a list, not as a table. */
static void tell(Buffer *lines, const Table *table, size_t row, const OutputStyle *style,
                 bool in_full)
{
    enum { INDENT = 3 };
    const size_t width = text_width(style);
    const Cell remedy = table_value(table, row, "remedy");
    buffer_printf(lines, "%s%-*zu", in_full || (!row && lines->count) ? "\n" : "", INDENT, row + 1);
    text_wrap(lines, table_value(table, row, "text").text, INDENT, width);
    if (!in_full)
        return;
    if (!remedy.missing) {
        buffer_printf(lines, "%*stry: ", INDENT, "");
        text_wrap(lines, remedy.text, INDENT + strlen("try: "), width);
    }
    buffer_printf(lines, "%*ssee: ", INDENT, "");
    utf8_add_safe(lines, table_value(table, row, "command").text);
    buffer_add_char(lines, '\n');
}

static void add_to_heading(const ViewRequest *request, Report *report, Findings found, size_t count)
{
    Table *table = table_of("findings", found, report->tree, count);
    report_add_table(report, table);
    for (size_t row = 0; row < table->row_count; row++)
        tell(&report->heading, table, row, &request->style, false);
}

void findings_add_first(const ViewRequest *request, Report *report, size_t count)
{
    add_to_heading(request, report, findings_of(report->tree, request->progress), count);
}

void findings_add_kinds(const ViewRequest *request, Report *report, const char *kinds)
{
    Findings found = findings_of(report->tree, request->progress);
    size_t count = 0;
    for (size_t i = 0; i < found.list.count; i++) {
        if (text_is_among(text_of(found.list.at[i].kind), kinds))
            found.list.at[count++] = found.list.at[i];
        else
            lead_free(&found.list.at[i].lead);
    }
    found.list.count = count;
    add_to_heading(request, report, found, count);
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const OutputStyle *style = &request->style;
    const CallTree *tree = report_add_tree(request, report, error);
    if (!tree)
        return false;
    Findings findings = findings_of(tree, request->progress);
    doubts_add(&findings, tree);
    Table *table = table_of(NULL, findings, tree, SIZE_MAX);
    report_add_table(report, table);
    if (style->format == OUTPUT_TEXT)
        for (size_t row = 0; row < MIN(table->row_count, style->limit ? style->limit : SIZE_MAX);
             row++)
            tell(&report->heading, table, row, style, true);
    if (!table->row_count)
        report_add_note(report, "nothing stands out: `report summary` shows where the weight is");
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View findings_view = { "findings", "what costs most, and what is wrong, in sentences",
                             VIEW_ROWS("finding", columns), .build = build };

/* Collects the parts of a report, and lists the views. */
#include "report/report.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "report/table/units.h"

extern const View summary_view, info_view, functions_view, objects_view, files_view, lines_view,
    addresses_view, categories_view, threads_view, processes_view, tree_view, callers_view,
    source_view, disasm_view, filters_view, slices_view, states_view, why_view, io_view;

static const View *const VIEWS[] = {
    &summary_view, &info_view,      &functions_view,  &objects_view, &files_view,
    &lines_view,   &addresses_view, &categories_view, &threads_view, &processes_view,
    &tree_view,    &callers_view,   &source_view,     &disasm_view,  &filters_view,
    &slices_view,  &states_view,    &why_view,        &io_view,
};

const View *view_at(size_t index)
{
    return index < COUNT_OF(VIEWS) ? VIEWS[index] : NULL;
}

const View *view_find(const char *name)
{
    const View *view;
    for (size_t i = 0; (view = view_at(i)); i++)
        if (strcmp(view->name, name) == 0)
            break;
    return view;
}

void report_add_table(Report *report, Table *table)
{
    column_push(&report->tables, table);
}

Table *report_find_table(const Report *report, const char *key)
{
    for (size_t i = 0; i < report->tables.count; i++) {
        Table *table = report->tables.at[i];
        if (strcmp(table->key ? table->key : "rows", key) == 0)
            return table;
    }
    return NULL;
}

void report_add_fact(Report *report, TableColumn column, Cell cell)
{
    if (cell_is_text(column.type) && !cell.missing)
        cell.text.at = arena_text(&report->strings, cell.text);
    column_push(&report->facts, (Fact){ column, cell });
}

void report_add_note(Report *report, const char *format, ...)
{
    Buffer note = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&note, format, arguments);
    va_end(arguments);
    const Text kept = { arena_text(&report->strings, buffer_text(&note)), note.count };
    column_push(&report->notes, kept);
    buffer_free(&note);
}

void report_free(Report *report)
{
    for (size_t i = 0; i < report->tables.count; i++)
        table_free(report->tables.at[i]);
    column_free(&report->tables);
    column_free(&report->facts);
    column_free(&report->notes);
    buffer_free(&report->heading);
    buffer_free(&report->closing);
    outline_free(report->outline);
    call_tree_free(report->tree);
    arena_free(&report->strings);
    *report = (Report){ 0 };
}

static void describe_measure(Buffer *line, const Measure *measure)
{
    const Trace *trace = measure->profile->trace;
    if (measure->metric == NO_ID) {
        buffer_add(line, TEXT("no samples or slices"));
        return;
    }
    utf8_add_safe(line, measure->name);
    buffer_printf(line, " %s", units_amount(measure->sum.value, measure->unit).text);
    const bool slices = trace->metrics.at[measure->metric].flags & METRIC_SLICES;
    if (measure->sum.count != measure->sum.value && measure->unit != UNIT_BILLIONTHS)
        buffer_printf(line, " in %s %s%s", units_count(measure->sum.count).text,
                      slices ? "slice" : "sample", measure->sum.count == 1 ? "" : "s");
}

static void describe_inputs(Buffer *line, const Trace *trace)
{
    if (trace->inputs.count)
        utf8_add_safe(line, text_base_name(trace_text(trace, trace->inputs.at[0].path)));
    if (trace->inputs.count > 1)
        buffer_printf(line, " and %zu more", trace->inputs.count - 1);
    buffer_add(line, TEXT("  "));
    utf8_add_safe(line, trace_text(trace, trace->facts.format));
    buffer_add(line, TEXT("  "));
}

/* Programs are given a count itself, not its billionths. */
static Unit written_unit(Unit unit)
{
    return unit == UNIT_BILLIONTHS ? UNIT_COUNT : unit;
}

/* By how much the base's weights, as they are written, were multiplied. */
static double written_scale(const Measure *base)
{
    if (!base->is_normalized)
        return 1;
    const Unit own = base->profile->trace->metrics.at[base->metric].unit;
    return base->scale * (own == UNIT_BILLIONTHS ? BILLION : 1) /
           (base->unit == UNIT_BILLIONTHS ? BILLION : 1);
}

static void add_comparison(Report *report, const CallTree *tree)
{
    const Measure *base = &tree->measures[SIDE_BASE];
    const Weight sums[] = { [SIDE_NEW] = tree->measures[SIDE_NEW].sum, [SIDE_BASE] = base->sum };
    const int64_t change = sums[SIDE_NEW].value - base->sum.value;
    const double scale = written_scale(base);
    report_add_fact(report, (TableColumn){ "base_total", .type = CELL_AMOUNT, base->unit },
                    INTEGER_CELL(base->sum.value));
    report_add_fact(report, (TableColumn){ "change", .type = CELL_CHANGE, base->unit },
                    INTEGER_CELL(change));
    report_add_fact(report, (TableColumn){ "base_scale", .type = CELL_REAL }, REAL_CELL(scale));

    Buffer *text = &report->heading;
    buffer_add(text, TEXT("base: "));
    describe_inputs(text, base->profile->trace);
    describe_measure(text, base);
    if (scale != 1)
        buffer_printf(text, ", once scaled by %s\n", units_real(scale).text);
    else
        buffer_printf(text, "\nchange: %s (%s%s)\n", units_change(change, base->unit).text,
                      units_growth(units_growth_of(change, base->sum.value)).text,
                      change && change_is_noise(tree, sums) ? ", within sampling noise" : "");
}

static void add_heading(Report *report, const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    const Measure *first = &tree->measures[0];
    Buffer *text = &report->heading;
    describe_inputs(text, trace);
    describe_measure(text, first);
    if (trace->facts.has_time)
        buffer_printf(text, "  over %s",
                      units_duration(trace->facts.end - trace->facts.start).text);
    buffer_add_char(text, '\n');

    const size_t before = text->count;
    for (size_t i = 0; i < tree->selection.steps.count; i++) {
        if (!tree->selection.steps.at[i].off) {
            buffer_add(text, text->count == before ? TEXT("selected: ") : TEXT(", "));
            step_describe(&tree->selection.steps.at[i], text);
        }
    }
    if (text->count > before)
        buffer_printf(text, " (%s of %s)\n",
                      units_percent(units_share(first->sum.value, first->whole.value)).text,
                      tree->profile->trace->facts.is_cut ? "what --cut kept" : "all");
}

static const CallTree *adopt_tree(Report *report, CallTree *tree)
{
    report->tree = tree;
    if (!tree)
        return NULL;
    const Measure *first = &tree->measures[0];
    report_add_fact(report, (TableColumn){ "metric", .type = CELL_TEXT }, TEXT_CELL(first->name));
    report_add_fact(report, (TableColumn){ "unit", .type = CELL_TEXT },
                    TEXT_CELL(text_of(units_name(written_unit(first->unit)))));
    report_add_fact(report, (TableColumn){ "total", .type = CELL_AMOUNT, first->unit },
                    INTEGER_CELL(first->sum.value));
    report_add_fact(report, (TableColumn){ "samples", .type = CELL_AMOUNT },
                    INTEGER_CELL(first->sum.count));
    add_heading(report, tree);
    if (tree->compared)
        add_comparison(report, tree);
    return tree;
}

const CallTree *report_add_tree(const ViewRequest *request, Report *report, Error *error)
{
    return adopt_tree(
        report, call_tree_new(request->profile, request->selection, request->progress, error));
}

const CallTree *report_add_flat_tree(const ViewRequest *request, Report *report, Error *error)
{
    return adopt_tree(
        report, call_tree_new_flat(request->profile, request->selection, request->progress, error));
}

FunctionId report_find_function(const CallTree *tree, Text pattern, Error *error)
{
    const FunctionId function = call_tree_find_function(tree, pattern, TEXT(""));
    if (function == NO_ID)
        fail(error, "no function in the selection matches %.*s; `report functions` lists them",
             TEXT_ARG(pattern));
    return function;
}

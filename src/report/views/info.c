/* `report info`: what was recorded and how, and all that went wrong. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/table/overview.h"
#include "report/table/weight_table.h"
#include "report/view.h"

static void add_count(Report *report, const char *key, const char *title, int64_t count)
{
    report_add_fact(report, (TableColumn){ key, count ? title : NULL, .type = CELL_AMOUNT },
                    INTEGER_CELL(count));
}

static void add_milliseconds(Report *report, const char *key, const char *title, double value)
{
    report_add_fact(report, (TableColumn){ key, title, CELL_AMOUNT, .unit = UNIT_NANOSECONDS },
                    INTEGER_CELL(round_to_int(value * 1e6)));
}

/* The idle task is in every trace, and is not counted. */
static void add_facts(Report *report, const Trace *trace, int64_t samples)
{
    const TraceFacts *facts = &trace->facts;
    report_add_fact(report, (TableColumn){ "format", "Format", .type = CELL_TEXT },
                    TEXT_CELL(trace_text(trace, facts->format)));
    add_count(report, "samples", "Samples", samples);
    add_count(report, "slices", "Slices", (int64_t)trace->slices.ts.count);
    add_count(report, "sched", "Scheduling events", (int64_t)trace->sched.ts.count);
    add_count(report, "counters", "Counter values", (int64_t)trace->counters.ts.count);
    add_count(report, "threads", "Threads", (int64_t)trace->threads.count - 1);
    add_count(report, "processes", "Processes", (int64_t)trace->processes.count - 1);
    report_add_fact(report, (TableColumn){ "start", .type = CELL_TIME },
                    INTEGER_CELL(facts->start));
    report_add_fact(report, (TableColumn){ "end", .type = CELL_TIME }, INTEGER_CELL(facts->end));
    report_add_fact(
        report, (TableColumn){ "duration", "Duration", CELL_AMOUNT, .unit = UNIT_NANOSECONDS },
        facts_have_duration(facts) ? INTEGER_CELL(facts->end - facts->start) : MISSING_CELL);
}

static void add_cadence(Report *report, const CallTree *tree)
{
    const Cadence cadence = cadence_of(tree);
    if (cadence.gaps) {
        add_milliseconds(report, "real_interval", "Real interval", cadence.mean_gap);
        add_milliseconds(report, "real_interval_spread", "  at most off by", cadence.gap_spread);
    }
    if (cadence.samples && tree->profile->trace->facts.has_lag) {
        add_milliseconds(report, "mean_lag", "Event lag", cadence.mean_lag);
        add_milliseconds(report, "max_lag", "  at most", cadence.max_lag);
    }
}

static void add_searched_places(Buffer *text, const Table *missing)
{
    const size_t name = table_find_column(missing, "name");
    const size_t problem = table_find_column(missing, "problem");
    const size_t searched = table_find_column(missing, "searched");
    for (size_t position = 0; position < MIN(missing->row_count, USUAL_TEXT_ROWS); position++) {
        const size_t row = table_row(missing, position);
        utf8_add_safe(text, table_cell(missing, row, name).text);
        buffer_add(text, TEXT(": "));
        utf8_add_safe(text, table_cell(missing, row, problem).text);
        for (Text places = table_cell(missing, row, searched).text; places.size;) {
            buffer_add(text, TEXT("\n  tried "));
            utf8_add_safe(text, text_split(&places, '\n'));
        }
        buffer_add_char(text, '\n');
    }
}

static void add_sample_details(Report *report, const CallTree *tree)
{
    add_cadence(report, tree);
    Table *states = weight_table(tree, GROUP_STATES);
    states->key = "states";
    states->data_only = states->row_count < 2;
    report_add_table(report, states);

    Table *missing = missing_symbol_table(tree);
    missing->columns.at[table_find_column(missing, "problem")].flags = COLUMN_DATA_ONLY;
    report_add_table(report, missing);
    add_searched_places(&report->closing, missing);
}

/* Text must not cut a warning short, so it has them as notes. */
static void add_warnings(const ViewRequest *request, Report *report, const Trace *trace)
{
    Table *warnings = warning_table(trace);
    warnings->data_only = true;
    report_add_table(report, warnings);
    for (size_t i = 0; request->style.format == OUTPUT_TEXT && i < trace->warnings.count; i++)
        report_add_note(report, "%s (%s)", trace_string(trace, trace->warnings.at[i].message),
                        units_count(table_cell(warnings, i, 0).integer).text);
}

static bool build_info(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    Selection selection = *request->selection;
    const MetricId metric = selection_metric(&selection, trace);
    if (metric == NO_ID && selection.metrics.count)
        return metric_is_missing(trace, selection.metrics.at[0].name, error);
    if (metric != NO_ID && !(trace->metrics.at[metric].flags & METRIC_SLICES)) {
        selection.no_inline |= !selection.steps.count;
        if (!request->tree)
            report->own_tree =
                call_tree_new_flat(request->profile, &selection, request->progress, error);
        report->tree = request->tree ? request->tree : report->own_tree;
        if (!report->tree)
            return false;
    }

    add_facts(report, trace, report->tree ? report->tree->measures[0].sum.count : 0);
    report_add_fact(report, (TableColumn){ "metric", "Metric", .type = CELL_TEXT },
                    metric == NO_ID ? MISSING_CELL
                                    : TEXT_CELL(trace_text(trace, trace->metrics.at[metric].name)));
    report_add_table(report, metric_table(trace));
    report_add_table(report, input_table(trace));
    report_add_table(report, setting_table(trace));
    if (report->tree)
        add_sample_details(report, report->tree);
    add_warnings(request, report, trace);
    report_advise_on_inputs(report, trace, metric);
    if (report->tree)
        report_advise_on_samples(report, report->tree);
    return true;
}

const View info_view = { "info", "settings, metrics, missing symbols and all warnings",
                         .build = build_info };

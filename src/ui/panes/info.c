/* The pages of the Info screen: the selection; and the recording, with warnings and missing
 * symbols. */
#include "analysis/calls/sums.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "report/table/shown_weight.h"
#include "report/table/weight_table.h"
#include "report/view.h"
#include "ui/widgets/page_pane.h"

enum { INPUT_LIMIT = 200 };

static void add_warnings(Page *page, const Report *info, const char *prefix)
{
    const Table *warnings = report_find_table(info, "warnings");
    for (size_t row = 0; row < warnings->row_count; row++) {
        const int64_t count = table_value(warnings, row, "count").integer;
        const Text message = table_value(warnings, row, "message").text;
        const bool is_note = text_is(table_value(warnings, row, "severity").text, "note");
        page_add(page, is_note ? ROLE_TEXT : ROLE_WARNING, TEXT(""), "• %s%.*s%s%s%s", prefix,
                 TEXT_ARG(message), count > 1 ? " (" : "", count > 1 ? units_count(count).text : "",
                 count > 1 ? ")" : "");
    }
}

static void add_advice(Page *page, const CallTree *tree)
{
    Report advice = { 0 };
    report_add_tree_advice(&advice, tree);
    for (size_t i = 0; i < advice.notes.count; i++)
        page_add(page, ROLE_WARNING, TEXT(""), "• %.*s", TEXT_ARG(advice.notes.at[i]));
    report_free(&advice);
}

static void add_time(Page *page, const Trace *trace, Interval time)
{
    const int64_t length = time.end - time.start;
    if (length > 0)
        page_add(page, ROLE_TEXT, TEXT("Time"), "%s to %s (%s)",
                 units_time(time.start - trace->facts.start, length / 1000).text,
                 units_time(time.end - trace->facts.start, length / 1000).text,
                 units_duration(length).text);
}

/* The time between two regions is not selected, so each has a line. */
static void add_times(Page *page, const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    const Interval bounds = tree->scope.bounds;
    for (size_t i = 0; i < tree->selection.steps.count; i++) {
        const Step *step = &tree->selection.steps.at[i];
        if (step->kind != STEP_TIME || step->off)
            continue;
        Region region = region_resolve(trace, step->value);
        add_time(
            page, trace,
            (Interval){ MAX(region.time.start, bounds.start), MIN(region.time.end, bounds.end) });
        column_free(&region.threads);
    }
    if (!selection_has(&tree->selection, STEP_TIME))
        add_time(page, trace, bounds);
}

static void add_selection(PageWork *work, const CallTree *tree)
{
    Page *page = &work->page;
    const Measure *measure = &tree->measures[0];
    const TraceFacts *facts = &tree->profile->trace->facts;
    const bool has_events = !measure_is_summed(measure);
    const bool is_count =
        has_events && measure->sum.value == measure->sum.count && !shown_interval(tree, 0);

    page_add(page, ROLE_TEXT, measure->name, "%s%s%s, %s of the whole",
             is_count ? "" : shown_amount(tree, 0, measure->sum.value).text,
             is_count || !has_events ? "" : " in ",
             has_events ? page_event_count(measure, measure->sum.count).text : "",
             units_percent(units_share(measure->sum.value, measure->whole.value)).text);
    const bool base_has_events = tree->compared && !measure_is_summed(&measure[1]);
    if (tree->compared)
        page_add(page, ROLE_TEXT, TEXT("Base"), "%s%s%s%s",
                 shown_amount(tree, 1, measure[1].sum.value).text, base_has_events ? " in " : "",
                 base_has_events ? page_event_count(&measure[1], measure[1].sum.count).text : "",
                 measure[1].is_normalized ? ", scaled to the same total" : "");
    if (facts_have_duration(facts))
        add_times(page, tree);
    page_add_hottest(work, tree, false);
    const Cadence cadence = cadence_of(tree);
    if (facts->has_lag && cadence.samples)
        page_add(page, ROLE_TEXT, TEXT("Event lag"), "%s on average, %s at most, at %s",
                 units_milliseconds(cadence.mean_lag).text,
                 units_milliseconds(cadence.max_lag).text,
                 units_time(cadence.max_lag_at - facts->start, 1000000).text);
    const int64_t asked = tree->profile->trace->metrics.at[measure->metric].interval;
    if (cadence.gaps)
        page_add(page, ROLE_TEXT, TEXT("Real interval"), "%.2f ms, at most %.2f ms off%s%s",
                 cadence.mean_gap, cadence.gap_spread, asked ? "; asked for " : "",
                 asked ? units_duration(asked).text : "");
}

static void add_breakdown(Page *page, const CallTree *tree, Grouping grouping, const char *heading)
{
    const Measure *measure = &tree->measures[0];
    Table *table = weight_table(tree, grouping);
    const Tally *tally = weight_table_tally(table);
    page_heading(page, heading);
    for (size_t position = 0; position < table->row_count; position++) {
        const size_t row = table_row(table, position);
        const int64_t value = tally_self(tally, row)->value;
        const double share = units_share(value, measure->sum.value);
        const Text name = tally->keys.at[row].name;
        if (!value)
            continue;
        PageLine *line = page_add(page, ROLE_TEXT, name.size ? name : TEXT("(none)"), "%9s %6s",
                                  shown_amount(tree, 0, value).text, units_percent(share).text);
        line->share = share;
        if (grouping == GROUP_CATEGORIES)
            line->category = line->label;
    }
    table_free(table);
}

/* Where waits were recorded beside the CPU's time, the states are shares of both. */
static void add_states(Page *page, const CallTree *tree, const Progress *progress)
{
    const Trace *trace = tree->profile->trace;
    const MetricId with_waits = trace_metric_that(trace, MEASURES_THREAD_TIME);
    if (measure_is_summed(&tree->measures[0]))
        return;
    if (tree->compared || with_waits == NO_ID) {
        add_breakdown(page, tree, GROUP_STATES, "States");
        return;
    }
    const char *name = trace_string(trace, trace->metrics.at[with_waits].name);
    Selection selection = selection_copy(&tree->selection);
    selection_set_metric(&selection, name);
    Error error;
    CallTree *whole = call_tree_new_flat(tree->profile, &selection, progress, &error);
    char *heading = alloc_printf("States, as shares of %s", name);
    if (whole) {
        add_breakdown(page, whole, GROUP_STATES, heading);
        call_tree_free(whole);
    }
    free(heading);
    selection_free(&selection);
}

static void add_recording(Page *page, const Report *info, const char *heading)
{
    static const char *const FACTS[] = { "duration", "processes", "threads",
                                         "slices",   "sched",     "counters" };
    page_heading(page, heading);
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        const Fact *fact = report_find_fact(info, FACTS[i]);
        const int64_t value = fact->cell.integer;
        if (fact->column.title && !fact->cell.missing)
            page_add(page, ROLE_TEXT, text_of(fact->column.title), "%s",
                     (fact->column.unit == UNIT_COUNT ? units_count : units_duration)(value).text);
    }
    const Table *inputs = report_find_table(info, "inputs"),
                *settings = report_find_table(info, "settings");
    size_t setting = 0;
    for (size_t row = 0; row < MIN(inputs->row_count, (size_t)INPUT_LIMIT); row++) {
        const Text path = table_value(inputs, row, "path").text;
        page_add(page, ROLE_TEXT, TEXT("File"), "%s (%s, %s)", path.at,
                 table_value(inputs, row, "format").text.at,
                 units_bytes(table_value(inputs, row, "bytes").integer).text);
        for (; setting < settings->row_count &&
               text_equal(table_value(settings, setting, "input").text, path);
             setting++)
            page_add(page, ROLE_TEXT, table_value(settings, setting, "key").text, "%s",
                     table_value(settings, setting, "value").text.at);
    }
    if (inputs->row_count > INPUT_LIMIT)
        page_add(page, ROLE_FAINT, TEXT(""), "and %zu more files", inputs->row_count - INPUT_LIMIT);
}

static void add_missing_symbols(Page *page, const Report *info)
{
    const Table *table = report_find_table(info, "missing_symbols");
    for (size_t position = 0; table && position < table->row_count; position++) {
        const size_t row = table_row(table, position);
        const int64_t whole = info->tree->measures[0].sum.value;
        page_add(page, ROLE_TEXT, table_value(table, row, "name").text, "self %s, total %s: %s",
                 units_percent(units_share(table_value(table, row, "self").integer, whole)).text,
                 units_percent(units_share(table_value(table, row, "total").integer, whole)).text,
                 table_value(table, row, "problem").text.at);
        for (Text places = table_value(table, row, "searched").text; places.size;) {
            const Text place = text_split(&places, '\n');
            page_add(page, ROLE_FAINT, TEXT("  looked at"), "%.*s", TEXT_ARG(place));
        }
    }
}

static void describe_selection(void *argument, const CallTree *tree, const Progress *progress)
{
    PageWork *work = argument;
    if (tree->measures[0].metric == NO_ID || progress_cancelled(progress))
        return;
    add_selection(work, tree);
    add_states(&work->page, tree, progress);
    add_breakdown(&work->page, tree, GROUP_CATEGORIES, "Categories");
}

static void describe_recording(void *argument, const CallTree *tree, const Progress *progress)
{
    Page *page = &((PageWork *)argument)->page;
    ViewRequest request = { tree->profile, &tree->selection, .style.format = OUTPUT_PANE,
                            .progress = progress, .tree = tree };
    const Selection everything = { 0 };
    Report info, base = { 0 };
    Error error;
    bool built = view_build(&info_view, &request, &info, &error);
    request = (ViewRequest){ tree->profile->base, &everything, .style = request.style,
                             .progress = progress };
    built = built && (!request.profile || view_build(&info_view, &request, &base, &error));
    if (built) {
        add_warnings(page, &info, "");
        if (base.view)
            add_warnings(page, &base, "in the base: ");
        add_advice(page, tree);
        add_recording(page, &info, page->lines.count ? "Settings" : "");
        page_heading(page, "Code without symbols");
        add_missing_symbols(page, &info);
    }
    if (built && base.view) {
        add_recording(page, &base, "Base");
        add_missing_symbols(page, &base);
    }
    report_free(&info);
    report_free(&base);
}

static void update_selection(Pane *pane, unsigned changes)
{
    static const JobType SELECTION = { sizeof(PageWork), describe_selection, NULL,
                                       page_work_release };
    if (changes & CHANGED_TREE)
        page_pane_start(pane, &SELECTION, NULL);
}

static void update_recording(Pane *pane, unsigned changes)
{
    static const JobType RECORDING = { sizeof(PageWork), describe_recording, NULL,
                                       page_work_release };
    if (!(changes & CHANGED_TREE))
        return;
    Page opening = { 0 };
    page_heading(&opening, "Warnings");
    for (Text problems = buffer_text(&pane->browser->config.problems); problems.size;) {
        const Text problem = text_split(&problems, '\n');
        page_add(&opening, ROLE_WARNING, TEXT(""), "• %.*s", TEXT_ARG(problem));
    }
    page_pane_start(pane, &RECORDING, &opening);
}

static int selection_rows(Pane *pane)
{
    const PageWork *work = ((const PagePane *)pane->state)->job.result;
    if (pane->browser->tree->measures[0].metric == NO_ID)
        return PANE_ABSENT;
    return work ? (int)MIN(work->page.lines.count, (size_t)PANE_FLEXIBLE) : 1;
}

static const PaneAction ACTIONS[] = { { ACTION_COPY, "copy", .help = "copy the whole page" },
                                      { 0 } };

const PaneType selection_pane = {
    .name = "Selection",
    .help =
        "What the breadcrumbs leave, by state and by category. The real interval is the mean time "
        "between a thread's samples, with the largest deviation; event lag is how long events "
        "waited for the event loop.",
    .actions = ACTIONS,
    .state_size = sizeof(PagePane),
    .update = update_selection,
    .close = page_pane_close,
    .rows = selection_rows,
    .draw = page_pane_draw,
    .act = page_pane_act,
};

const PaneType recording_pane = {
    .name = "Recording",
    .help = "What was skipped, lost or guessed; how the trace was recorded; and each load object "
            "that lacks symbols, with the places that were tried.",
    .actions = ACTIONS,
    .state_size = sizeof(PagePane),
    .update = update_recording,
    .close = page_pane_close,
    .draw = page_pane_draw,
    .act = page_pane_act,
};

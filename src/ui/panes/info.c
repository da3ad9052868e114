/* The pages of the Info screen: the selection; and the recording, with warnings and missing
 * symbols. */
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "report/report.h"
#include "report/table/units.h"
#include "report/table/weight_table.h"
#include "ui/widgets/page_pane.h"

enum { INPUT_LIMIT = 200 };

static void add_trace_warnings(Page *page, const Trace *trace, const char *prefix)
{
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        const char *message = trace_string(trace, warning->message);
        const Role role = warning->severity == WARNING_NOTE ? ROLE_TEXT : ROLE_WARNING;
        if (warning->count > 1)
            page_add(page, role, TEXT(""), "• %s%s (%s)", prefix, message,
                     units_count((int64_t)warning->count).text);
        else
            page_add(page, role, TEXT(""), "• %s%s", prefix, message);
    }
}

static void add_warnings(Page *page, const CallTree *tree)
{
    add_trace_warnings(page, tree->profile->trace, "");
    if (tree->profile->base)
        add_trace_warnings(page, tree->profile->base->trace, "in the base: ");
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
    const bool is_count = measure->sum.value == measure->sum.count;

    page_add(page, ROLE_TEXT, measure->name, "%s%s%s, %s of the whole",
             is_count ? "" : units_amount(measure->sum.value, measure->unit).text,
             is_count ? "" : " in ", page_event_count(measure, measure->sum.count).text,
             units_percent(units_share(measure->sum.value, measure->whole.value)).text);
    if (tree->compared)
        page_add(page, ROLE_TEXT, TEXT("Base"), "%s in %s%s",
                 units_amount(measure[1].sum.value, measure->unit).text,
                 page_event_count(&measure[1], measure[1].sum.count).text,
                 measure[1].is_normalized ? ", scaled to the same total" : "");
    if (facts->has_time)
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
        PageLine *line =
            page_add(page, ROLE_TEXT, name.size ? name : TEXT("(none)"), "%9s %6s",
                     units_amount(value, measure->unit).text, units_percent(share).text);
        line->share = share;
        if (grouping == GROUP_CATEGORIES)
            line->category = line->label;
    }
    table_free(table);
}

/* Where waits were recorded beside the CPU's time, the states are shares of both. */
static void add_states(Page *page, const CallTree *tree, const Progress *progress)
{
    static const char *const WITH_WAITS[] = { "thread-time", "wall" };
    for (size_t i = 0; !tree->compared && i < COUNT_OF(WITH_WAITS); i++) {
        if (metric_named(tree->profile->trace, WITH_WAITS[i]) == NO_ID)
            continue;
        Selection selection = selection_copy(&tree->selection);
        selection_set_metric(&selection, WITH_WAITS[i]);
        Error error;
        CallTree *whole = call_tree_new_flat(tree->profile, &selection, progress, &error);
        char *heading = alloc_printf("States, as shares of %s", WITH_WAITS[i]);
        if (whole) {
            add_breakdown(page, whole, GROUP_STATES, heading);
            call_tree_free(whole);
        }
        free(heading);
        selection_free(&selection);
        return;
    }
    add_breakdown(page, tree, GROUP_STATES, "States");
}

static void add_count(Page *page, Text label, size_t count)
{
    if (count)
        page_add(page, ROLE_TEXT, label, "%s", units_count((int64_t)count).text);
}

static void add_recording(Page *page, const Trace *trace, const char *heading)
{
    page_heading(page, heading);
    if (trace->facts.has_time)
        page_add(page, ROLE_TEXT, TEXT("Duration"), "%s",
                 units_duration(trace->facts.end - trace->facts.start).text);
    /* The idle task is in every trace. */
    add_count(page, TEXT("Processes"), trace->processes.count - 1);
    add_count(page, TEXT("Threads"), trace->threads.count - 1);
    add_count(page, TEXT("Slices"), trace->slices.ts.count);
    add_count(page, TEXT("Scheduling events"), trace->sched.ts.count);
    add_count(page, TEXT("Counter values"), trace->counters.ts.count);
    size_t setting = 0;
    for (size_t i = 0; i < MIN(trace->inputs.count, (size_t)INPUT_LIMIT); i++) {
        const InputFile *input = &trace->inputs.at[i];
        page_add(page, ROLE_TEXT, TEXT("File"), "%s (%s, %s)", trace_string(trace, input->path),
                 trace_string(trace, input->format), units_bytes((int64_t)input->size).text);
        for (; setting < trace->settings.count && trace->settings.at[setting].input <= i; setting++)
            page_add(page, ROLE_TEXT, trace_text(trace, trace->settings.at[setting].key), "%s",
                     trace_string(trace, trace->settings.at[setting].value));
    }
    if (trace->inputs.count > INPUT_LIMIT)
        page_add(page, ROLE_FAINT, TEXT(""), "and %zu more files",
                 trace->inputs.count - INPUT_LIMIT);
}

static void add_missing_symbols(Page *page, const CallTree *tree)
{
    const Measure *measure = &tree->measures[0];
    Table *table = weight_table_of(tree, GROUP_OBJECTS, tally_unnamed(tree));
    table_sort(table, WEIGHT_TABLE_MAIN_COLUMN, false);
    const Tally *tally = weight_table_tally(table);
    page_heading(page, "Code without symbols");
    for (size_t position = 0; position < table->row_count; position++) {
        const size_t row = table_row(table, position);
        const FunctionInfo info = call_tree_function(tree, tally->keys.at[row].function);
        if (!info.unknown)
            continue;
        const Symbols *symbols = info.profile->symbols;
        const ObjectReport object =
            symbols_object(symbols, symbols_function(symbols, info.id)->object);
        page_add(
            page, ROLE_TEXT, info.name, "self %s, total %s%s%s",
            units_percent(units_share(tally_self(tally, row)->value, measure->sum.value)).text,
            units_percent(units_share(tally_total(tally, row)->value, measure->sum.value)).text,
            object.problem[0] ? ": " : "", object.problem);
        for (Text places = text_of(object.searched); places.size;) {
            const Text place = text_split(&places, '\n');
            page_add(page, ROLE_FAINT, TEXT("  looked at"), "%.*s", TEXT_ARG(place));
        }
    }
    table_free(table);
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
    PageWork *work = argument;
    add_warnings(&work->page, tree);
    add_recording(&work->page, tree->profile->trace, work->page.lines.count ? "Settings" : "");
    if (tree->profile->base)
        add_recording(&work->page, tree->profile->base->trace, "Base");
    if (!progress_cancelled(progress))
        add_missing_symbols(&work->page, tree);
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

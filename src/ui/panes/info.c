/* The page of the Info screen: warnings, the selection, the recording, and missing symbols. */
#include "analysis/tally.h"
#include "base/alloc.h"
#include "report/report.h"
#include "report/units.h"
#include "report/weight_table.h"
#include "ui/page_pane.h"

enum { INPUT_LIMIT = 200 };

static void add_warnings(Page *page, const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        const char *message = trace_string(trace, warning->message);
        const Role role = warning->severity == WARNING_NOTE ? ROLE_TEXT : ROLE_WARNING;
        if (warning->count > 1)
            page_add(page, role, TEXT(""), "• %s: %s", message,
                     units_count((int64_t)warning->count).text);
        else
            page_add(page, role, TEXT(""), "• %s", message);
    }
    Report advice = { 0 };
    report_add_advice(&advice, tree);
    for (size_t i = 0; i < advice.notes.count; i++)
        page_add(page, ROLE_WARNING, TEXT(""), "• %.*s", TEXT_ARG(advice.notes.at[i]));
    report_free(&advice);
}

static void add_selection(PageWork *work, const CallTree *tree)
{
    Page *page = &work->page;
    const Measure *measure = &tree->measures[0];
    const TraceFacts *facts = &tree->profile->trace->facts;
    const Interval bounds = tree->scope.bounds;
    const int64_t length = bounds.end - bounds.start;
    page_heading(page, "Selection");
    page_add(page, ROLE_TEXT, measure->name, "%s, %s of the whole; count %s",
             units_amount(measure->sum.value, measure->unit).text,
             units_percent(units_share(measure->sum.value, measure->whole.value)).text,
             units_count(measure->sum.count).text);
    if (facts->has_time && length > 0)
        page_add(page, ROLE_TEXT, TEXT("Time"), "%s to %s (%s)",
                 units_time(bounds.start - facts->start, length / 1000).text,
                 units_time(bounds.end - facts->start, length / 1000).text,
                 units_duration(length).text);
    page_add_hottest(work, tree, false);
    const Cadence cadence = cadence_of(tree);
    if (facts->has_lag && cadence.samples)
        page_add(page, ROLE_TEXT, TEXT("Event lag"), "%.2f ms on average, %.2f ms at most",
                 cadence.mean_lag, cadence.max_lag);
    if (cadence.gaps)
        page_add(page, ROLE_TEXT, TEXT("Real interval"), "%.2f ms ± %.2f", cadence.mean_gap,
                 cadence.gap_spread);
    if (cadence.gaps && tree->profile->trace->metrics.at[measure->metric].interval)
        page_add(page, ROLE_TEXT, TEXT("Interval asked for"), "%s",
                 units_duration(tree->profile->trace->metrics.at[measure->metric].interval).text);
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

static void add_recording(Page *page, const Trace *trace, const char *heading)
{
    page_heading(page, heading);
    if (trace->facts.has_time)
        page_add(page, ROLE_TEXT, TEXT("Duration"), "%s",
                 units_duration(trace->facts.end - trace->facts.start).text);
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
    Table *table = weight_table(tree, GROUP_FUNCTIONS);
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

static void describe(void *argument, const CallTree *tree, const Progress *progress)
{
    PageWork *work = argument;
    add_warnings(&work->page, tree);
    if (tree->measures[0].metric != NO_ID && !progress_cancelled(progress)) {
        add_selection(work, tree);
        add_breakdown(&work->page, tree, GROUP_STATES, "States");
        add_breakdown(&work->page, tree, GROUP_CATEGORIES, "Categories");
    }
    add_recording(&work->page, tree->profile->trace, "Recording");
    if (tree->profile->base)
        add_recording(&work->page, tree->profile->base->trace, "Base");
    add_missing_symbols(&work->page, tree);
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType INFO = { sizeof(PageWork), describe, NULL, page_work_release };
    if (!(changes & CHANGED_TREE))
        return;
    Page opening = { 0 };
    page_heading(&opening, "Warnings");
    for (Text problems = buffer_text(&pane->browser->config.problems); problems.size;) {
        const Text problem = text_split(&problems, '\n');
        page_add(&opening, ROLE_WARNING, TEXT(""), "• %.*s", TEXT_ARG(problem));
    }
    page_pane_start(pane, &INFO, &opening);
}

const PaneType info_pane = {
    .name = "Info",
    .help =
        "What was skipped, lost or guessed; the selection by state and category; how the trace was "
        "recorded; and each load object that lacks symbols, with the places that were tried.",
    .actions =
        (const PaneAction[]){ { ACTION_COPY, "copy", .help = "copy the whole page" }, { 0 } },
    .state_size = sizeof(PagePane),
    .update = update,
    .close = page_pane_close,
    .draw = page_pane_draw,
    .act = page_pane_act,
};

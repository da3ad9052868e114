/* All that is known of the current function: its whole name, its weights and where it is from. */
#include "analysis/calls/sums.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "report/report.h"
#include "report/table/shown_weight.h"
#include "symbols/names.h"
#include "ui/widgets/page_pane.h"

enum { AMOUNT_WIDTH = 8, SHARE_WIDTH = 6, COUNT_WIDTH = 15, USUAL_ROWS = 7 };

static void add_change(Page *page, const CallTree *tree, Text label, const Weight *weights)
{
    const int64_t change = wrapping_subtract(weights[0].value, weights[1].value);
    page_add(page, ROLE_TEXT, label, "%*s → %*s  %*s%s", AMOUNT_WIDTH,
             shown_amount(tree, 1, weights[1].value).text, AMOUNT_WIDTH,
             shown_amount(tree, 0, weights[0].value).text, AMOUNT_WIDTH + 1,
             change ? shown_change(tree, change).text : "no change",
             change && change_is_noise(tree, weights) ? "  within sampling noise" : "");
}

static void add_amount(Page *page, const CallTree *tree, size_t index, const char *side,
                       Weight weight)
{
    const Measure *measure = &tree->measures[index];
    const bool is_count = measure->sum.value == measure->sum.count && !shown_interval(tree, index);
    const bool has_count = !is_count && !measure_is_summed(measure);
    const Figure count = page_event_count(measure, weight.count);
    const Figure share = units_percent(units_share(weight.value, measure->sum.value));
    Buffer label = { 0 };
    buffer_add(&label, text_of(side));
    if (tree->measure_count > 1 || measure->unit != UNIT_NANOSECONDS)
        buffer_printf(&label, " %.*s",
                      TEXT_ARG(shown_interval(tree, index) ? TEXT("time") : measure->name));
    page_add(page, ROLE_TEXT, buffer_text(&label), "%*s  %*s%*s", AMOUNT_WIDTH,
             shown_amount(tree, index, weight.value).text, SHARE_WIDTH, share.text,
             has_count ? COUNT_WIDTH + (weight.count != 1) : 0, has_count ? count.text : "");
    buffer_free(&label);
}

static void add_weights(Page *page, const CallTree *tree, FunctionId function)
{
    Neighbours found = neighbours_of(tree, &function, 1);
    if (tree->compared) {
        add_change(page, tree, TEXT("Total"), found.total);
        add_change(page, tree, TEXT("Self"), found.self);
    }
    for (size_t i = 0; !tree->compared && i < tree->measure_count; i++) {
        add_amount(page, tree, i, "Total", found.total[i]);
        add_amount(page, tree, i, "Self", found.self[i]);
    }
    neighbours_free(&found);
}

static void add_origin(Page *page, const FunctionInfo *info)
{
    Symbols *symbols = info->profile->symbols;
    const ObjectReport object =
        symbols_object(symbols, symbols_function(symbols, info->id)->object);
    const Frame definition = symbols_definition(symbols, info->id);
    const bool is_named_alike = text_equal(text_base_name(text_of(object.path)), info->object);
    if (definition.file)
        page_add(page, ROLE_TEXT, TEXT("Source"), definition.line ? "%s:%u" : "%s",
                 symbols_file_path(symbols, definition.file).at, definition.line);
    page_add(page, ROLE_TEXT, TEXT("Name"), "%.*s", TEXT_ARG(info->name));
    if (info->category.size)
        page_add(page, ROLE_TEXT, TEXT("Category"), "%.*s", TEXT_ARG(info->category));
    if (info->object.size)
        page_add(page, ROLE_TEXT, TEXT("Load object"), "%.*s",
                 TEXT_ARG(is_named_alike ? text_of(object.path) : info->object));
    if (info->object.size && object.path[0] && !is_named_alike)
        page_add(page, ROLE_TEXT, TEXT("Symbols from"), "%s", object.path);
    if (info->unknown && object.problem[0])
        page_add(page, ROLE_WARNING, TEXT(""), "%s", object.problem);
}

static void describe(void *argument, const CallTree *tree, const Progress *progress)
{
    PageWork *work = argument;
    if (work->function == NO_ID || progress_cancelled(progress))
        return;
    const FunctionInfo info = call_tree_function(tree, work->function);
    add_weights(&work->page, tree, work->function);
    page_add_hottest(work, tree, true);
    add_origin(&work->page, &info);
    Report advice = { 0 };
    report_add_function_advice(&advice, tree, work->function);
    for (size_t i = 0; i < advice.notes.count; i++)
        page_add(&work->page, ROLE_WARNING, TEXT(""), "%.*s", TEXT_ARG(advice.notes.at[i]));
    report_free(&advice);
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType DETAILS = { sizeof(PageWork), describe, NULL, page_work_release };
    if (changes & (CHANGED_TREE | CHANGED_FUNCTION))
        page_pane_start(pane, &DETAILS, NULL);
}

/* The same for every function, so that the other panes stay put. */
static int rows(Pane *pane)
{
    return pane->growth > 0 ? PANE_FLEXIBLE : USUAL_ROWS;
}

static void draw_title(Pane *pane, Surface rest)
{
    const Job *job = &((const PagePane *)pane->state)->job;
    const PageWork *work = job->result;
    if (!work || work->function == NO_ID)
        return;
    Buffer name = { 0 };
    name_shorten(&name, call_tree_function(job->tree, work->function).name,
                 (size_t)MAX(rest.width - 3, 1), "…");
    surface_print(rest, 0, 0, surface_style(rest, ROLE_STRONG), " %s ", buffer_string(&name));
    buffer_free(&name);
}

const PaneType details_pane = {
    .name = "Details",
    .help =
        "The current function's whole name, its weight in each metric that is a column, and where "
        "it comes from.",
    .state_size = sizeof(PagePane),
    .update = update,
    .close = page_pane_close,
    .rows = rows,
    .draw_title = draw_title,
    .draw = page_pane_draw,
    .act = page_pane_act,
};

/* All that is known of the current function: its whole name, its weights and where it is from. */
#include "analysis/tally.h"
#include "report/report.h"
#include "report/units.h"
#include "ui/page_pane.h"

static void add_weights(Page *page, const CallTree *tree, FunctionId function)
{
    Neighbours found = neighbours_of(tree, &function, 1);
    for (size_t i = 0; i < tree->measure_count; i++) {
        const Measure *measure = &tree->measures[i];
        const Weight self = found.self[i], total = found.total[i];
        page_add(page, ROLE_TEXT, measure->is_base ? TEXT("Base") : measure->name,
                 "self %s (%s), total %s (%s), count %s",
                 units_amount(self.value, measure->unit).text,
                 units_percent(units_share(self.value, measure->sum.value)).text,
                 units_amount(total.value, measure->unit).text,
                 units_percent(units_share(total.value, measure->sum.value)).text,
                 units_count(total.count).text);
    }
    if (tree->compared && change_is_noise(tree, found.total))
        page_add(page, ROLE_TEXT, TEXT("Change"), "within what sampling noise explains");
    neighbours_free(&found);
}

static void add_origin(Page *page, const FunctionInfo *info)
{
    Symbols *symbols = info->profile->symbols;
    const ObjectReport object =
        symbols_object(symbols, symbols_function(symbols, info->id)->object);
    const Frame definition = symbols_definition(symbols, info->id);
    if (info->object.size)
        page_add(page, ROLE_TEXT, TEXT("Load object"), "%.*s%s%s", TEXT_ARG(info->object),
                 object.path[0] ? "  " : "", object.path);
    if (definition.file)
        page_add(page, ROLE_TEXT, TEXT("Source"), "%s:%u",
                 symbols_file_path(symbols, definition.file).at, definition.line);
    if (info->category.size)
        page_add(page, ROLE_TEXT, TEXT("Category"), "%.*s", TEXT_ARG(info->category));
    if (info->unknown && object.problem[0])
        page_add(page, ROLE_WARNING, TEXT(""), "%s", object.problem);
}

static void describe(void *argument, const CallTree *tree, const Progress *progress)
{
    PageWork *work = argument;
    if (work->function == NO_ID || progress_cancelled(progress))
        return;
    const FunctionInfo info = call_tree_function(tree, work->function);
    page_add(&work->page, ROLE_STRONG, TEXT(""), "%.*s", TEXT_ARG(info.name));
    add_weights(&work->page, tree, work->function);
    add_origin(&work->page, &info);
    page_add_hottest(work, tree, true);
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

const PaneType details_pane = {
    .name = "Details",
    .help =
        "The current function's whole name, its weight in each metric that is a column, and where "
        "it comes from.",
    .state_size = sizeof(PagePane),
    .update = update,
    .close = page_pane_close,
    .draw = page_pane_draw,
    .act = page_pane_act,
};

/* All that is known of the current function: its whole name, its weights and where it is from. */
#include "analysis/calls/tally.h"
#include "base/numbers.h"
#include "model/units.h"
#include "report/report.h"
#include "ui/widgets/page_pane.h"

static void add_change(Page *page, const CallTree *tree, Text label, const Weight *weights)
{
    const Unit unit = tree->measures[0].unit;
    const int64_t change = wrapping_subtract(weights[0].value, weights[1].value);
    page_add(page, ROLE_TEXT, label, "%s → %s, %s%s", units_amount(weights[1].value, unit).text,
             units_amount(weights[0].value, unit).text,
             change ? units_change(change, unit).text : "no change",
             change && change_is_noise(tree, weights) ? ", which sampling noise explains" : "");
}

static void add_amount(Buffer *line, const char *label, int64_t value, const Measure *measure)
{
    if (value)
        buffer_printf(line, "%s %s (%s)", label, units_amount(value, measure->unit).text,
                      units_percent(units_share(value, measure->sum.value)).text);
    else
        buffer_printf(line, "%s 0", label);
}

static void add_weights(Page *page, const CallTree *tree, FunctionId function)
{
    Neighbours found = neighbours_of(tree, &function, 1);
    if (tree->compared) {
        add_change(page, tree, TEXT("Self"), found.self);
        add_change(page, tree, TEXT("Total"), found.total);
    }
    for (size_t i = 0; !tree->compared && i < tree->measure_count; i++) {
        const Measure *measure = &tree->measures[i];
        Buffer line = { 0 };
        add_amount(&line, "self", found.self[i].value, measure);
        add_amount(&line, ", total", found.total[i].value, measure);
        if (found.total[i].count != found.total[i].value)
            buffer_printf(&line, " in %s", page_event_count(measure, found.total[i].count).text);
        page_add(page, ROLE_TEXT, measure->name, "%s", buffer_string(&line));
        buffer_free(&line);
    }
    neighbours_free(&found);
}

static void add_origin(Page *page, const FunctionInfo *info)
{
    Symbols *symbols = info->profile->symbols;
    const ObjectReport object =
        symbols_object(symbols, symbols_function(symbols, info->id)->object);
    const Frame definition = symbols_definition(symbols, info->id);
    if (info->object.size)
        page_add(page, ROLE_TEXT, TEXT("Load object"), "%.*s",
                 TEXT_ARG(text_equal(text_base_name(text_of(object.path)), info->object)
                              ? text_of(object.path)
                              : info->object));
    if (definition.file)
        page_add(page, ROLE_TEXT, TEXT("Source"), "%s:%u",
                 symbols_file_path(symbols, definition.file).at, definition.line);
    if (info->object.size && object.path[0] &&
        !text_equal(text_base_name(text_of(object.path)), info->object))
        page_add(page, ROLE_TEXT, TEXT("Symbols from"), "%s", object.path);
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

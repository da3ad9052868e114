/* The callers and the callees of the current function, or of a stack fragment around it that the
 * user extends at either end. The callers' pane holds the state of both. */
#include "analysis/tally.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "report/report.h"
#include "report/units.h"
#include "symbols/names.h"
#include "ui/function_label.h"
#include "ui/table_view.h"

enum { CALLERS, CALLEES, SIDES, CRUMB_WIDTH = 20 };

typedef struct {
    IdColumn fragment;

    Table *tables[SIDES];
    IdColumn functions[SIDES]; /* by row; NO_ID for the fragment's own weight */
    Report advice;
} NeighboursWork;

typedef struct {
    Job job;
    FunctionId centre;
    IdColumn fragment; /* from caller to callee */
    TableView views[SIDES];
} NeighboursPane;

static void add_row(Table *table, const CallTree *tree, Text name, const Weight *part,
                    const Weight *whole)
{
    const Cell share = REAL_CELL(units_share(part[0].value, whole[0].value));
    const int64_t change = tree->compared ? wrapping_subtract(part[0].value, part[1].value) : 0;
    if (tree->compared)
        table_add_row(table, (Cell[]){ INTEGER_CELL(part[1].value), INTEGER_CELL(part[0].value),
                                       INTEGER_CELL(change), TEXT_CELL(name) });
    else
        table_add_row(table, (Cell[]){ INTEGER_CELL(part[0].value), share, TEXT_CELL(name) });
}

static void make_table(NeighboursWork *work, int side, const CallTree *tree,
                       const Neighbours *found)
{
    const Unit unit = tree->measures[0].unit;
    const Tally *tally = side == CALLERS ? &found->callers : &found->callees;
    Table *table = work->tables[side] = table_new(NULL, NULL);
    if (tree->compared)
        table_add_column(table,
                         (TableColumn){ "base", "Base", CELL_AMOUNT, unit, COLUMN_OPTIONAL, 0 });
    table_add_column(table,
                     (TableColumn){ "total", "Total", CELL_AMOUNT, unit, COLUMN_OPTIONAL, 0 });
    table_add_column(table, tree->compared
                                ? (TableColumn){ "change", "Change", CELL_CHANGE, .unit = unit }
                                : (TableColumn){ "share", "%", .type = CELL_SHARE });
    table_add_column(table, (TableColumn){ "name", "Function", .type = CELL_NAME });
    for (size_t row = 0; row < tally->keys.count; row++) {
        add_row(table, tree, tally->keys.at[row].name, tally_total(tally, row), found->total);
        column_push(&work->functions[side], tally->keys.at[row].function);
    }
    if (side == CALLEES && (found->self[0].count || (tree->compared && found->self[1].count))) {
        add_row(table, tree, TEXT("(self)"), found->self, found->total);
        column_push(&work->functions[side], NO_ID);
    }
    table_sort(table, table->columns.count - 2, false);
}

static void find_neighbours(void *argument, const CallTree *tree, const Progress *progress)
{
    NeighboursWork *work = argument;
    if (!work->fragment.count)
        return;
    Neighbours found = neighbours_of(tree, work->fragment.at, work->fragment.count);
    for (int side = 0; side < SIDES; side++)
        make_table(work, side, tree, &found);
    neighbours_free(&found);
    if (!progress_cancelled(progress))
        report_add_function_advice(&work->advice, tree, work->fragment.at[0]);
}

static void release_neighbours(void *argument)
{
    NeighboursWork *work = argument;
    column_free(&work->fragment);
    report_free(&work->advice);
    for (int side = 0; side < SIDES; side++) {
        if (work->tables[side])
            table_free(work->tables[side]);
        column_free(&work->functions[side]);
    }
}

static void neighbours_done(Pane *pane, void *argument)
{
    NeighboursPane *state = pane->state;
    const NeighboursWork *work = argument;
    for (int side = 0; side < SIDES; side++) {
        state->views[side].headless = state->views[side].shy = state->views[side].fixed_order =
            true;
        table_view_set(&state->views[side], work->tables[side]);
    }
}

static void start(Pane *callers, bool moved)
{
    static const JobType NEIGHBOURS = { sizeof(NeighboursWork), find_neighbours, neighbours_done,
                                        release_neighbours };
    NeighboursPane *state = callers->state;
    NeighboursWork request = { 0 };
    if (state->fragment.count)
        column_append(&request.fragment, state->fragment.at, state->fragment.count);
    for (int side = 0; moved && side < SIDES; side++)
        state->views[side].scroll.cursor = 0;
    job_start(&state->job, callers, &NEIGHBOURS, &request);
}

static void update(Pane *pane, unsigned changes)
{
    NeighboursPane *state = pane->state;
    const FunctionId function = pane->browser->current.function;
    const bool ids_are_void =
        changes & CHANGED_PROFILE ||
        (changes & CHANGED_TREE && state->job.tree && state->job.tree->compared);
    const bool moved = function != state->centre;
    if (moved || ids_are_void) {
        state->centre = function;
        state->fragment.count = 0;
        if (function != NO_ID)
            column_push(&state->fragment, function);
    }
    if (moved || changes & CHANGED_TREE)
        start(pane, !ids_are_void && moved);
}

static void close_neighbours(Pane *pane)
{
    NeighboursPane *state = pane->state;
    for (int side = 0; side < SIDES; side++)
        table_view_free(&state->views[side]);
    column_free(&state->fragment);
    job_free(&state->job);
}

static NeighboursPane *state_of(Pane *pane)
{
    return browser_pane(pane->browser, &callers_pane)->state;
}

static int side_of(const Pane *pane)
{
    return pane->type == &callers_pane ? CALLERS : CALLEES;
}

static void draw_title(Pane *pane, Surface rest)
{
    const NeighboursPane *state = state_of(pane);
    const NeighboursWork *work = state->job.result;
    if (!work)
        return;
    Buffer names = { 0 };
    for (size_t i = 0; work->fragment.count > 1 && i < work->fragment.count; i++) {
        buffer_add(&names, i ? TEXT("› ") : TEXT(" "));
        name_shorten(&names, call_tree_function(state->job.tree, work->fragment.at[i]).name,
                     CRUMB_WIDTH, "…");
        buffer_add_char(&names, ' ');
    }
    const bool unsure = work->advice.notes.count && side_of(pane) == CALLERS;
    const int x = surface_text(rest, 0, 0, surface_style(rest, ROLE_WARNING),
                               unsure ? TEXT(" unsure ") : TEXT(""));
    surface_fit(rest, x, 0, rest.width - x, surface_style(rest, ROLE_MARK), buffer_text(&names));
    buffer_free(&names);
}

static void draw(Pane *pane, Surface surface)
{
    NeighboursPane *state = state_of(pane);
    const NeighboursWork *work = state->job.result;
    TableView *view = &state->views[side_of(pane)];
    if (!view->table)
        return;
    const size_t names = view->table->columns.count - 1;
    const Surface body = table_view_begin_until(view, surface, names);
    int y = 0;
    for (size_t at = view->scroll.top; y < body.height && at < view->scroll.count; y++, at++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        const size_t row = table_row(view->table, at);
        const FunctionId function = work->functions[side_of(pane)].at[row];
        const FunctionInfo info = function == NO_ID
                                      ? (FunctionInfo){ TEXT("(self)"), .unknown = true }
                                      : call_tree_function(state->job.tree, function);
        table_view_draw_cells(view, line, row, names);
        function_label_draw(pane->browser, line, table_view_column_x(view, names), &info, PLAIN);
        table_view_finish_row(view, pane, line, at);
        function_label_draw_category(line, info.category);
    }
    if (!y)
        surface_text(body, 1, y++, surface_style(body, ROLE_FAINT), TEXT("none in this selection"));
    if (side_of(pane) == CALLERS && work->advice.notes.count)
        surface_wrap(surface_part(body, 1, 0, body.width - 2, body.height), y,
                     surface_style(body, ROLE_FAINT), work->advice.notes.at[0]);
}

static void extend(NeighboursPane *state, int side, FunctionId function)
{
    IdColumn *fragment = &state->fragment;
    column_push(fragment, function);
    if (side == CALLERS) {
        memmove(fragment->at + 1, fragment->at, (fragment->count - 1) * sizeof *fragment->at);
        fragment->at[0] = function;
    }
}

static void retract(NeighboursPane *state, int side)
{
    IdColumn *fragment = &state->fragment;
    fragment->count--;
    if (side == CALLERS)
        memmove(fragment->at, fragment->at + 1, fragment->count * sizeof *fragment->at);
}

static bool narrow(Pane *pane, Action action, const IdColumn *fragment, FunctionId function)
{
    const CallTree *tree = state_of(pane)->job.tree;
    Subject subject = subject_of_function(tree, function);
    Text *names = ALLOC(Text, fragment->count);
    for (size_t i = 0; i < fragment->count; i++)
        names[i] = call_tree_function(tree, fragment->at[i]).name;
    subject.path = names;
    subject.path_length = fragment->count;
    const bool taken = narrow_act(pane->browser, action, &subject);
    free(names);
    return taken;
}

static bool act(Pane *pane, Action action)
{
    NeighboursPane *state = state_of(pane);
    const NeighboursWork *work = state->job.result;
    const int side = side_of(pane);
    if (!state->views[side].table || state->job.tree != pane->browser->tree)
        return false;
    const size_t row = table_view_row(&state->views[side]);
    const FunctionId function = row == NO_ID ? NO_ID : work->functions[side].at[row];
    if (action == ACTION_ENTER && function != NO_ID) {
        browser_set_function(pane->browser, function, 0);
        return true;
    }
    if (action != ACTION_EXTEND && action != ACTION_RETRACT)
        return table_view_act(&state->views[side], pane, action) ||
               narrow(pane, action, &work->fragment, function == NO_ID ? state->centre : function);
    if (action == ACTION_EXTEND && function != NO_ID)
        extend(state, side, function);
    else if (action == ACTION_RETRACT && state->fragment.count > 1)
        retract(state, side);
    start(browser_pane(pane->browser, &callers_pane), true);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    return table_view_mouse(&state_of(pane)->views[side_of(pane)], event);
}

static const PaneAction ACTIONS[] = {
    { ACTION_ENTER, "go", .help = "make this the current function" },
    { ACTION_EXTEND, "extend", .help = NULL },
    { ACTION_RETRACT, "retract", .help = NULL },
    { ACTION_FILTER_MENU, "filter", .help = "filter by this function, or by the fragment" },
    { 0 },
};

const PaneType callers_pane = {
    .name = "Callers",
    .help = "Who calls the current function, each with the part of its total that came that way.",
    .actions = ACTIONS,
    .state_size = sizeof(NeighboursPane),
    .update = update,
    .close = close_neighbours,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

const PaneType callees_pane = {
    .name = "Callees",
    .help = "What the current function calls, each with the part of its total that went there.",
    .actions = ACTIONS,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

/* The callers and the callees of the current function, or of a stack fragment around it that the
 * user extends at either end. The callers' pane holds the state of both. */
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "report/report.h"
#include "report/table/weight_table.h"
#include "symbols/names.h"
#include "ui/panes/source.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/table.h"

enum { CALLERS, CALLEES, SIDES, CRUMB_WIDTH = 20, NAME_NEED = 20, TITLED_WIDTH = 50, FEW_ROWS = 5 };

typedef struct {
    IdColumn fragment;

    CallTree within; /* borrows all from the tree, but its whole is the fragment */
    Table *tables[SIDES];

    Report advice;
} NeighboursWork;

typedef struct {
    Job job;
    FunctionId centre;
    IdColumn fragment; /* from caller to callee */
    TableWidget views[SIDES];
} NeighboursPane;

static Table *make_table(const CallTree *tree, Tally tally)
{
    Table *table = weight_table_of(tree, GROUP_NEIGHBOURS, tally);
    table_sort(table, WEIGHT_TABLE_MAIN_COLUMN, false);
    if (!tree->compared)
        table->columns.at[0].flags |= COLUMN_OPTIONAL; /* its share says more */
    return table;
}

static void find_neighbours(void *argument, const CallTree *tree, const Progress *progress)
{
    NeighboursWork *work = argument;
    if (!work->fragment.count)
        return;
    Neighbours found = neighbours_of(tree, work->fragment.at, work->fragment.count);
    bool has_self = false;
    work->within = *tree;
    for (size_t i = 0; i < tree->measure_count; i++) {
        has_self |= found.self[i].count != 0;
        if (!tree->compared)
            work->within.measures[i].sum = found.total[i];
    }
    if (has_self) {
        column_push(&found.callees.keys, (TallyKey){ TEXT("(self)"), .function = NO_ID });
        column_append(&found.callees.self, found.self, tree->measure_count);
        column_append(&found.callees.total, found.self, tree->measure_count);
    }
    work->tables[CALLERS] = make_table(&work->within, found.callers);
    work->tables[CALLEES] = make_table(&work->within, found.callees);
    if (!progress_cancelled(progress))
        report_add_function_advice(&work->advice, tree, work->fragment.at[0]);
}

static FunctionId function_at(const Table *table, size_t row)
{
    return row == NO_ID ? NO_ID : weight_table_tally(table)->keys.at[row].function;
}

static void release_neighbours(void *argument)
{
    NeighboursWork *work = argument;
    column_free(&work->fragment);
    report_free(&work->advice);
    for (int side = 0; side < SIDES; side++)
        if (work->tables[side])
            table_free(work->tables[side]);
}

static void neighbours_done(Pane *pane, void *argument)
{
    NeighboursPane *state = pane->state;
    const NeighboursWork *work = argument;
    for (int side = 0; side < SIDES; side++) {
        state->views[side].shy = state->views[side].fixed_order = true;
        state->views[side].need = NAME_NEED;
        state->views[side].peak =
            work->within.compared ? 0 : (double)work->within.measures[0].sum.value;
        table_widget_set(&state->views[side], work->tables[side]);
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
        table_widget_free(&state->views[side]);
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

/* Without source to show, the Profile screen is the tree's. */
static int rows(Pane *pane)
{
    Browser *browser = pane->browser;
    const bool yields = browser->screen == SCREEN_PROFILE && !source_needs_room(browser);
    return yields && pane->growth <= 0 ? FEW_ROWS : PANE_FLEXIBLE;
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
    TableWidget *view = &state->views[side_of(pane)];
    if (!view->table)
        return;
    const size_t names = table_find_column(view->table, "name");
    view->headless = state->job.tree->measure_count == 1 || surface.width < TITLED_WIDTH;
    const Surface body = table_widget_begin_until(view, surface, names);
    int y = 0;
    for (size_t at = view->scroll.top; y < body.height && at < view->scroll.count; y++, at++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        const size_t row = table_row(view->table, at);
        const FunctionId function = function_at(view->table, row);
        const FunctionInfo info = function == NO_ID
                                      ? (FunctionInfo){ TEXT("(self)"), .unknown = true }
                                      : call_tree_function(state->job.tree, function);
        table_widget_draw_cells(view, line, row, names);
        function_label_draw(pane->browser, line, table_widget_column_x(view, names), &info, PLAIN);
        table_widget_finish_row(view, pane, line, at);
        function_label_draw_category(line, info.category);
    }
    if (!y)
        surface_text(body, 1, y++, surface_style(body, ROLE_FAINT), TEXT("none in this selection"));
    if (side_of(pane) == CALLERS && work->advice.notes.count) {
        char *advice = alloc_printf("frame pointers skip its caller%s%s",
                                    REMEDY_ARG(pane->browser->profile->trace, LACK_CALLERS));
        surface_wrap(surface_part(body, 1, 0, body.width - 2, body.height), y,
                     surface_style(body, ROLE_WARNING), text_of(advice));
        free(advice);
    }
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
    const size_t row = table_widget_row(&state->views[side]);
    const FunctionId function = function_at(state->views[side].table, row);
    if (action == ACTION_ENTER && function != NO_ID) {
        browser_set_function(pane->browser, function, 0);
        return true;
    }
    if (action != ACTION_EXTEND && action != ACTION_RETRACT)
        return table_widget_act(&state->views[side], pane, action) ||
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
    return table_widget_mouse(&state_of(pane)->views[side_of(pane)], event);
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
    .help =
        "Who calls the current function, each with the part of its total that came that way. "
        "They are unsure if it has no frame of its own, since frame pointers then skip its caller.",
    .actions = ACTIONS,
    .state_size = sizeof(NeighboursPane),
    .update = update,
    .close = close_neighbours,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

const PaneType callees_pane = {
    .name = "Callees",
    .help = "What the current function calls, each with the part of its total that went there.",
    .actions = ACTIONS,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

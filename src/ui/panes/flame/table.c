/* The table beside the flame graph: threads, or leaf functions when the graph is inverted. */
#include "ui/widgets/table.h"
#include "report/table/weight_table.h"
#include "ui/narrow.h"
#include "ui/panes/flame/flame.h"

typedef struct {
    Job job; /* its work is a pointer to a Table */
    TableWidget view;
} FlameTablePane;

static void make_table(void *work, const CallTree *tree, const Progress *progress)
{
    (void)progress;
    *(Table **)work = weight_table(tree, tree->selection.invert ? GROUP_FUNCTIONS : GROUP_THREADS);
}

static void release_table(void *work)
{
    if (*(Table **)work)
        table_free(*(Table **)work);
}

static void table_done(Pane *pane, void *work)
{
    FlameTablePane *state = pane->state;
    const bool had_marks = state->view.marks.count;
    state->view.markable = state->view.shy = true;
    table_widget_set(&state->view, *(Table **)work);
    if (had_marks)
        flame_refilter(pane->browser);
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType TABLE = { sizeof(Table *), make_table, table_done, release_table };
    if (changes & CHANGED_TREE)
        job_start(&((FlameTablePane *)pane->state)->job, pane, &TABLE, NULL);
}

static void close_table(Pane *pane)
{
    FlameTablePane *state = pane->state;
    table_widget_free(&state->view);
    job_free(&state->job);
}

/* Steps of one kind add up, so those that the rows came from make way for the new ones. */
static Selection keep_chosen(const FlameTablePane *state)
{
    const CallTree *tree = state->job.tree;
    const TallyKey *keys = weight_table_tally(state->view.table)->keys.at;
    Selection selection = selection_copy(&tree->selection);
    IdColumn rows = table_widget_chosen(&state->view), threads = { 0 };
    while (selection.invert && selection.steps.count &&
           column_last(&selection.steps)->kind == STEP_LEAF)
        selection_remove(&selection, selection.steps.count - 1);
    for (size_t i = 0; i < rows.count; i++) {
        if (selection.invert)
            selection_add_name(&selection, STEP_LEAF, keys[rows.at[i]].name);
        else if (keys[rows.at[i]].id != NO_ID)
            column_push(&threads, keys[rows.at[i]].id);
    }
    if (threads.count) {
        selection_remove_kind(&selection, STEP_TID);
        selection_add_threads(&selection, tree->profile->trace, threads.at, threads.count);
    }
    column_free(&rows);
    column_free(&threads);
    return selection;
}

bool flame_table_filter(Browser *browser, Selection *selection)
{
    const FlameTablePane *state = browser_pane(browser, &flame_table_pane)->state;
    if (!state->view.marks.count || state->job.tree != browser->tree)
        return false;
    *selection = keep_chosen(state);
    return true;
}

static int rows(Pane *pane)
{
    const Table *table = ((FlameTablePane *)pane->state)->view.table;
    return table && table->row_count < PANE_FLEXIBLE ? (int)table->row_count + 1 : PANE_FLEXIBLE;
}

static void draw(Pane *pane, Surface surface)
{
    table_widget_draw(&((FlameTablePane *)pane->state)->view, pane, surface);
}

static bool act(Pane *pane, Action action)
{
    FlameTablePane *state = pane->state;
    const size_t row = table_widget_row(&state->view);
    if (row == NO_ID)
        return false;
    if (action == ACTION_ENTER &&
        (state->view.marks.count || !browser_has_preview(pane->browser))) {
        const Selection chosen = keep_chosen(state);
        browser_end_preview(pane->browser, true);
        browser_push(pane->browser, chosen);
        column_free(&state->view.marks);
        flame_refilter(pane->browser);
        return true;
    }
    if (table_widget_act(&state->view, pane, action)) {
        if (action == ACTION_MARK)
            flame_refilter(pane->browser);
        return true;
    }
    if (!state->job.tree->selection.invert)
        return false;
    const FunctionId function = weight_table_tally(state->view.table)->keys.at[row].function;
    const Subject subject = subject_of_function(state->job.tree, function);
    return narrow_act(pane->browser, action, &subject);
}

static bool mouse(Pane *pane, Mouse event)
{
    const bool taken = table_widget_mouse(&((FlameTablePane *)pane->state)->view, event);
    if (taken && event.modified)
        flame_refilter(pane->browser);
    return taken;
}

const PaneType flame_table_pane = {
    .name = "Samples",
    .help =
        "The selection by thread, or by leaf function when the graph is inverted. While rows are "
        "marked, the graph shows only those.",
    .actions =
        (const PaneAction[]){
            { ACTION_MARK, "mark", .help = "mark this row, to filter the graph" },
            { ACTION_ENTER, "keep",
              .help = "narrow every screen to the marked rows, or to this one" },
            { ACTION_SORT, "sort", .help = NULL },
            { ACTION_REVERSE, .help = NULL },
            { 0 },
        },
    .state_size = sizeof(FlameTablePane),
    .update = update,
    .close = close_table,
    .rows = rows,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

/* The call tree, from the roots or inverted. Its cursor is the current branch. */
#include <math.h>

#include "base/alloc.h"
#include "report/table/weight_table.h"
#include "ui/verdict.h"
#include "ui/widgets/chain_label.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/table.h"
#include "ui/widgets/tree_search.h"

enum { LEGIBLE_NAME = 18, ROOMY_NAME = 70, MARKER_WIDTH = 2, TRICKLE = 20 };

typedef struct {
    Outline *outline;
    Table *table;
} TreeWork;

typedef struct {
    Job job;
    TableWidget view; /* its rows are BranchIds: of each chain, the one that has self weight */
    Folds folds;
    FoldRows rows;           /* by position */
    BranchId link;           /* that has the cursor, while that is on its row */
    uint64_t cursor_keys[2]; /* direct and inverted */
    bool follows_heaviest;   /* the user has not placed the cursor yet */
    bool is_arranged;        /* by the user, whose open rows a finding then leaves alone */
    int shift;               /* levels hidden at the left */
    int depth;               /* of the deepest row */
} TreePane;

static void make_outline(void *argument, const CallTree *tree, const Progress *progress)
{
    (void)progress;
    TreeWork *work = argument;
    work->outline = outline_new(tree, tree->selection.invert);
    outline_children(work->outline, ROOT_BRANCH);
    work->table = outline_table(work->outline);
}

static void release_outline(void *argument)
{
    TreeWork *work = argument;
    if (work->outline) {
        table_free(work->table);
        outline_free(work->outline);
    }
}

static BranchId cursor_branch(const TreePane *state)
{
    const size_t row = table_widget_row(&state->view);
    if (row == NO_ID)
        return ROOT_BRANCH;
    const FoldRow chain = state->rows.at[MIN(state->view.scroll.cursor, state->rows.count - 1)];
    return folds_row_holds(&state->folds, chain, state->link) ? state->link : (BranchId)row;
}

static bool is_inverted(const TreePane *state)
{
    return state->job.tree && state->job.tree->selection.invert;
}

/* Lists the rows anew, with the cursor on `branch`. */
static void show_branch(TreePane *state, BranchId branch)
{
    Table *table = state->view.table;
    folds_reveal(&state->folds, branch);
    folds_list(&state->folds, &state->rows);
    column_resize(&table->order, state->rows.count);
    state->view.scroll.count = table->row_count = state->rows.count;
    state->link = branch;
    state->depth = 0;
    for (size_t at = 0; at < state->rows.count; at++) {
        const FoldRow row = state->rows.at[at];
        table->order.at[at] = is_inverted(state) ? row.first : row.last;
        state->depth = MAX(state->depth, (int)row.level + 1);
        if (folds_row_holds(&state->folds, row, branch))
            scroll_jump(&state->view.scroll, at);
    }
}

static void publish_cursor(Pane *pane)
{
    TreePane *state = pane->state;
    const BranchId branch = cursor_branch(state);
    if (branch == ROOT_BRANCH)
        return;
    state->cursor_keys[is_inverted(state)] = folds_key(&state->folds, branch);
    if (pane->browser->screen == SCREEN_PROFILE)
        browser_set_branch(pane->browser, state->folds.outline, branch);
}

static double size_of(const Outline *outline, BranchId branch)
{
    const Weight *total = outline_total(outline, branch);
    return fabs((double)total[0].value) +
           (outline_tree(outline)->compared ? fabs((double)total[1].value) : 0);
}

/* Opens the heaviest path below `from`, and returns its hottest branch. A trickle below that stays
 * closed, or it would push heavier rows out of sight. */
static BranchId open_heaviest(TreePane *state, BranchId from)
{
    Outline *outline = state->folds.outline;
    const BranchId leaf = outline_heaviest_leaf(outline, from);
    const BranchId hottest =
        from == ROOT_BRANCH ? outline_first_sight(outline) : outline_hottest_above(outline, leaf);
    const BranchId target = hottest > from ? hottest : leaf;
    BranchId last = leaf;
    while (last != target && size_of(outline, last) * TRICKLE < size_of(outline, target))
        last = outline_branch(outline, last).parent;
    folds_reveal(&state->folds, last);
    return target;
}

static BranchId remembered_branch(TreePane *state, FunctionId function)
{
    const Outline *outline = state->folds.outline;
    for (const FoldRow *row = state->rows.at; row < state->rows.at + state->rows.count; row++)
        for (BranchId link = row->last; link >= row->first;
             link = outline_branch(outline, link).parent)
            if (outline_branch(outline, link).function == function &&
                folds_key(&state->folds, link) == state->cursor_keys[is_inverted(state)])
                return link;
    return NO_ID;
}

/* In a new outline the cursor keeps its path, else its function, else it finds the hottest. */
static BranchId choose_cursor(TreePane *state, const Current *current)
{
    Outline *outline = state->folds.outline;
    BranchId branch = current->path.count       ? call_path_follow(&current->path, outline)
                      : state->follows_heaviest ? NO_ID
                                                : remembered_branch(state, current->function);
    if (branch != NO_ID)
        return branch;
    branch = state->follows_heaviest ? NO_ID : call_path_find_function(outline, current->function);
    if (is_inverted(state))
        return branch == NO_ID ? cursor_branch(state) : branch;
    if (branch == NO_ID)
        return open_heaviest(state, ROOT_BRANCH);
    folds_open_chain(&state->folds, branch);
    return branch;
}

/* The rows at the top that lead to the last with nearly all the weight, such as _start and main. */
static size_t trunk_rows(const TreePane *state)
{
    const Outline *outline = state->folds.outline;
    const FoldRows *rows = &state->rows;
    const double least = size_of(outline, rows->at[0].first) * (1 - 1.0 / TRICKLE);
    size_t count = 0;
    while (count + 1 < rows->count && rows->at[count + 1].level > rows->at[count].level &&
           size_of(outline, rows->at[count + 1].first) >= least)
        count++;
    return count;
}

/* While the browser is on a finding's function, only the way to that is open. */
static bool show_finding(Pane *pane)
{
    TreePane *state = pane->state;
    const Current *current = &pane->browser->current;
    const Findings *findings = verdict_findings(pane->browser);
    const size_t opened = verdict_opened(pane->browser);
    if (state->is_arranged || !findings || opened == NO_ID)
        return false;
    const Lead *lead = &findings->list.at[opened].lead;
    const BranchId branch =
        lead->has_code && lead->function == current->function
            ? call_path_find(&current->path, state->folds.outline, current->function)
            : NO_ID;
    if (branch == NO_ID)
        return false;
    state->follows_heaviest = false;
    map_free(&state->folds.open);
    show_branch(state, branch);
    state->view.scroll.top =
        MIN(trunk_rows(state), state->view.scroll.cursor - !!state->view.scroll.cursor);
    publish_cursor(pane);
    return true;
}

static void outline_done(Pane *pane, void *argument)
{
    TreePane *state = pane->state;
    const TreeWork *work = argument;
    const Current *current = &pane->browser->current;
    if (!state->view.table) {
        const BranchId hottest = outline_first_sight(work->outline);
        state->follows_heaviest =
            outline_branch(work->outline, hottest).function == current->function;
    }
    state->view.table = work->table;
    state->view.fixed_order = true;
    state->view.scroll.cursor = 0;
    folds_set_outline(&state->folds, work->outline);
    show_branch(state, ROOT_BRANCH);
    if (work->table->row_count) {
        const Cell heaviest = table_cell(work->table, work->table->order.at[0], 0);
        state->view.peak = MAX(fabs((double)heaviest.integer), 1);
        if (show_finding(pane))
            return;
        show_branch(state, choose_cursor(state, current));
        if (state->follows_heaviest)
            state->view.scroll.top = trunk_rows(state);
        publish_cursor(pane);
    }
}

static void follow_current(Pane *pane)
{
    TreePane *state = pane->state;
    const Current *current = &pane->browser->current;
    Outline *outline = state->folds.outline;
    if (show_finding(pane))
        return;
    const BranchId cursor = cursor_branch(state);
    if (!current->path.count && outline_branch(outline, cursor).function == current->function)
        return;
    const BranchId branch = call_path_find(&current->path, outline, current->function);
    state->follows_heaviest &= branch == cursor;
    if (branch != NO_ID && branch != cursor) {
        show_branch(state, branch);
        publish_cursor(pane);
    }
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType OUTLINE = { sizeof(TreeWork), make_outline, outline_done,
                                     release_outline };
    TreePane *state = pane->state;
    const Browser *browser = pane->browser;
    if (changes & CHANGED_TREE && state->job.tree != browser->tree)
        job_start(&state->job, pane, &OUTLINE, NULL);
    else if (changes & CHANGED_FUNCTION && state->job.tree == browser->tree)
        follow_current(pane);
}

static void close_tree(Pane *pane)
{
    TreePane *state = pane->state;
    table_widget_free(&state->view);
    folds_free(&state->folds);
    column_free(&state->rows);
    job_free(&state->job);
}

static void draw_name(Pane *pane, Surface field, size_t position, int step)
{
    TreePane *state = pane->state;
    const FoldRow row = state->rows.at[position];
    const Style faint = surface_style(field, ROLE_FAINT);
    const int level = (int)row.level - state->shift;
    const int x = MIN(MAX(level, 0) * step, MAX(field.width - 2 * MARKER_WIDTH - 4, 0));
    if (level < 0)
        surface_put(field, x, 0, faint, U'‹');
    else if (outline_branch(state->folds.outline, row.last).has_children)
        surface_put(field, x, 0, faint, folds_is_open(&state->folds, row.last) ? U'▾' : U'▸');
    else if (step == 1)
        surface_put(field, x, 0, faint, U'·');
    const bool has_cursor = position == state->view.scroll.cursor;
    const BranchId own = state->view.table->order.at[position];
    chain_label_draw(pane->browser, surface_part(field, 0, 0, field.width - TABLE_MARGIN, 1),
                     x + MARKER_WIDTH, state->folds.outline, row,
                     has_cursor ? cursor_branch(state) : own, has_cursor,
                     table_style(state->view.table, own).dim ? faint : PLAIN);
}

/* Hides as few levels as leave the cursor's name most of the field, and those that no row in sight
 * is on. */
static void follow_depth(TreePane *state, int width, int step)
{
    const int level = (int)state->rows.at[state->view.scroll.cursor].level;
    const int visible = MAX(width / (width < ROOMY_NAME / 2 ? 4 : 3) / step, 1);
    const Scroll *scroll = &state->view.scroll;
    int least = level;
    for (size_t at = scroll->top; at < MIN(scroll->top + (size_t)scroll->height, scroll->count);
         at++)
        least = MIN(least, (int)state->rows.at[at].level);
    state->shift = MAX(MIN(state->shift, level - visible / 2), MAX(level - visible, least));
}

static void draw(Pane *pane, Surface surface)
{
    TreePane *state = pane->state;
    TableWidget *view = &state->view;
    if (!view->table)
        return;
    if (!view->table->row_count) {
        function_label_explain_empty(pane->browser, surface);
        return;
    }
    size_t names = 0;
    while (!(view->table->columns.at[names].flags & COLUMN_INDENTED))
        names++;
    view->need = state->job.tree->compared ? surface.width * 2 / 5 : 0;
    const Surface body = table_widget_begin_until(view, surface, names);
    const int x = table_widget_column_x(view, names), width = body.width - x;
    const int step = width >= MIN(2 * (state->depth - 1) + LEGIBLE_NAME, ROOMY_NAME) ? 2 : 1;
    follow_depth(state, width, step);
    size_t position = view->scroll.top;
    for (int y = 0; y < body.height && position < view->scroll.count; y++, position++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        const BranchId branch = view->table->order.at[position];
        table_widget_draw_cells(view, line, branch, names);
        draw_name(pane, surface_part(line, x, 0, width, 1), position, step);
        table_widget_finish_row(view, pane, line, position);
        function_label_draw_category(line, function_label_category(state->folds.outline, branch));
    }
}

static void draw_title(Pane *pane, Surface rest)
{
    surface_print(rest, 0, 0, surface_style(rest, ROLE_MARK), "%s%s",
                  is_inverted(pane->state) ? " inverted " : "",
                  measure_is_unfolded(pane->browser->tree->measures) ? " estimated " : "");
}

/* Takes the actions that open, close and walk along chains, and returns the branch for the cursor;
 * else NO_ID. */
static BranchId fold(Pane *pane, Action action, BranchId cursor)
{
    TreePane *state = pane->state;
    const Branch branch = outline_branch(state->folds.outline, cursor);
    const bool is_open = folds_is_open(&state->folds, cursor);
    const FoldRow row = state->rows.at[state->view.scroll.cursor];
    switch (action) {
    case ACTION_LEFT:
        if (cursor != row.first && (cursor != row.last || !is_open))
            return branch.parent;
        folds_set_open(&state->folds, cursor, false);
        return is_open || branch.parent == ROOT_BRANCH ? cursor : branch.parent;
    case ACTION_RIGHT:
        if (is_open)
            return outline_children(state->folds.outline, cursor).first;
        folds_open_chain(&state->folds, cursor);
        return cursor;
    case ACTION_MARK:
        if (is_open)
            folds_set_open(&state->folds, cursor, false);
        else
            folds_open_chain(&state->folds, cursor);
        return cursor;
    case ACTION_FIRST: return state->rows.at[0].first;
    case ACTION_OPEN_ALL:
        if (!folds_open_all(&state->folds, cursor))
            browser_say(pane->browser, "The deepest branches stay closed: there are too many");
        return cursor;
    case ACTION_HEAVIEST: return open_heaviest(state, branch.has_children ? cursor : ROOT_BRANCH);
    default: return NO_ID;
    }
}

static bool act(Pane *pane, Action action)
{
    TreePane *state = pane->state;
    Browser *browser = pane->browser;
    const BranchId cursor = cursor_branch(state);
    if (cursor == ROOT_BRANCH)
        return false;
    if (action == ACTION_ENTER && !browser_has_preview(browser)) {
        browser_show_source(browser, browser->current.function, 0);
        return true;
    }
    const bool searches = action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH;
    const BranchId target =
        searches ? tree_search_next(browser, state->folds.outline, action == ACTION_NEXT_MATCH)
                 : fold(pane, action, cursor);
    if (target != NO_ID)
        show_branch(state, target);
    else if (!searches && !table_widget_act(&state->view, pane, action) &&
             !function_label_narrow(browser, action, state->folds.outline, cursor))
        return false;
    state->follows_heaviest = false;
    state->is_arranged = true;
    if (cursor_branch(state) != cursor)
        publish_cursor(pane);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    TreePane *state = pane->state;
    if (event.kind == MOUSE_DOUBLE_CLICK && event.y >= 0 && state->view.table &&
        outline_branch(state->folds.outline, cursor_branch(state)).has_children)
        return act(pane, ACTION_MARK);
    if (!table_widget_mouse(&state->view, event))
        return false;
    state->follows_heaviest = false;
    state->is_arranged = true;
    publish_cursor(pane);
    return true;
}

const PaneType tree_pane = {
    .name = "Call tree",
    .help = "Each row is a call path, heaviest first. Total includes what it calls; Self does not. "
            "Calls that pass all their weight on share a row; left and right walk along it. "
            "The other panes follow the cursor, and the timeline turns green where it ran. "
            "(inl) marks an inlined function, and the colour in the margin is the category.",
    .actions =
        (const PaneAction[]){
            { ACTION_RIGHT, .help = "open this row, or step into it" },
            { ACTION_LEFT, .help = "close this row, or step out of it" },
            { ACTION_MARK, .help = "open or close this row" },
            { ACTION_OPEN_ALL, .help = NULL },
            { ACTION_INVERT, "invert",
              .help = "invert: start from the leaves, and open to their callers" },
            { ACTION_FOCUS, "focus",
              .help = "focus on this function: drop its callers and all else" },
            { ACTION_HEAVIEST, "heaviest", .help = NULL },
            { ACTION_EXCLUDE, "exclude", .help = "exclude the stacks that hold this function" },
            { ACTION_ENTER, "source", .help = "show its source" },
            { ACTION_SEARCH, "search", .help = "search, closed rows too, heaviest match first" },
            { 0 },
        },
    .state_size = sizeof(TreePane),
    .update = update,
    .close = close_tree,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

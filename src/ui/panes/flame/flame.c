/* The flame graph. It hangs from its root, so that it scrolls like any other text. */
#include "ui/panes/flame/flame.h"

#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "report/table/function_cell.h"
#include "report/table/shown_weight.h"
#include "symbols/names.h"
#include "ui/panes/flame/layout.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/tree_search.h"

enum { UNCHANGED_COLOUR = 246, WORSE_COLOUR = 167, BETTER_COLOUR = 71 };

/* The user's code is warm, and the rest muted. */
static const Colour FLAME_COLOURS[][6] = {
    [ORIGIN_OWN] = { 173, 179, 209, 215, 221, 216 },
    [ORIGIN_LIBRARY] = { 138, 144, 145, 137, 247, 181 },
    [ORIGIN_KERNEL] = { 103, 139, 146, 104, 109, 140 },
};

typedef struct {
    bool filtered;
    Selection filter;

    CallTree *own_tree; /* of the filter */
    Outline *outline;
} FlameWork;

typedef struct {
    Job job;
    Outline *outline;
    BranchId root, cursor; /* the cursor is at or below the root */
    uint32_t top;          /* the first level in sight */
    FlameBoxes boxes;      /* as last drawn */
} FlamePane;

static void make_outline(void *argument, const CallTree *tree, const Progress *progress)
{
    FlameWork *work = argument;
    Error error;
    if (work->filtered)
        work->own_tree = call_tree_new(tree->profile, &work->filter, progress, &error);
    work->outline = outline_new(work->own_tree ? work->own_tree : tree, tree->selection.invert);
    outline_children(work->outline, ROOT_BRANCH);
}

static void release_outline(void *argument)
{
    FlameWork *work = argument;
    if (work->outline)
        outline_free(work->outline);
    if (work->own_tree)
        call_tree_free(work->own_tree);
    selection_free(&work->filter);
}

static Branch branch_at(const FlamePane *state, BranchId branch)
{
    return outline_branch(state->outline, branch);
}

/* Zooms out as far as it takes to hold the cursor. */
static void place_cursor(FlamePane *state, BranchId cursor)
{
    state->cursor = cursor;
    while (cursor != state->root) {
        if (cursor > state->root)
            cursor = branch_at(state, cursor).parent;
        else
            state->root = branch_at(state, state->root).parent;
    }
}

static void move_cursor(Pane *pane, BranchId cursor)
{
    FlamePane *state = pane->state;
    Browser *browser = pane->browser;
    const CallTree *tree = outline_tree(state->outline);
    place_cursor(state, cursor);
    if (cursor == ROOT_BRANCH || state->job.tree != browser->tree ||
        browser->screen != SCREEN_FLAME)
        return;
    const FunctionInfo info = call_tree_function(tree, branch_at(state, cursor).function);
    if (tree == browser->tree)
        browser_set_branch(browser, state->outline, cursor);
    else
        browser_set_function(browser,
                             call_tree_find_function(browser->tree, info.name, info.object), 0);
}

static void follow_current(Pane *pane)
{
    FlamePane *state = pane->state;
    const Current *current = &pane->browser->current;
    if (outline_tree(state->outline) != pane->browser->tree ||
        (!current->path.count && branch_at(state, state->cursor).function == current->function))
        return;
    const BranchId branch = call_path_find(&current->path, state->outline, current->function);
    if (branch != NO_ID)
        place_cursor(state, branch);
}

static void zoom_as_asked(Pane *pane)
{
    FlamePane *state = pane->state;
    int64_t depth;
    if (!text_to_int(text_of(browser_take_flag(pane->browser, "flame-root")), &depth))
        return;
    for (state->root = state->cursor; branch_at(state, state->root).depth > MAX(depth, 0);)
        state->root = branch_at(state, state->root).parent;
}

static void print_flags(Pane *pane, Buffer *flags)
{
    const FlamePane *state = pane->state;
    if (state->root != ROOT_BRANCH)
        buffer_printf(flags, " --flame-root %u", branch_at(state, state->root).depth);
}

static void outline_done(Pane *pane, void *argument)
{
    FlamePane *state = pane->state;
    Outline *old = state->outline;
    state->outline = ((FlameWork *)argument)->outline;
    const bool alike =
        old && outline_tree(old)->selection.invert == state->job.tree->selection.invert;
    state->root = alike ? call_path_carry_over(old, state->root, state->outline) : ROOT_BRANCH;
    place_cursor(state,
                 alike ? call_path_carry_over(old, state->cursor, state->outline) : ROOT_BRANCH);
    follow_current(pane);
    move_cursor(pane, state->cursor);
    zoom_as_asked(pane);
}

static void start(Pane *pane)
{
    static const JobType OUTLINE = { sizeof(FlameWork), make_outline, outline_done,
                                     release_outline };
    FlameWork request = { 0 };
    request.filtered = flame_table_filter(pane->browser, &request.filter);
    job_start(&((FlamePane *)pane->state)->job, pane, &OUTLINE, &request);
}

void flame_refilter(Browser *browser)
{
    start(browser_pane(browser, &flame_pane));
}

static void update(Pane *pane, unsigned changes)
{
    const FlamePane *state = pane->state;
    if (changes & CHANGED_TREE)
        start(pane);
    else if (changes & CHANGED_FUNCTION && state->outline)
        follow_current(pane);
}

static void close_flame(Pane *pane)
{
    FlamePane *state = pane->state;
    column_free(&state->boxes);
    job_free(&state->job);
}

static FunctionInfo function_at(const FlamePane *state, BranchId branch)
{
    if (branch == ROOT_BRANCH)
        return (FunctionInfo){ .name = TEXT("all") };
    return call_tree_function(outline_tree(state->outline), branch_at(state, branch).function);
}

static Colour box_colour(const Pane *pane, BranchId branch, const FunctionInfo *function)
{
    const FlamePane *state = pane->state;
    const Browser *browser = pane->browser;
    const CallTree *tree = outline_tree(state->outline);
    const Weight *total = outline_total(state->outline, branch);
    if (tree->compared)
        return change_is_noise(tree, total) || total[0].value == total[1].value ? UNCHANGED_COLOUR
               : total[0].value > total[1].value                                ? WORSE_COLOUR
                                                                                : BETTER_COLOUR;
    if (branch == ROOT_BRANCH)
        return UNCHANGED_COLOUR;
    const Text category = function_label_category(state->outline, branch);
    if (category.size || browser_has_colours(browser))
        return browser_colour(browser, function->name, category);
    return FLAME_COLOURS[function_origin(function)]
                        [(text_hash(function->name) >> 8) % COUNT_OF(*FLAME_COLOURS)];
}

static void draw_box(const Pane *pane, Surface cells, const FlameBox *box, bool has_cursor)
{
    const FlamePane *state = pane->state;
    const FunctionInfo function = function_at(state, box->branch);
    Style style = cells.theme->colours
                      ? theme_block(cells.theme, box_colour(pane, box->branch, &function))
                      : style_with(PLAIN, STYLE_UNDERLINE);
    if (box->branch != ROOT_BRANCH && browser_matches(pane->browser, function.name))
        style = surface_style(cells, ROLE_FLAME_MATCH);
    if (box->merged)
        style = surface_style(cells, ROLE_FAINT);
    if (has_cursor)
        style = style_with(pane_cursor_style(pane), STYLE_BOLD);
    surface_fill(cells, 0, 0, cells.width, style, box->merged ? U'▒' : ' ');
    if (box->merged)
        return;
    surface_put(cells, 0, 0, style, U'▏');
    Buffer name = { 0 };
    if (cells.width > 1)
        name_label(&name, function.name, (size_t)cells.width - 1);
    surface_text(cells, 1, 0, style, buffer_text(&name));
    buffer_free(&name);
}

/* Appends the cursor's weights. */
static void describe_cursor(const FlamePane *state, Buffer *text)
{
    const CallTree *tree = outline_tree(state->outline);
    const Weight *total = outline_total(state->outline, state->cursor);
    if (tree->compared)
        buffer_printf(text, "%s → %s  %s", shown_amount(tree, 1, total[1].value).text,
                      shown_amount(tree, 0, total[0].value).text,
                      shown_change(tree, wrapping_subtract(total[0].value, total[1].value)).text);
    else
        buffer_printf(text, "%s  %s", shown_amount(tree, 0, total->value).text,
                      units_percent(units_share(total->value, tree->measures[0].sum.value)).text);
    const int64_t self = outline_self(state->outline, state->cursor)->value;
    if (tree->compared && change_is_noise(tree, total))
        buffer_add(text, TEXT(" (noise)"));
    else if (!tree->compared && self)
        buffer_printf(text, "  self %s", shown_amount(tree, 0, self).text);
}

static void draw_status(const Pane *pane, Surface row)
{
    const FlamePane *state = pane->state;
    const FunctionInfo function = function_at(state, state->cursor);
    Buffer text = { 0 };
    describe_cursor(state, &text);
    int x = 1;
    if (state->top)
        x = surface_print(row, x, 0, surface_style(row, ROLE_KEY), "↑%u  ", state->top);
    x = surface_text(row, x, 0, PLAIN, buffer_text(&text));
    x = function_label_draw(pane->browser, row, x + 2, &function, surface_style(row, ROLE_STRONG));
    surface_print(row, x, 0, surface_style(row, ROLE_FAINT), "%s  %.*s",
                  branch_at(state, state->cursor).inlined ? " (inlined)" : "",
                  TEXT_ARG(function.object));
    buffer_free(&text);
}

static void draw(Pane *pane, Surface surface)
{
    FlamePane *state = pane->state;
    if (!state->outline)
        return;
    state->boxes.count = 0;
    if (!outline_children(state->outline, ROOT_BRANCH).count) {
        function_label_explain_empty(pane->browser, surface);
        return;
    }
    const int height = MAX(surface.height - 1, 1), ahead = (height - 1) / 3;
    const int level =
        (int)(branch_at(state, state->cursor).depth - branch_at(state, state->root).depth);
    state->top =
        (uint32_t)MAX(MAX(MIN((int)state->top, level - ahead), level + ahead + 1 - height), 0);
    flame_layout(&state->boxes, state->outline, state->root, surface.width,
                 state->top + (uint32_t)height);
    const FlameBox *cursor = flame_layout_find(&state->boxes, state->outline, state->cursor);
    for (const FlameBox *box = state->boxes.at; box < state->boxes.at + state->boxes.count; box++)
        if (box->level >= state->top)
            draw_box(pane,
                     surface_part(surface, box->x, (int)(box->level - state->top), box->width, 1),
                     box, box == cursor);
    draw_status(pane, surface_part(surface, 0, height, surface.width, 1));
}

static void draw_title(Pane *pane, Surface rest)
{
    const FlamePane *state = pane->state;
    const FlameWork *work = state->job.result;
    const char *const notes[] = { work && state->job.tree->selection.invert ? " inverted " : "",
                                  work && work->filtered ? " marked rows " : "",
                                  state->root != ROOT_BRANCH ? " zoomed " : "",
                                  measure_is_unfolded(pane->browser->tree->measures) ? " estimated "
                                                                                     : "" };
    surface_print(rest, 0, 0, surface_style(rest, ROLE_MARK), "%s%s%s%s", notes[0], notes[1],
                  notes[2], notes[3]);
}

/* The next sibling, even one that is too thin to see; after the last, the next frame in the row. */
static BranchId beside(FlamePane *state, bool right)
{
    if (state->cursor == ROOT_BRANCH)
        return ROOT_BRANCH;
    const BranchRange siblings =
        outline_children(state->outline, branch_at(state, state->cursor).parent);
    const BranchId next = right ? state->cursor + 1 : state->cursor - 1;
    if (next >= siblings.first && next < siblings.first + siblings.count)
        return next;
    const FlameBox *from = flame_layout_find(&state->boxes, state->outline, state->cursor);
    for (size_t i = from ? (size_t)(from - state->boxes.at) : 0;
         from && (i = right ? i + 1 : i - 1) < state->boxes.count &&
         state->boxes.at[i].level == from->level;)
        if (!state->boxes.at[i].merged)
            return state->boxes.at[i].branch;
    return state->cursor;
}

static BranchId climb(FlamePane *state, bool down, int levels)
{
    BranchId branch = state->cursor;
    for (; levels > 0 && (down ? branch_at(state, branch).has_children : branch != ROOT_BRANCH);
         levels--)
        branch =
            down ? outline_children(state->outline, branch).first : branch_at(state, branch).parent;
    return branch;
}

/* Where an action takes the cursor, or NO_ID if it is no movement. */
static BranchId destination(Pane *pane, Action action)
{
    enum { PAGE = 10 };
    FlamePane *state = pane->state;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT: return beside(state, action == ACTION_RIGHT);
    case ACTION_UP:
    case ACTION_DOWN: return climb(state, action == ACTION_DOWN, 1);
    case ACTION_PAGE_UP:
    case ACTION_HALF_PAGE_UP: return climb(state, false, PAGE);
    case ACTION_PAGE_DOWN:
    case ACTION_HALF_PAGE_DOWN: return climb(state, true, PAGE);
    case ACTION_FIRST: return state->root;
    case ACTION_LAST:
    case ACTION_HEAVIEST: return outline_heaviest_leaf(state->outline, state->cursor);
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH: {
        const BranchId match =
            tree_search_next(pane->browser, state->outline, action == ACTION_NEXT_MATCH);
        return match == NO_ID ? state->cursor : match;
    }
    default: return NO_ID;
    }
}

/* A cursor below a merged box would be out of sight. */
static void zoom_until_visible(FlamePane *state)
{
    if (!state->boxes.count)
        return;
    const uint32_t levels =
        branch_at(state, state->cursor).depth - branch_at(state, state->root).depth;
    flame_layout(&state->boxes, state->outline, state->root, state->boxes.at[0].width, levels + 1);
    if (!flame_layout_find(&state->boxes, state->outline, state->cursor))
        state->root = branch_at(state, state->cursor).parent;
}

static bool act(Pane *pane, Action action)
{
    FlamePane *state = pane->state;
    Browser *browser = pane->browser;
    if (!state->outline || (action == ACTION_ENTER && browser_has_preview(browser)))
        return false;
    const BranchId target = destination(pane, action);
    const bool zoomed = state->root != ROOT_BRANCH;
    if (target != NO_ID) {
        move_cursor(pane, target);
        zoom_until_visible(state);
    } else if (action == ACTION_ENTER && zoomed && state->root == state->cursor) {
        browser_show_source(browser, browser->current.function, 0);
    } else if (action == ACTION_ENTER || action == ACTION_ZOOM_IN) {
        state->root = state->cursor;
    } else if (action == ACTION_ZOOM_OUT && zoomed) {
        state->root = branch_at(state, state->root).parent;
    } else if ((action == ACTION_ZOOM_RESET || action == ACTION_BACK) && zoomed) {
        state->root = ROOT_BRANCH;
    } else {
        return function_label_narrow(browser, action, state->outline, state->cursor);
    }
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    const FlamePane *state = pane->state;
    for (size_t i = 0; event.kind == MOUSE_PRESS && event.y >= 0 && i < state->boxes.count; i++) {
        const FlameBox box = state->boxes.at[i];
        if (box.level == state->top + (uint32_t)event.y && event.x >= box.x &&
            event.x < box.x + box.width) {
            move_cursor(pane, box.branch);
            return true;
        }
    }
    return false;
}

const PaneType flame_pane = {
    .name = "Flame graph",
    .help =
        "A frame is as wide as its total, and what it calls hangs below it, heaviest first. Frames "
        "thinner than a cell are merged into ▒; the cursor walks through those too. ↑ counts the "
        "levels above the window. Libraries and the kernel have muted colours. In a "
        "comparison red has grown, green has shrunk, and grey is within the noise.",
    .actions =
        (const PaneAction[]){
            { ACTION_ENTER, "zoom", .help = "zoom to this frame; once more for its source" },
            { ACTION_ZOOM_IN, .help = "zoom to this frame" },
            { ACTION_ZOOM_OUT, "out", .help = "zoom out by one frame" },
            { ACTION_ZOOM_RESET, "all", .help = "zoom out altogether" },
            { ACTION_INVERT, "invert", .help = "invert: leaves on top, their callers below" },
            { ACTION_SEARCH, "search",
              .help = "colour the frames that match, and give their share" },
            { ACTION_DOWN, .help = "to the heaviest callee" },
            { ACTION_UP, .help = "to the caller" },
            { ACTION_HEAVIEST, .help = NULL },
            { 0 },
        },
    .state_size = sizeof(FlamePane),
    .update = update,
    .close = close_flame,
    .draw_title = draw_title,
    .draw = draw,
    .print_flags = print_flags,
    .act = act,
    .mouse = mouse,
};

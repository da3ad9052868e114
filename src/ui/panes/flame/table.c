/* The table beside the flame graph: threads, or leaf functions when the graph is inverted. */
#include "ui/panes/flame/flame.h"
#include "ui/widgets/view_pane.h"

static bool is_upright(const CallTree *tree)
{
    return !tree->selection.invert;
}

static bool is_inverted(const CallTree *tree)
{
    return tree->selection.invert;
}

static const ViewChoice CHOICES[] = {
    { &threads_view, .is_useful = is_upright },
    { &functions_view, .is_useful = is_inverted },
    { 0 },
};

static void shown(Pane *pane)
{
    if (((const ViewPane *)pane->state)->table.marks.count)
        flame_refilter(pane->browser);
}

bool flame_table_filter(Browser *browser, Selection *selection)
{
    const Pane *pane = browser_pane(browser, &flame_table_pane);
    const ViewPane *self = pane->state;
    if (!self->table.marks.count || self->job.tree != browser->tree)
        return false;
    *selection = selection_copy(&browser->tree->selection);
    view_pane_narrow(pane, false, selection);
    return true;
}

static bool act(Pane *pane, Action action)
{
    ViewPane *self = pane->state;
    Browser *browser = pane->browser;
    if (action == ACTION_ENTER) {
        if (table_widget_row(&self->table) == NO_ID ||
            (!self->table.marks.count && browser_has_preview(browser)))
            return false;
        Selection chosen = selection_copy(&self->job.tree->selection);
        view_pane_narrow(pane, false, &chosen);
        browser_end_preview(browser, true);
        browser_push(browser, chosen);
        column_free(&self->table.marks);
    } else if (!(view_pane_view(pane) == &functions_view
                     ? view_pane_act(pane, action)
                     : table_widget_act(&self->table, pane, action))) {
        return false;
    }
    if (action == ACTION_ENTER || action == ACTION_MARK)
        flame_refilter(browser);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    const bool taken = view_pane_mouse(pane, event);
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
    .state_size = sizeof(ViewPane),
    .detail = &(const ViewPaneKind){ CHOICES, .shy = true, .shown = shown },
    .update = view_pane_update,
    .close = view_pane_close,
    .rows = view_pane_rows,
    .draw = view_pane_draw,
    .act = act,
    .mouse = mouse,
};

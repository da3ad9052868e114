/* Any view that is a table, chosen from a menu. */
#include "ui/widgets/view_pane.h"

static ViewChoice choice_of(const View *view)
{
    return (ViewChoice){ view, .label = view->row };
}

static bool is_listed(const Browser *browser, const View *view)
{
    Error error;
    return view && view->row && view_applies(view, browser->profile->trace, &error);
}

static void update(Pane *pane, unsigned changes)
{
    const char *name = browser_take_flag(pane->browser, "report");
    const View *view = name ? view_find(name) : ((const ViewPane *)pane->state)->choice.view;
    if (name && !is_listed(pane->browser, view))
        browser_complain(pane->browser, "--report %s: this trace has no such table", name);
    if (changes & CHANGED_TREE)
        view_pane_show(pane, choice_of(is_listed(pane->browser, view) ? view : &functions_view));
}

static void print_flags(Pane *pane, Buffer *flags)
{
    buffer_printf(flags, " --report %s", ((const ViewPane *)pane->state)->choice.view->name);
}

static void view_chosen(Pane *pane, Reply reply)
{
    if (is_listed(pane->browser, view_at(reply.value)))
        view_pane_show(pane, choice_of(view_at(reply.value)));
}

static bool act(Pane *pane, Action action)
{
    if (action != ACTION_GROUP)
        return view_pane_act(pane, action);
    browser_menu(pane, "Report", view_chosen);
    for (size_t i = 0; view_at(i); i++)
        if (is_listed(pane->browser, view_at(i)))
            browser_menu_add(pane->browser, (Reply){ .value = i }, 0, "%-13s %s", view_at(i)->name,
                             view_at(i)->help);
    return true;
}

const PaneType report_pane = {
    .name = "Report",
    .help = "Any table that `tracepane report` prints, for the selection.",
    .actions =
        (const PaneAction[]){
            { ACTION_GROUP, "choose", .help = "choose another report" },
            { ACTION_ENTER, "go", .help = "show this row's source or place; or keep only it" },
            { ACTION_FOCUS, "only", .help = "keep only the marked rows, or this one" },
            { ACTION_SORT, "sort", .help = NULL },
            { ACTION_MARK, .help = NULL },
            { ACTION_SEARCH, .help = NULL },
            { 0 },
        },
    .state_size = sizeof(ViewPane),
    .detail = &(const ViewPaneKind){ .empty = "The selection leaves no row." },
    .update = update,
    .close = view_pane_close,
    .draw_title = view_pane_draw_title,
    .draw = view_pane_draw,
    .print_flags = print_flags,
    .act = act,
    .mouse = view_pane_mouse,
};

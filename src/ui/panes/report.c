/* Any view that is a table, chosen from a menu. */
#include "base/alloc.h"
#include "ui/widgets/view_pane.h"

/* In the menu, values below this are views. */
enum { FIRST_TABLE = 1000 };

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
    const ViewChoice shown = ((const ViewPane *)pane->state)->choice;
    if (changes & CHANGED_TREE)
        view_pane_show(pane, !is_listed(pane->browser, view) ? choice_of(&functions_view)
                             : name                          ? choice_of(view)
                                                             : shown);
}

/* The nth of the report's further tables that has something to read, or NULL. */
static const Table *further_table(const Pane *pane, size_t n)
{
    const ViewWork *work = ((const ViewPane *)pane->state)->job.result;
    for (size_t i = 1; work && i < work->report.tables.count; i++) {
        const Table *table = work->report.tables.at[i];
        if (table->title && table->row_count && !table->data_only && !n--)
            return table;
    }
    return NULL;
}

static void draw_title(Pane *pane, Surface rest)
{
    const ViewPane *self = pane->state;
    if (self->choice.table && self->table.table && self->table.table->title)
        surface_print(rest, 0, 0, surface_style(rest, ROLE_FAINT), " %s ",
                      self->table.table->title);
    else
        view_pane_draw_title(pane, rest);
}

/* Where a short table leaves room, the report's others are named below it. */
static void draw(Pane *pane, Surface surface)
{
    const ViewPane *self = pane->state;
    view_pane_draw(pane, surface);
    if (!self->table.table || self->choice.table || !further_table(pane, 0))
        return;
    const int y = self->heading_rows + (int)MIN(self->table.table->row_count, INT16_MAX) + 2;
    const Style faint = surface_style(surface, ROLE_FAINT);
    Buffer key = { 0 };
    keymap_describe(&pane->browser->config.keymap, ACTION_GROUP, 1, &key);
    const int x = surface_text(surface, 1, y, surface_style(surface, ROLE_KEY), buffer_text(&key));
    surface_print(surface, x, y, faint, " leads to the other tables of this report:");
    for (int i = 0; further_table(pane, (size_t)i); i++)
        surface_print(surface, 3, y + 1 + i, faint, "%s", further_table(pane, (size_t)i)->title);
    buffer_free(&key);
}

static void print_flags(Pane *pane, Buffer *flags)
{
    buffer_printf(flags, " --report %s", ((const ViewPane *)pane->state)->choice.view->name);
}

static void view_chosen(Pane *pane, Reply reply)
{
    if (reply.value >= FIRST_TABLE) {
        const Table *table = further_table(pane, reply.value - FIRST_TABLE);
        if (table)
            view_pane_show(pane, (ViewChoice){ view_pane_view(pane), .table = table->key });
    } else if (is_listed(pane->browser, view_at(reply.value))) {
        view_pane_show(pane, choice_of(view_at(reply.value)));
    }
}

static bool act(Pane *pane, Action action)
{
    if (action != ACTION_GROUP)
        return view_pane_act(pane, action);
    browser_menu(pane, "Report", view_chosen);
    for (size_t i = 0; further_table(pane, i); i++)
        browser_menu_add(pane->browser, (Reply){ .value = FIRST_TABLE + i }, 0, "%-13s %s",
                         view_pane_view(pane)->name, further_table(pane, i)->title);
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
            { ACTION_GROUP, "choose", .help = "choose another table or report" },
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
    .draw_title = draw_title,
    .draw = draw,
    .print_flags = print_flags,
    .act = act,
    .mouse = view_pane_mouse,
};

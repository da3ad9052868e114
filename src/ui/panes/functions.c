/* The flat table: by function, line, file, load object or category. */
#include "report/table/weight_table.h"
#include "ui/narrow.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/view_pane.h"

/* The value of --by is what the view calls a row. */
static const ViewChoice CHOICES[] = {
    { .view = &functions_view },
    { &lines_view, .label = "source line" },
    { &files_view, .label = "source file" },
    { &objects_view, .label = "load object" },
    { &categories_view, .label = "category" },
    { 0 },
};
static const char KEYS[] = "flFoc";

typedef struct {
    ViewPane view;
    bool has_shown;
} FunctionsPane;

static void publish_cursor(Pane *pane)
{
    Browser *browser = pane->browser;
    Lead lead = view_pane_lead(pane);
    if (lead.has_code && ((const ViewPane *)pane->state)->job.tree == browser->tree &&
        browser->screen == SCREEN_FUNCTIONS)
        browser_set_function(browser, lead.function, lead.line);
    lead_free(&lead);
}

static bool is_at(const Table *table, size_t row, FunctionId function, uint32_t line)
{
    const TallyKey *key = &weight_table_tally(table)->keys.at[row];
    return key->function == function && (!line || key->line == line);
}

static void follow_current(Pane *pane)
{
    TableWidget *widget = &((ViewPane *)pane->state)->table;
    const Table *table = widget->table;
    const Current *current = &pane->browser->current;
    const View *view = view_pane_view(pane);
    const uint32_t line = view == &lines_view ? current->line : 0;
    const size_t row = table_widget_row(widget);
    if (row == NO_ID || (view != &functions_view && view != &lines_view) ||
        is_at(table, row, current->function, line))
        return;
    for (size_t position = 0; position < table->row_count; position++) {
        if (is_at(table, table_row(table, position), current->function, line)) {
            scroll_jump(&widget->scroll, position);
            return;
        }
    }
}

static void shown(Pane *pane)
{
    enum { FIRST_ROWS = 8 };
    FunctionsPane *self = pane->state;
    follow_current(pane);
    /* The top of the list matters more than a function far down that the user has not chosen. */
    Scroll *scroll = &self->view.table.scroll;
    if (!self->has_shown && pane->browser->current.is_suggested && scroll->cursor >= FIRST_ROWS)
        scroll_jump(scroll, 0);
    self->has_shown = true;
    publish_cursor(pane);
}

static void take_flags(Pane *pane)
{
    const char *order = browser_take_flag(pane->browser, "sort");
    const char *by = browser_take_flag(pane->browser, "by");
    if (order)
        table_widget_set_order(&((ViewPane *)pane->state)->table, order);
    size_t index = 0;
    while (by && CHOICES[index].view && strcmp(by, CHOICES[index].view->row) != 0)
        index++;
    if (!CHOICES[index].view)
        browser_complain(pane->browser, "--by %s: use function, line, file, object or category",
                         by);
    else if (by)
        view_pane_choose(pane, index);
}

static void print_flags(Pane *pane, Buffer *flags)
{
    const ViewPane *self = pane->state;
    if (self->index)
        buffer_printf(flags, " --by %s", self->choice.view->row);
    table_widget_print_order(&self->table, flags);
}

static void update(Pane *pane, unsigned changes)
{
    take_flags(pane);
    view_pane_update(pane, changes);
    if (changes & CHANGED_FUNCTION && ((ViewPane *)pane->state)->job.tree == pane->browser->tree)
        follow_current(pane);
}

static void draw(Pane *pane, Surface surface)
{
    const ViewPane *self = pane->state;
    if (!self->table.table || self->table.table->row_count)
        view_pane_draw(pane, surface);
    else if (view_pane_view(pane) == &categories_view && self->job.tree->measures[0].sum.count)
        surface_notice(surface, "The frames of this trace have no categories.");
    else
        function_label_explain_empty(pane->browser, surface);
}

static Subject subject_of_row(const Pane *pane, size_t row)
{
    const ViewPane *self = pane->state;
    const View *view = view_pane_view(pane);
    const TallyKey *key = &weight_table_tally(self->table.table)->keys.at[row];
    if (view == &objects_view)
        return (Subject){ .object = key->name };
    if (view == &categories_view)
        return (Subject){ .category = key->name };
    Subject subject =
        subject_of_function(self->job.tree, view == &files_view ? NO_ID : key->function);
    if (view != &functions_view) {
        subject.file = key->name;
        subject.line = key->line;
    }
    return subject;
}

static void grouping_chosen(Pane *pane, Reply reply)
{
    view_pane_choose(pane, reply.value);
}

static bool act(Pane *pane, Action action)
{
    ViewPane *self = pane->state;
    Browser *browser = pane->browser;
    const size_t row = table_widget_row(&self->table);
    if (action == ACTION_GROUP) {
        browser_menu(pane, "One row for each", grouping_chosen);
        for (size_t i = 0; CHOICES[i].view; i++)
            browser_menu_add(browser, (Reply){ .value = i }, (Key)KEYS[i], "%s",
                             i ? CHOICES[i].label : CHOICES[i].view->row);
        return true;
    }
    if (row == NO_ID)
        return false;
    const Subject subject = subject_of_row(pane, row);
    const bool enters = action == ACTION_ENTER && !browser_has_preview(browser);
    if (enters && subject.function.size) {
        browser_show_source(browser, browser->current.function, browser->current.line);
    } else if ((enters || action == ACTION_FOCUS) && !subject.function.size) {
        /* Keeps a file, object or category, and lists its functions. */
        browser_end_preview(browser, true);
        view_pane_act(pane, ACTION_FOCUS);
        view_pane_choose(pane, 0);
    } else if (table_widget_act(&self->table, pane, action)) {
        publish_cursor(pane);
    } else {
        return narrow_act(browser, action, &subject);
    }
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    const bool taken = view_pane_mouse(pane, event);
    if (taken)
        publish_cursor(pane);
    return taken;
}

const PaneType functions_pane = {
    .name = "Functions",
    .help = "Self is spent in the function itself (exclusive); Total adds all that it calls "
            "(inclusive). A recursive function counts once in each stack.",
    .actions =
        (const PaneAction[]){
            { ACTION_SORT, "sort", .help = "sort by the next column; or click a title" },
            { ACTION_REVERSE, .help = NULL },
            { ACTION_GROUP, "by",
              .help = "list functions, lines, files, load objects or categories" },
            { ACTION_ENTER, "source",
              .help = "show the source; or keep only this file, object or category" },
            { ACTION_FOCUS, "focus",
              .help = "focus on this function: drop its callers and all else" },
            { ACTION_COLOUR, "colour", .help = NULL },
            { 0 },
        },
    .state_size = sizeof(FunctionsPane),
    .detail = &(const ViewPaneKind){ CHOICES, .shown = shown },
    .update = update,
    .close = view_pane_close,
    .draw_title = view_pane_draw_title,
    .draw = draw,
    .print_flags = print_flags,
    .act = act,
    .mouse = mouse,
};

/* Builds a view when the tree changes, and follows the leads of its rows. */
#include "ui/widgets/view_pane.h"

#include "base/alloc.h"
#include "ui/narrow.h"

enum { ROOM_FOR_HEADING = 5, ROOM_FOR_ALL_OF_IT = 7 };

void view_work_run(void *data, const CallTree *tree, const Progress *progress)
{
    ViewWork *work = data;
    const ViewRequest request = {
        tree->profile,        &tree->selection, .style.format = OUTPUT_PANE,
        .progress = progress, .tree = tree,     .place = work->place
    };
    if (!work->view->build(&request, &work->report, &work->error))
        report_free(&work->report);
}

void view_work_release(void *work)
{
    report_free(&((ViewWork *)work)->report);
}

static const ViewPaneKind *kind_of(const Pane *pane)
{
    return pane->type->detail;
}

const View *view_pane_view(const Pane *pane)
{
    const ViewWork *work = ((const ViewPane *)pane->state)->job.result;
    return work ? work->view : NULL;
}

/* Rows can be marked together unless their steps would intersect. */
static bool is_markable(const Table *table)
{
    Lead lead = table && table->row_count ? table_lead(table, table_row(table, 0)) : (Lead){ 0 };
    const Selection *steps = &lead.narrowing;
    const bool adds_up = !steps->steps.count ||
                         (steps->steps.count == 1 && step_kind_adds_up(steps->steps.at[0].kind));
    lead_free(&lead);
    return adds_up;
}

static void show_table(Pane *pane, void *work)
{
    ViewPane *self = pane->state;
    const char *key = self->choice.table;
    Table *table = report_find_table(&((ViewWork *)work)->report, key ? key : "rows");
    table_widget_set(&self->table, table);
    self->table.shy = kind_of(pane)->shy;
    self->table.markable = pane_action(pane->type, ACTION_MARK).action && is_markable(table);
    if (kind_of(pane)->shown)
        kind_of(pane)->shown(pane);
}

void view_pane_show(Pane *pane, ViewChoice choice)
{
    static const JobType JOB = { sizeof(ViewWork), view_work_run, show_table, view_work_release };
    ViewPane *self = pane->state;
    if (choice.view != self->choice.view || choice.table != self->choice.table)
        self->table.marks.count = self->table.scroll.cursor = 0;
    self->choice = choice;
    if (choice.view == view_pane_view(pane) && self->job.tree == pane->browser->tree) {
        job_cancel(&self->job);
        show_table(pane, self->job.result);
    } else {
        job_start(&self->job, pane, &JOB, &(ViewWork){ .view = choice.view });
    }
}

const ViewChoice *view_pane_choices(const PaneType *type)
{
    const bool goes_through = type->act == view_pane_act && pane_action(type, ACTION_GROUP).action;
    return goes_through ? ((const ViewPaneKind *)type->detail)->choices : NULL;
}

bool view_choice_is_offered(const Browser *browser, const ViewChoice *choice)
{
    Error error;
    return view_applies(choice->view, browser->profile->trace, &error) &&
           (!choice->is_useful || choice->is_useful(browser->tree));
}

/* Passes over those that are not offered; if all are such, the pane is absent. */
void view_pane_choose(Pane *pane, size_t index)
{
    ViewPane *self = pane->state;
    const ViewChoice *choices = kind_of(pane)->choices;
    size_t count = 0;
    while (choices[count].view)
        count++;
    self->absent = true;
    for (size_t tried = 0; self->absent && tried < count; tried++) {
        self->index = (index + tried) % count;
        self->absent = !view_choice_is_offered(pane->browser, &choices[self->index]);
    }
    if (!self->absent)
        view_pane_show(pane, choices[self->index]);
}

void view_pane_update(Pane *pane, unsigned changes)
{
    ViewPane *self = pane->state;
    const ViewPaneKind *kind = kind_of(pane);
    if (!(changes & CHANGED_TREE))
        return;
    self->absent = kind->is_present && !kind->is_present(pane->browser->profile->trace);
    if (!self->absent)
        view_pane_choose(pane, self->choice.view ? self->index : kind->first);
}

void view_pane_close(Pane *pane)
{
    ViewPane *self = pane->state;
    table_widget_free(&self->table);
    job_free(&self->job);
}

int view_pane_rows(Pane *pane)
{
    const ViewPane *self = pane->state;
    const ViewWork *work = self->job.result;
    const Table *table = self->table.table;
    if (self->absent)
        return PANE_ABSENT;
    if (!table || work->report.heading.count)
        return PANE_FLEXIBLE;
    return (int)MIN(MAX(table->row_count, 1) + 1, PANE_FLEXIBLE);
}

void view_pane_draw_title(Pane *pane, Surface rest)
{
    const char *label = ((const ViewPane *)pane->state)->choice.label;
    if (label)
        surface_print(rest, 0, 0, surface_style(rest, ROLE_FAINT), " by %s ", label);
}

/* Returns the rows that it took. */
static int draw_heading(Text heading, Surface surface)
{
    const Surface inside = surface_part(surface, 1, 0, surface.width - 1, surface.height);
    if (!heading.size || surface.height < ROOM_FOR_HEADING)
        return 0;
    if (surface.height >= ROOM_FOR_ALL_OF_IT)
        return surface_wrap(inside, 0, PLAIN, heading);
    surface_fit(inside, 0, 0, inside.width, PLAIN, heading);
    return 1;
}

void view_pane_draw(Pane *pane, Surface surface)
{
    ViewPane *self = pane->state;
    const ViewWork *work = self->job.result;
    const char *empty = kind_of(pane)->empty;
    if (!work)
        return;
    if (!self->table.table || (empty && !self->table.table->row_count)) {
        surface_notice(surface, "%s", self->table.table ? empty : work->error.message);
        return;
    }
    Text heading = buffer_text(&work->report.heading);
    self->heading_rows = draw_heading(text_split(&heading, '\n'), surface);
    table_widget_draw(&self->table, pane,
                      surface_part(surface, 0, self->heading_rows, surface.width, surface.height));
}

/* The ids in a table hold only for the trace from which it was made. */
static bool is_current(const Pane *pane)
{
    const ViewPane *self = pane->state;
    return table_widget_row(&self->table) != NO_ID &&
           self->job.tree->profile == pane->browser->profile;
}

Lead view_pane_lead(const Pane *pane)
{
    const TableWidget *table = &((const ViewPane *)pane->state)->table;
    return is_current(pane) ? table_lead(table->table, table_widget_row(table)) : (Lead){ 0 };
}

bool view_pane_narrow(const Pane *pane, bool others, Selection *selection)
{
    const TableWidget *table = &((const ViewPane *)pane->state)->table;
    IdColumn chosen = table_widget_chosen(table);
    Selection steps = { 0 };
    for (size_t at = 0; at < (others ? table->table->row_count : chosen.count); at++) {
        const size_t row = others ? at : chosen.at[at];
        if (others && (table_widget_is_marked(table, row) || row == chosen.at[0]))
            continue;
        Lead lead = table_lead(table->table, row);
        selection_gather(&steps, &lead.narrowing);
        lead_free(&lead);
    }
    const bool narrows = steps.steps.count || steps.metrics.count;
    selection_narrow(selection, &steps);
    selection_free(&steps);
    column_free(&chosen);
    return narrows;
}

static void narrow(Pane *pane, bool others)
{
    Browser *browser = pane->browser;
    Selection selection = selection_copy(browser_latest(browser));
    if (others && !((const ViewPane *)pane->state)->table.markable) {
        browser_complain(browser, "Such a row can be kept, but not left out");
    } else if (view_pane_narrow(pane, others, &selection)) {
        browser_push(browser, selection);
        return;
    } else {
        browser_complain(browser,
                         others ? "That would leave nothing" : "This row cannot be selected");
    }
    selection_free(&selection);
}

static bool follow_to_code(Pane *pane, Action action, const Lead *lead)
{
    const ViewPane *self = pane->state;
    const Subject subject = subject_of_function(self->job.tree, lead->function);
    if (self->table.marks.count && (action == ACTION_ENTER || action == ACTION_FOCUS))
        narrow(pane, false);
    else if (action == ACTION_ENTER)
        browser_show_source(pane->browser, lead->function, lead->line);
    else
        return narrow_act(pane->browser, action, &subject);
    return true;
}

static bool follow(Pane *pane, Action action, const Lead *lead)
{
    Browser *browser = pane->browser;
    const bool has_marks = ((const ViewPane *)pane->state)->table.marks.count;
    if (action == ACTION_ENTER && !has_marks && lead->place.kind &&
        browser->profile->trace->facts.has_time)
        browser_show_place(browser, lead->place);
    else if (lead->has_code)
        return follow_to_code(pane, action, lead);
    else if (action == ACTION_ENTER || action == ACTION_FOCUS)
        narrow(pane, false);
    else if (action == ACTION_EXCLUDE && pane_action(pane->type, action).action)
        narrow(pane, true);
    else if (action == ACTION_HEAVIEST && lead->longest.kind)
        browser_show_place(browser, lead->longest);
    else if (action == ACTION_WHY && lead->place.kind == PLACE_THREAD)
        browser_explain(browser,
                        (Place){ PLACE_THREAD, lead->place.id, browser->tree->scope.bounds });
    else if (action == ACTION_WHY && lead->longest.kind)
        browser_explain(browser, lead->longest);
    else
        return false;
    return true;
}

bool view_pane_act(Pane *pane, Action action)
{
    ViewPane *self = pane->state;
    if (action == ACTION_GROUP && pane_action(pane->type, action).action) {
        view_pane_choose(pane, self->index + 1);
        return true;
    }
    if (!is_current(pane))
        return false;
    Lead lead = view_pane_lead(pane);
    const bool taken = follow(pane, action, &lead) || table_widget_act(&self->table, pane, action);
    lead_free(&lead);
    return taken;
}

bool view_pane_mouse(Pane *pane, Mouse mouse)
{
    ViewPane *self = pane->state;
    mouse.y -= self->heading_rows;
    return table_widget_mouse(&self->table, mouse);
}

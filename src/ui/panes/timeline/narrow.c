/* Narrows the selection from the timeline: by regions, and by what is under the cursor. */
#include "ui/panes/timeline/timeline.h"

#include "base/alloc.h"

/* ---- Regions ---- */

static void add_threads(const Timeline *self, size_t at, bool *chosen)
{
    const TrackRow *row = timeline_row(self, at);
    const bool whole = self->flags.at[self->shown.at[at]] & ROW_FOLDED || self->at == self->anchor;
    for (uint32_t i = 0; i <= (whole ? row->members : 0); i++)
        if (row[i].thread != NO_ID)
            chosen[row[i].thread] = true;
}

void timeline_end_region(Timeline *self, bool may_take_event)
{
    const Trace *trace = self->list.trace;
    bool *chosen = ALLOC(bool, trace->threads.count);
    for (size_t at = MIN(self->at, self->anchor); at <= MAX(self->at, self->anchor); at++)
        add_threads(self, at, chosen);
    IdColumn threads = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        if (chosen[thread])
            column_push(&threads, thread);
    free(chosen);

    Interval time = time_ruler_draft_time(&self->time);
    const Interval anchor = self->time.draft.anchor, place = place_time(trace, self->place);
    if (may_take_event && time.start == anchor.start && time.end == anchor.end &&
        place.start < place.end)
        time = place;
    time_ruler_preview(&self->time, self->browser, time, &threads);
    time_ruler_end_region(&self->time);
    column_free(&threads);
}

void timeline_start_region(Timeline *self, bool add)
{
    time_ruler_start_region(&self->time, self->browser, add);
    self->anchor = self->at;
}

static bool act_on_draft(Timeline *self, Action action)
{
    switch (action) {
    case ACTION_FOLD:
        self->time.draft.confined = !self->time.draft.confined;
        self->anchor = self->at;
        return true;
    case ACTION_REGION:
    case ACTION_ADD_REGION:
        timeline_end_region(self, true);
        browser_say(self->browser, "Enter zooms in, V adds another region, Esc drops it");
        return true;
    case ACTION_ENTER:
    case ACTION_WHY: timeline_end_region(self, true); return false;
    case ACTION_CANCEL:
    case ACTION_BACK:
    case ACTION_UNDO: time_ruler_drop_region(&self->time, self->browser); return true;
    default: return false;
    }
}

/* ---- Filters ---- */

static Subject subject_of(const Timeline *self)
{
    const TrackRow *row = timeline_row(self, self->at);
    Subject subject = subject_of_place(self->browser->tree, self->place, timeline_function(self),
                                       self->time.window);
    if (row->kind == ROW_CPU) {
        subject.has_cpu = true;
        subject.cpu = row->id;
    }
    return subject;
}

/* Where the cursor is on no function, `f` keeps its thread or process. */
static void focus_task(Timeline *self, const Subject *subject)
{
    if (!subject->thread && !subject->process) {
        browser_complain(self->browser, "Put the cursor on a process, thread, slice or frame");
        return;
    }
    Selection selection = selection_copy(browser_latest(self->browser));
    selection_remove_kind(&selection, subject->thread ? STEP_TID : STEP_PID);
    if (subject->thread)
        selection_add_threads(&selection, self->list.trace, &subject->thread, 1);
    else
        selection_add_processes(&selection, self->list.trace, &subject->process, 1);
    browser_push(self->browser, selection);
}

bool timeline_narrow_act(Timeline *self, Action action)
{
    if (self->time.draft.active && act_on_draft(self, action))
        return true;
    if (action == ACTION_REGION || action == ACTION_ADD_REGION) {
        timeline_start_region(self, action == ACTION_ADD_REGION);
        browser_say(self->browser, "Move to the other end and press v; v at once takes this event");
        return true;
    }
    const Subject subject = subject_of(self);
    if (action != ACTION_FOCUS || subject.function.size)
        return narrow_act(self->browser, action, &subject);
    focus_task(self, &subject);
    return true;
}

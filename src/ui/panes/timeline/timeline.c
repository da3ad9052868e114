/* The Timeline screen's main pane: every track of the trace, and the keys that move about in it. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/place_links.h"
#include "ui/narrow.h"
#include "ui/panes/timeline/paint/paint.h"
#include "ui/widgets/stack_source.h"

enum { ROOM_FOR_FOOTER = 8 };

/* Each part knows only those above it. */
typedef struct {
    Browser *browser;
    TimeRuler time;
    RowSet *rows;
    Viewport *viewport;
    TrackCursor *cursor;
    Matches *matches;

    bool pressed; /* a mouse button is down, and a drag would start a region */
    Job source;
} Timeline;

static void open_timeline(Timeline *self, Browser *browser)
{
    self->browser = browser;
    self->rows = rows_new();
    self->viewport = viewport_new(browser, &self->time, self->rows);
    self->cursor = track_cursor_new(browser, &self->time, self->rows, self->viewport);
    self->matches = matches_new(browser, &self->time, self->rows);
}

static void close_timeline(Pane *pane)
{
    Timeline *self = pane->state;
    if (!self->browser)
        return;
    job_free(&self->source);
    matches_free(self->matches);
    track_cursor_free(self->cursor);
    viewport_free(self->viewport);
    rows_free(self->rows);
    time_ruler_free(&self->time);
}

static bool is_empty(const Timeline *self)
{
    return rows_current(self->rows) == NO_ID;
}

FunctionId timeline_function(Browser *browser)
{
    const Timeline *self = browser_pane(browser, &timeline_pane)->state;
    return track_cursor_function(self->cursor);
}

static void update(Pane *pane, unsigned changes)
{
    Timeline *self = pane->state;
    Browser *browser = pane->browser;
    if (!self->browser)
        open_timeline(self, browser);
    const Trace *trace = browser->profile->trace;
    const Place asked = browser->place;
    const bool is_asked =
        changes & CHANGED_PLACE && !track_cursor_take_echo(self->cursor, asked) && asked.kind;
    time_ruler_update(&self->time, browser, changes);
    matches_update(self->matches, changes);

    const MetricId metric = track_list_sample_metric(trace, browser->tree->measures[0].metric);
    const bool first_sight = is_empty(self);
    if (changes & CHANGED_PROFILE || metric != rows_tracks(self->rows)->metric) {
        viewport_list_rows(self->viewport);
        track_cursor_forget(self->cursor);
    }
    if (is_empty(self))
        return;
    if (changes & CHANGED_TREE && !browser_has_preview(browser) && !self->time.draft.active)
        viewport_show(self->viewport, rows_apply_scope(self->rows, &browser->tree->scope),
                      viewport_line(self->viewport));
    if (is_asked) {
        track_cursor_present(self->cursor, asked);
    } else if (first_sight) {
        track_cursor_start(self->cursor);
    } else if (changes & CHANGED_TREE) {
        track_cursor_follow_window(self->cursor);
    }
}

static void draw_title(Pane *pane, Surface rest)
{
    Timeline *self = pane->state;
    if (is_empty(self))
        return;
    time_ruler_fit(&self->time, rest.left + rest.width, rows_widest_label(self->rows));
    time_ruler_draw(&self->time, rest, true);
}

static void draw(Pane *pane, Surface surface)
{
    Timeline *self = pane->state;
    if (is_empty(self)) {
        surface_notice(surface, pane->browser->profile->trace->facts.has_time
                                    ? "This recording has no events."
                                    : "This profile has no time axis: it holds sums, not events. "
                                      "The Profile, Functions and Flame screens show them.");
        return;
    }
    if (surface.height <= 0)
        return;
    time_ruler_fit(&self->time, surface.width, rows_widest_label(self->rows));
    const Scene scene = { pane, &self->time, self->rows, self->cursor };
    if (surface.height >= ROOM_FOR_FOOTER) {
        paint_footer(scene, matches_count(self->matches),
                     surface_part(surface, 0, surface.height - 1, surface.width, 1));
        surface.height--;
    }
    paint_sight(scene, viewport_lay_out(self->viewport, surface.height), surface);
}

/* ---- Rows ---- */

static void toggle_fold(Timeline *self)
{
    const uint32_t row = rows_current(self->rows);
    rows_fold(self->rows, row, !rows_is_folded(self->rows, row));
    track_cursor_go_to_row(self->cursor, row);
}

/* Folds or unfolds all headings, or all other rows, as the cursor's row is one or the other. */
static void toggle_all(Timeline *self)
{
    const uint32_t cursor = rows_current(self->rows);
    const bool headings = rows_at(self->rows, cursor)->kind == ROW_HEADING;
    const bool fold = !rows_is_folded(self->rows, cursor);
    for (uint32_t row = 0; row < rows_tracks(self->rows)->rows.count; row++)
        if ((rows_at(self->rows, row)->kind == ROW_HEADING) == headings)
            rows_fold(self->rows, row, fold);
    track_cursor_go_to_row(self->cursor, cursor);
}

static void toggle_pin(Timeline *self)
{
    const uint32_t row = rows_current(self->rows);
    if (rows_at(self->rows, row)->kind == ROW_HEADING) {
        browser_complain(self->browser, "Only threads and tracks can be pinned");
        return;
    }
    rows_pin(self->rows, row, !rows_is_pinned(self->rows, row));
    track_cursor_go_to_row(self->cursor, row);
}

/* A text that names no row filters stacks, as it does on the other screens. */
static void set_filter(Pane *pane, Reply reply)
{
    Timeline *self = pane->state;
    const uint32_t row = rows_set_filter(self->rows, reply.text,
                                         browser_expression(pane->browser, text_of(reply.text)));
    if (row != NO_ID)
        track_cursor_go_to_row(self->cursor, row);
    else if (*reply.text)
        browser_add_filter(pane->browser, reply.text);
}

/* ---- Search ---- */

static bool go_to_match(Timeline *self, bool forward)
{
    Hit match;
    if (!matches_step(self->matches, track_cursor_place(self->cursor), forward, &match))
        return false;
    if (match.place.kind) {
        track_cursor_go_to(self->cursor, match.place);
    } else if (rows_at(self->rows, match.row)->kind == ROW_HEADING) {
        rows_fold(self->rows, match.row, false);
        track_cursor_go_to_row(self->cursor, match.row);
        viewport_scroll_to_top(self->viewport);
    } else {
        track_cursor_go_to_row(self->cursor, match.row);
    }
    if (match.place.kind == PLACE_SAMPLE)
        viewport_go_to(self->viewport, rows_current(self->rows),
                       (Line){ LINE_FRAMES, viewport_line(self->viewport).id, match.depth, 0 });
    return true;
}

static bool go_to_jank(Timeline *self)
{
    if (!matches_count(self->matches).janky_frames)
        return false;
    browser_end_search(self->browser);
    matches_seek_jank(self->matches, true);
    return go_to_match(self, true);
}

/* ---- Regions and filters ---- */

static void start_region(Timeline *self, bool add)
{
    time_ruler_start_region(&self->time, self->browser, add);
    rows_set_anchor(self->rows);
}

static void preview_region(Timeline *self, Interval time)
{
    IdColumn threads = rows_range_threads(self->rows);
    time_ruler_preview(&self->time, self->browser, time, &threads);
    column_free(&threads);
}

/* A region that ends where it began is the event there. */
static void preview_draft(Pane *pane)
{
    Timeline *self = pane->state;
    const Interval anchor = self->time.draft.anchor, time = time_ruler_draft_time(&self->time);
    const Interval event =
        place_time(self->browser->profile->trace, track_cursor_place(self->cursor));
    const bool is_point = time.start == anchor.start && time.end == anchor.end;
    preview_region(self, is_point && event.start < event.end ? event : time);
}

static bool act_on_draft(Pane *pane, Action action)
{
    Timeline *self = pane->state;
    if (action != ACTION_FOLD)
        return time_ruler_act_on_draft(&self->time, pane, action, preview_draft);
    self->time.draft.confined = !self->time.draft.confined;
    rows_set_anchor(self->rows);
    return true;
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
        selection_add_threads(&selection, self->browser->profile->trace, &subject->thread, 1);
    else
        selection_add_processes(&selection, self->browser->profile->trace, &subject->process, 1);
    browser_push(self->browser, selection);
}

static bool narrow(Timeline *self, Action action)
{
    const TrackRow *row = rows_at(self->rows, rows_current(self->rows));
    Subject subject = subject_of_place(self->browser->tree, track_cursor_place(self->cursor),
                                       track_cursor_function(self->cursor), self->time.window);
    if (row->kind == ROW_CPU) {
        subject.has_cpu = true;
        subject.cpu = row->id;
    }
    if (action != ACTION_FOCUS || subject.function.size)
        return narrow_act(self->browser, action, &subject);
    focus_task(self, &subject);
    return true;
}

/* ---- Keys and the mouse ---- */

static void enter(Pane *pane)
{
    Timeline *self = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    const Place place = track_cursor_place(self->cursor);
    const bool on_heading = viewport_line(self->viewport).kind == LINE_HEADING;
    if (browser_end_preview(pane->browser, true) || track_cursor_enter_process(self->cursor))
        return;
    if (!on_heading &&
        track_cursor_follow(self->cursor, place_main_link(trace, place, self->time.cursor)))
        return;
    if (on_heading || !place_is_event(place))
        toggle_fold(self);
    else if (place.kind == PLACE_SAMPLE)
        stack_source_show(&self->source, pane, trace->samples.stack.at[place.id],
                          track_cursor_function(self->cursor));
    else
        time_ruler_frame(&self->time, place_time(trace, place));
}

/* About the region that the cursor is in, else its event, else its thread or device in the
 * window. A track stands for its longest slice, and a process for that of its main thread. */
static void ask_why(Timeline *self)
{
    const Trace *trace = self->browser->profile->trace;
    const PlaceKind kind = track_cursor_place(self->cursor).kind;
    const bool is_device = place_is_device(trace, track_cursor_place(self->cursor));
    if (kind == PLACE_PROCESS || (kind == PLACE_TRACK && !is_device))
        track_cursor_longest(self->cursor);
    Place question = track_cursor_place(self->cursor);
    const ThreadId thread = place_thread(trace, question);
    const Place whose = is_device ? question : (Place){ .kind = PLACE_THREAD, .id = thread };
    if (question.kind == PLACE_SAMPLE && trace->samples.state.at[question.id] == SAMPLE_WAIT)
        question = (Place){ whose.kind, whose.id, place_time(trace, question) };
    else if (is_device || question.kind == PLACE_THREAD || question.kind == PLACE_SAMPLE)
        question = (Place){ whose.kind, whose.id, self->time.window };
    for (size_t i = 0; i < self->time.regions.count; i++) {
        const Interval time = self->time.regions.at[i].time;
        if (self->time.cursor >= time.start && self->time.cursor < time.end)
            question = (Place){ whose.kind, whose.id, time };
    }
    if (question.kind == PLACE_SLICE || is_device || thread != NO_ID)
        browser_explain(self->browser, question);
    else
        browser_complain(self->browser, "Put the cursor on a slice or a thread");
}

/* Makes the function under the cursor that of the other screens too. */
static void share_function(Timeline *self)
{
    const FunctionId function = track_cursor_function(self->cursor);
    if (function != NO_ID && function != self->browser->current.function)
        browser_set_function(self->browser, function, 0);
}

static bool move(Timeline *self, Action action)
{
    if (action == ACTION_NEXT_JANK) {
        if (!go_to_jank(self))
            browser_complain(self->browser, "No janky frame is in the selection");
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        if (!go_to_match(self, action == ACTION_NEXT_MATCH))
            browser_say_no_match(self->browser);
    } else if (!track_cursor_act(self->cursor, action)) {
        return false;
    }
    self->time.draft.confined |= self->time.draft.active && rows_left_anchor(self->rows);
    share_function(self);
    return true;
}

static bool act(Pane *pane, Action action)
{
    Timeline *self = pane->state;
    Browser *browser = pane->browser;
    if (is_empty(self))
        return false;
    if (self->time.draft.active && act_on_draft(pane, action))
        return true;
    switch (action) {
    case ACTION_REGION:
    case ACTION_ADD_REGION:
        start_region(self, action == ACTION_ADD_REGION);
        browser_say(browser, "Move to the other end and press v; v at once takes this event");
        return true;
    case ACTION_FILTER:
        browser_ask(pane, (Question){ "&", set_filter, .initial = rows_filter(self->rows) });
        return true;
    case ACTION_IDLE_ROWS:
        browser_say(browser, rows_toggle_idle(self->rows)
                                 ? "Showing every row"
                                 : "Hiding rows that are idle in the window");
        return true;
    case ACTION_FOLD: toggle_fold(self); return true;
    case ACTION_PIN: toggle_pin(self); return true;
    case ACTION_OPEN_ALL: toggle_all(self); return true;
    case ACTION_WHY: ask_why(self); return true;
    case ACTION_ENTER: enter(pane); return true;
    case ACTION_CANCEL:
        return !browser_has_preview(browser) && matches_seek_jank(self->matches, false);
    default: return narrow(self, action) || move(self, action);
    }
}

static void click(Timeline *self, Mouse event)
{
    if (!self->time.draft.active || self->time.draft.confined)
        viewport_click(self->viewport, event.y);
    if (event.x >= self->time.margin || self->time.draft.active)
        time_ruler_point(&self->time, event.x);
    track_cursor_point(self->cursor, true);
    share_function(self);
}

/* A drag along the ruler selects all threads; one over the rows, a rectangle. */
static bool mouse(Pane *pane, Mouse event)
{
    Timeline *self = pane->state;
    if (is_empty(self))
        return false;
    switch (event.kind) {
    case MOUSE_PRESS:
        time_ruler_end_region(&self->time);
        click(self, event);
        self->pressed = event.x >= self->time.margin;
        if (event.y >= 0 && event.x < 2)
            toggle_fold(self);
        return true;
    case MOUSE_DRAG:
        if (self->pressed) {
            start_region(self, event.modified);
            self->time.draft.confined = event.y >= 0;
            self->pressed = false;
        }
        click(self, event);
        return true;
    case MOUSE_RELEASE:
        if (self->time.draft.active)
            preview_region(self, time_ruler_draft_time(&self->time));
        time_ruler_end_region(&self->time);
        return true;
    case MOUSE_DOUBLE_CLICK:
        return event.x >= self->time.margin && !browser_has_preview(pane->browser) &&
               act(pane, track_cursor_place(self->cursor).kind == PLACE_SAMPLE ? ACTION_ZOOM_IN
                                                                               : ACTION_ZOOM_EVENT);
    default:
        if (!event.modified)
            return false;
        time_ruler_point(&self->time, event.x);
        return act(pane, event.kind == MOUSE_WHEEL_UP ? ACTION_ZOOM_IN : ACTION_ZOOM_OUT);
    }
}

static const PaneAction ACTIONS[] = {
    { ACTION_ZOOM_IN, "in", .help = NULL, .shared = true },
    { ACTION_ZOOM_OUT, "out", .help = NULL, .shared = true },
    { ACTION_NEXT_EVENT, "next", .help = NULL, .shared = true },
    { ACTION_HEAVIEST, "longest", .help = "to the longest slice, then to its longest child" },
    { ACTION_WHY, "why", .help = NULL, .shared = true },
    { ACTION_SEARCH, "find", .help = "find a process, thread, track, slice or function" },
    { ACTION_REGION, "region", .help = NULL },
    { ACTION_FOLD, "fold", .help = "fold or unfold; in a region: only these threads, or all" },
    { ACTION_ENTER, .help = "zoom into the regions; else follow this event, or zoom to it" },
    { ACTION_PAN_LEFT, .help = NULL, .shared = true },
    { ACTION_PAN_RIGHT, .help = NULL, .shared = true },
    { ACTION_ZOOM_RESET, .help = NULL, .shared = true },
    { ACTION_ZOOM_EVENT, .help = NULL, .shared = true },
    { ACTION_PREVIOUS_EVENT, .help = NULL, .shared = true },
    { ACTION_NEXT_JANK, .help = "next janky frame; n and N then go on and back" },
    { ACTION_NEXT_ROW, .help = NULL },
    { ACTION_PREVIOUS_ROW, .help = NULL },
    { ACTION_PARENT, .help = "to the parent slice or caller, and at last to the process",
      .shared = true },
    { ACTION_CHILD, .help = NULL, .shared = true },
    { ACTION_FLOW_BACK, .help = NULL, .shared = true },
    { ACTION_FLOW_FORWARD, .help = NULL, .shared = true },
    { ACTION_WAKER, .help = NULL, .shared = true },
    { ACTION_CPU, .help = NULL, .shared = true },
    { ACTION_ADD_REGION, .help = NULL },
    { ACTION_OPEN_ALL, .help = "fold or unfold all rows of this kind" },
    { ACTION_PIN, .help = NULL },
    { ACTION_FILTER, .help = "keep the rows whose name contains a text; or else the stacks" },
    { ACTION_IDLE_ROWS, .help = NULL },
    { ACTION_FILTER_MENU, .help = "filter by this time, thread, process, CPU or function" },
    { ACTION_FOCUS, .help = "focus on this function, thread or process" },
    { ACTION_COLOUR, .help = NULL },
    { 0 },
};

const PaneType timeline_pane = {
    .name = "Tracks",
    .help =
        "A thread has a line of states (━ running, ┄ runnable, × blocked, · asleep), then its "
        "slices, and then its sampled stacks, with callers above callees. A sliver is something "
        "narrower than a cell, ◆ an instant, ▒ many slices of one name, » a slice that never "
        "ended, and ! a janky frame (the key ! finds them). Grey is what the selection leaves out.",
    .actions = ACTIONS,
    .state_size = sizeof(Timeline),
    .update = update,
    .close = close_timeline,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};

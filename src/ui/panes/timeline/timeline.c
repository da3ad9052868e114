/* The Timeline screen's main pane: every track of the trace, and the keys that move about in it. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/android.h"
#include "analysis/place_links.h"
#include "base/alloc.h"
#include "ui/widgets/stack_source.h"

static bool same_event(Place a, Place b)
{
    return a.kind == b.kind && a.id == b.id && a.time.start == b.time.start &&
           a.time.end == b.time.end;
}

static void update(Pane *pane, unsigned changes)
{
    Timeline *self = pane->state;
    Browser *browser = self->browser = pane->browser;
    const Place asked = browser->place;
    const bool is_asked = changes & CHANGED_PLACE && asked.kind && !same_event(asked, self->place);
    time_ruler_update(&self->time, browser, changes);

    const MetricId metric =
        track_list_sample_metric(browser->profile->trace, browser->tree->measures[0].metric);
    const bool first_sight = !self->shown.count;
    if (changes & CHANGED_PROFILE || metric != self->list.metric)
        timeline_list_rows(self);
    if (changes & CHANGED_PROFILE)
        self->janky_frames = count_janky_frames(browser->profile->trace);
    if (changes & CHANGED_TREE)
        matches_free(&self->matches);
    if (!self->shown.count)
        return;
    if (changes & CHANGED_TREE && !browser_has_preview(browser) && !self->time.draft.active)
        timeline_apply_scope(self);
    if (is_asked) {
        time_ruler_present(&self->time, place_time(self->list.trace, asked));
        timeline_go_to(self, asked);
    } else if (first_sight) {
        timeline_start(self);
    } else if (changes & CHANGED_TREE) {
        timeline_follow_window(self);
    }
}

static void close_timeline(Pane *pane)
{
    Timeline *self = pane->state;
    job_free(&self->source);
    time_ruler_free(&self->time);
    track_list_free(&self->list);
    map_free(&self->choices);
    buffer_free(&self->filter);
    matches_free(&self->matches);
    column_free(&self->idle);
    column_free(&self->flags);
    column_free(&self->shown);
    column_free(&self->peers);
    column_free(&self->screen);
}

/* ---- Rows ---- */

static void toggle(Timeline *self, unsigned flag)
{
    const uint32_t row = self->shown.at[self->at];
    if (flag == ROW_PINNED && self->list.rows.at[row].kind == ROW_HEADING) {
        browser_complain(self->browser, "Only threads and tracks can be pinned");
        return;
    }
    timeline_set_flag(self, row, flag, !(self->flags.at[row] & flag));
    timeline_go_to_row(self, row);
}

/* Folds or unfolds all headings, or all other rows, as the cursor's row is one or the other. */
static void toggle_all(Timeline *self)
{
    const uint32_t cursor = self->shown.at[self->at];
    const bool headings = self->list.rows.at[cursor].kind == ROW_HEADING;
    const bool fold = !(self->flags.at[cursor] & ROW_FOLDED);
    for (uint32_t row = 0; row < self->list.rows.count; row++)
        if ((self->list.rows.at[row].kind == ROW_HEADING) == headings)
            timeline_set_flag(self, row, ROW_FOLDED, fold);
    timeline_go_to_row(self, cursor);
}

/* A text that names no row filters stacks, as it does on the other screens. */
static void set_filter(Pane *pane, Reply reply)
{
    const char *text = reply.text;
    Timeline *self = pane->state;
    uint32_t row = *text ? 0 : self->shown.at[self->at];
    while (*text && row < self->list.rows.count && !timeline_row_matches(self, row, text))
        row++;
    if (row == self->list.rows.count) {
        browser_add_step(pane->browser, STEP_FILTER, text);
        return;
    }
    buffer_cut(&self->filter, 0);
    buffer_add(&self->filter, text_of(text));
    if (*text && self->list.rows.at[row].kind == ROW_HEADING)
        timeline_set_flag(self, row, ROW_FOLDED, false);
    timeline_go_to_row(self, row);
}

static void toggle_idle(Timeline *self)
{
    self->shows_idle = !self->shows_idle;
    browser_say(self->browser,
                self->shows_idle ? "Showing every row" : "Hiding rows that are idle in the window");
}

static void go_to_last_row(Timeline *self)
{
    timeline_find_idle(self);
    timeline_go_to_row(self, self->shown.at[timeline_neighbour(self, self->shown.count, -1)]);
}

/* ---- Events ---- */

static void follow(Timeline *self, Place target, const char *complaint)
{
    const int64_t cursor = self->time.cursor;
    if (!target.kind) {
        browser_complain(self->browser, "%s", complaint);
        return;
    }
    if (target.kind == PLACE_THREAD)
        time_ruler_present(&self->time, target.time);
    timeline_go_to(self, target);
    time_ruler_return(&self->time, cursor, place_time(self->list.trace, target));
}

static void enter(Pane *pane)
{
    Timeline *self = pane->state;
    const Trace *trace = self->list.trace;
    const Place place = self->place;
    if (browser_end_preview(pane->browser, true))
        return;
    if (self->line.kind == LINE_HEADING) {
        toggle(self, ROW_FOLDED);
        return;
    }
    const Place target = place_main_link(trace, place, self->time.cursor);
    const NodeId node = timeline_node(self);
    if (target.kind)
        follow(self, target, NULL);
    else if (place.kind == PLACE_SAMPLE)
        stack_source_show(&self->source, pane, trace->samples.stack.at[place.id],
                          node == ROOT_NODE ? NO_ID
                                            : pane->browser->tree->nodes->function.at[node]);
    else if (place.kind && place.kind < PLACE_TRACK)
        time_ruler_frame(&self->time, place_time(trace, place));
    else
        toggle(self, ROW_FOLDED);
}

/* About the region that the cursor is in, else its event, else its thread in the window. A track
 * stands for its longest slice, and a process for that of its main thread. */
static void ask_why(Timeline *self)
{
    if (self->place.kind == PLACE_PROCESS || self->place.kind == PLACE_TRACK)
        timeline_longest(self);
    const ThreadId thread = place_thread(self->list.trace, self->place);
    Place question = self->place;
    if (question.kind == PLACE_THREAD || question.kind == PLACE_SAMPLE)
        question = (Place){ PLACE_THREAD, thread, self->time.window };
    for (size_t i = 0; i < self->time.regions.count; i++) {
        const Interval time = self->time.regions.at[i].time;
        if (self->time.cursor >= time.start && self->time.cursor < time.end)
            question = (Place){ PLACE_THREAD, thread, time };
    }
    if (question.kind == PLACE_SLICE || thread != NO_ID)
        browser_explain(self->browser, question);
    else
        browser_complain(self->browser, "Put the cursor on a slice or a thread");
}

static bool act_on_event(Timeline *self, Action action)
{
    const Trace *trace = self->list.trace;
    const Place place = self->place;
    const int64_t ts = self->time.cursor;
    switch (action) {
    case ACTION_PARENT:
    case ACTION_CHILD:
        if (!timeline_climb(self, action == ACTION_PARENT))
            browser_complain(self->browser, action == ACTION_PARENT ? "No parent" : "No child");
        break;
    case ACTION_FLOW_BACK:
        follow(self, place_flow(trace, place, false), "No flow leads here");
        break;
    case ACTION_FLOW_FORWARD:
        follow(self, place_flow(trace, place, true), "No flow leads on");
        break;
    case ACTION_WAKER: follow(self, place_waker(trace, place, ts), "No waker was recorded"); break;
    case ACTION_CPU: follow(self, place_cpu(trace, place, ts), "No thread runs here"); break;
    case ACTION_ZOOM_EVENT: time_ruler_frame(&self->time, place_time(trace, place)); break;
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT:
        if (!timeline_step(self, action == ACTION_NEXT_EVENT))
            browser_complain(self->browser, "No further event on this line");
        break;
    case ACTION_HEAVIEST:
        if (!timeline_longest(self))
            browser_complain(self->browser, "Nothing longer, and nothing below");
        break;
    case ACTION_NEXT_JANK:
        if (!timeline_next_jank(self))
            browser_complain(self->browser, "No janky frame is in the selection");
        break;
    case ACTION_PREVIOUS_MATCH:
    case ACTION_NEXT_MATCH:
        if (!timeline_search(self, action == ACTION_NEXT_MATCH))
            browser_say_no_match(self->browser);
        break;
    default: return false;
    }
    return true;
}

static bool act_on_cursor(Timeline *self, Action action)
{
    const int page = MAX(self->height - 1, 2);
    switch (action) {
    case ACTION_UP: timeline_move(self, -1); break;
    case ACTION_DOWN: timeline_move(self, 1); break;
    case ACTION_PAGE_UP: timeline_move(self, -page); break;
    case ACTION_PAGE_DOWN: timeline_move(self, page); break;
    case ACTION_HALF_PAGE_UP: timeline_move(self, -page / 2); break;
    case ACTION_HALF_PAGE_DOWN: timeline_move(self, page / 2); break;
    case ACTION_PREVIOUS_ROW: timeline_move_by_row(self, -1); break;
    case ACTION_NEXT_ROW: timeline_move_by_row(self, 1); break;
    case ACTION_FIRST: timeline_go_to_row(self, self->shown.at[0]); break;
    case ACTION_LAST: go_to_last_row(self); break;
    default:
        if (!time_ruler_act(&self->time, action))
            return false;
        if (action == ACTION_LEFT || action == ACTION_RIGHT)
            timeline_point(self, true);
        else
            timeline_follow_window(self);
    }
    return true;
}

static void after_move(Timeline *self)
{
    self->time.draft.confined |= self->time.draft.active && self->at != self->anchor;
    timeline_share_function(self);
}

static bool act(Pane *pane, Action action)
{
    Timeline *self = pane->state;
    if (!self->shown.count)
        return false;
    if (timeline_narrow_act(self, action))
        return true;
    switch (action) {
    case ACTION_FILTER:
        browser_ask(pane, (Question){ "&", set_filter, .initial = buffer_text(&self->filter) });
        return true;
    case ACTION_FOLD: toggle(self, ROW_FOLDED); return true;
    case ACTION_PIN: toggle(self, ROW_PINNED); return true;
    case ACTION_OPEN_ALL: toggle_all(self); return true;
    case ACTION_WHY: ask_why(self); return true;
    case ACTION_IDLE_ROWS: toggle_idle(self); return true;
    case ACTION_ENTER: enter(pane); return true;
    default:
        if (!act_on_cursor(self, action) && !act_on_event(self, action))
            return false;
        after_move(self);
        return true;
    }
}

static void click(Timeline *self, Mouse event)
{
    const bool on_rows = event.y >= 0 && (size_t)event.y < self->screen.count;
    if (on_rows && (!self->time.draft.active || self->time.draft.confined)) {
        const ScreenLine spot = self->screen.at[event.y];
        const int below_stop = line_is_stop(spot.line) ? 0 : (int)spot.index;
        self->at = spot.at;
        self->line = spot.line;
        self->y = event.y;
        if (below_stop)
            timeline_move(self, -1);
    }
    if (event.x >= self->time.margin || self->time.draft.active)
        time_ruler_point(&self->time, event.x);
    timeline_point(self, true);
    timeline_share_function(self);
}

/* A drag along the ruler selects all threads; one over the rows, a rectangle. */
static bool mouse(Pane *pane, Mouse event)
{
    Timeline *self = pane->state;
    if (!self->shown.count)
        return false;
    switch (event.kind) {
    case MOUSE_PRESS:
        time_ruler_end_region(&self->time);
        click(self, event);
        self->pressed = event.x >= self->time.margin;
        if (event.y >= 0 && event.x < 2)
            toggle(self, ROW_FOLDED);
        return true;
    case MOUSE_DRAG:
        if (self->pressed) {
            timeline_start_region(self, event.modified);
            self->time.draft.confined = event.y >= 0;
            self->pressed = false;
        }
        click(self, event);
        return true;
    case MOUSE_RELEASE:
        if (self->time.draft.active)
            timeline_end_region(self, false);
        return true;
    case MOUSE_DOUBLE_CLICK:
        return event.x >= self->time.margin && !browser_has_preview(pane->browser) &&
               act(pane, self->place.kind == PLACE_SAMPLE ? ACTION_ZOOM_IN : ACTION_ZOOM_EVENT);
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
        "narrower than a cell, ◆ an instant, ┊ many slices of one name, » a slice that never "
        "ended, and ! a janky frame (the key ! finds them). Grey is what the selection leaves out.",
    .actions = ACTIONS,
    .state_size = sizeof(Timeline),
    .update = update,
    .close = close_timeline,
    .draw_title = timeline_draw_title,
    .draw = timeline_draw,
    .act = act,
    .mouse = mouse,
};

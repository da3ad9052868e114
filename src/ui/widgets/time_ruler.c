/* Moves the window and its cursor, and turns drafts into previews. */
#include "ui/widgets/time_ruler.h"

#include "analysis/timeline/activity.h"
#include "base/alloc.h"

enum {
    NARROWEST_MARGIN = 12,
    PAN_PARTS = 4,  /* a pan moves by this part of the window */
    LEAP_PARTS = 8, /* and, at the trace's end, the cursor by this part */
    READABLE_CELLS = 4,
    ASSUMED_CELLS = 64, /* before the first drawing */
};

static int64_t length_of(Interval time)
{
    return time.end - time.start;
}

static bool same_time(Interval a, Interval b)
{
    return a.start == b.start && a.end == b.end;
}

static Interval hull(Interval a, Interval b)
{
    return (Interval){ MIN(a.start, b.start), MAX(a.end, b.end) };
}

static TimeAxis bounds_of(const TimeRuler *view)
{
    return time_axis_of(view->whole.start, view->whole.end, view->cells);
}

static void set_window(TimeRuler *view, TimeAxis axis)
{
    axis = time_axis_move(axis, bounds_of(view), axis.start);
    view->window = (Interval){ axis.start, axis.end };
    view->cursor = MAX(MIN(view->cursor, axis.end - 1), axis.start);
}

static void forget_regions(TimeRuler *view)
{
    for (size_t i = 0; i < view->regions.count; i++)
        column_free(&view->regions.at[i].threads);
    column_free(&view->regions);
}

/* Returns the time around all of them, which is empty if there are none. */
static Interval read_regions(TimeRuler *view, const Trace *trace, const Selection *selection)
{
    forget_regions(view);
    Interval around = { 0 };
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (step->kind != STEP_TIME || step->off)
            continue;
        const Region region = region_resolve(trace, step->value);
        around = view->regions.count ? hull(around, region.time) : region.time;
        column_push(&view->regions, region);
    }
    return (Interval){ MAX(around.start, view->whole.start), MIN(around.end, view->whole.end) };
}

void time_ruler_update(TimeRuler *view, const Browser *browser, unsigned changes)
{
    view->has_no_clock = browser->profile->trace->facts.has_no_clock;
    if (!(changes & CHANGED_TREE))
        return;
    const Trace *trace = browser->profile->trace;
    const bool first = !view->cells;
    const bool keep_zoom = changes & CHANGED_PROFILE && !same_time(view->window, view->home);
    if (first)
        view->cells = ASSUMED_CELLS;
    view->whole = (Interval){ trace->facts.start, trace->facts.end + 1 };

    Interval home = read_regions(view, trace, browser_selection(browser));
    if (home.start >= home.end)
        home = activity_span(trace, trace->facts.default_metric, view->whole);
    if (!same_time(home, view->home) && !keep_zoom) {
        view->window = home;
        if (first || view->cursor <= home.start || view->cursor >= home.end - 1)
            view->cursor = home.start + length_of(home) / 2;
    }
    view->home = home;
    set_window(view, time_ruler_axis(view));

    if (browser_has_preview(browser))
        read_regions(view, trace, browser_latest(browser));
    else
        forget_regions(view);
}

void time_ruler_free(TimeRuler *view)
{
    forget_regions(view);
    time_ruler_end_region(view);
}

void time_ruler_fit(TimeRuler *view, int width, int widest)
{
    view->margin = MIN(MAX(MIN(width / 4 + 1, widest), NARROWEST_MARGIN), width / 2);
    view->cells = MAX(width - view->margin, 1);
}

int time_ruler_cell(const TimeRuler *view)
{
    return MAX(MIN(time_axis_cell(time_ruler_axis(view), view->cursor), view->cells - 1), 0);
}

Interval time_ruler_cell_time(const TimeRuler *view)
{
    const TimeAxis axis = time_ruler_axis(view);
    const int cell = time_ruler_cell(view);
    return (Interval){ time_axis_edge(axis, cell), time_axis_edge(axis, cell + 1) };
}

static void put_cursor(TimeRuler *view, int cell)
{
    view->cursor = time_axis_middle(time_ruler_axis(view), MAX(MIN(cell, view->cells - 1), 0));
}

void time_ruler_point(TimeRuler *view, int x)
{
    put_cursor(view, x - view->margin);
}

/* False at the end of the trace. */
static bool shift_window(TimeRuler *view, int64_t distance)
{
    const TimeAxis axis = time_ruler_axis(view), bounds = bounds_of(view);
    distance = MAX(MIN(distance, bounds.end - axis.end), bounds.start - axis.start);
    view->cursor += distance;
    set_window(view, time_axis_move(axis, bounds, axis.start + distance));
    return distance != 0;
}

static void step_cursor(TimeRuler *view, int direction)
{
    const int cell = time_ruler_cell(view) + direction;
    if (cell >= 0 && cell < view->cells)
        put_cursor(view, cell);
    else
        shift_window(view, direction * length_of(time_ruler_cell_time(view)));
}

static void pan(TimeRuler *view, int direction)
{
    if (!shift_window(view, direction * MAX(length_of(view->window) / PAN_PARTS, 1)))
        put_cursor(view, time_ruler_cell(view) + direction * MAX(view->cells / LEAP_PARTS, 1));
}

static void zoom(TimeRuler *view, double factor)
{
    set_window(view, time_axis_zoom(time_ruler_axis(view), bounds_of(view), factor, view->cursor));
}

bool time_ruler_act(TimeRuler *view, Action action)
{
    switch (action) {
    case ACTION_ZOOM_IN: zoom(view, 0.5); return true;
    case ACTION_ZOOM_OUT: zoom(view, 2); return true;
    case ACTION_ZOOM_RESET: set_window(view, bounds_of(view)); return true;
    case ACTION_PAN_LEFT: pan(view, -1); return true;
    case ACTION_PAN_RIGHT: pan(view, 1); return true;
    case ACTION_LEFT: step_cursor(view, -1); return true;
    case ACTION_RIGHT: step_cursor(view, 1); return true;
    default: return false;
    }
}

static void centre_window(TimeRuler *view, int64_t middle, int64_t span)
{
    span = MIN(MAX(span, view->cells), length_of(view->whole));
    const int64_t start = middle - MIN(span / 2, middle - view->whole.start);
    set_window(view, time_axis_move(time_axis_of(0, span, view->cells), bounds_of(view), start));
}

void time_ruler_follow(TimeRuler *view, Interval time)
{
    const Interval window = view->window;
    const bool fits = length_of(time) < length_of(window);
    const bool hidden = time.start >= window.end || MAX(time.end, time.start + 1) <= window.start;
    if (fits && (time.start < window.start || time.end >= window.end))
        centre_window(view, time.start + length_of(time) / 2, length_of(window));
    else if (hidden)
        centre_window(view, time.start < window.start ? time.end : time.start, length_of(window));

    const Interval seen = { MAX(time.start, view->window.start), MIN(time.end, view->window.end) };
    if (view->cursor < seen.start || view->cursor >= seen.end)
        view->cursor = seen.start + MAX(length_of(seen), 0) / 2;
}

void time_ruler_reveal(TimeRuler *view, Interval time)
{
    const int64_t length = length_of(time), cell = length_of(view->window) / view->cells;
    if (length > 0 && length / READABLE_CELLS < cell)
        centre_window(view, time.start + length / 2, length * PAN_PARTS);
    time_ruler_follow(view, time);
}

void time_ruler_present(TimeRuler *view, Interval time)
{
    const int64_t length = length_of(time), window = length_of(view->window);
    if (length > window)
        time_ruler_frame(view, time);
    else if (length > 0 && length < window / PAN_PARTS)
        centre_window(view, time.start + length / 2, length * 2);
}

void time_ruler_frame(TimeRuler *view, Interval time)
{
    const int64_t length = length_of(time);
    const int64_t margins = MIN(length / 8, length_of(view->whole) - length);
    const int64_t span = length ? length + margins : length_of(view->window) / LEAP_PARTS;
    view->cursor = time.start + length / 2;
    centre_window(view, view->cursor, span);
}

void time_ruler_return(TimeRuler *view, int64_t cursor, Interval time)
{
    if (cursor >= MAX(time.start, view->window.start) && cursor < MIN(time.end, view->window.end))
        view->cursor = cursor;
}

void time_ruler_start_region(TimeRuler *view, const Browser *browser, bool add)
{
    time_ruler_end_region(view);
    view->draft = (Draft){
        .active = true,
        .had_preview = add && browser_has_preview(browser),
        .anchor = time_ruler_cell_time(view),
        .base = selection_copy(browser_latest(browser)),
    };
    if (!add) {
        selection_remove_kind(&view->draft.base, STEP_TIME);
        forget_regions(view);
    }
}

Interval time_ruler_draft_time(const TimeRuler *view)
{
    return hull(view->draft.anchor, time_ruler_cell_time(view));
}

void time_ruler_preview(TimeRuler *view, Browser *browser, Interval time, const IdColumn *threads)
{
    const Trace *trace = browser->profile->trace;
    Selection selection = selection_copy(&view->draft.base);
    selection_add_region(&selection, trace, time.start, time.end, threads->at,
                         view->draft.confined ? threads->count : 0);
    read_regions(view, trace, &selection);
    browser_preview(browser, selection);
}

void time_ruler_end_region(TimeRuler *view)
{
    selection_free(&view->draft.base);
    view->draft = (Draft){ 0 };
}

/* Leaves the preview as it was before the region was started. */
static void drop_region(TimeRuler *view, Browser *browser)
{
    forget_regions(view);
    if (view->draft.had_preview)
        browser_preview(browser, selection_copy(&view->draft.base));
    else
        browser_end_preview(browser, false);
    time_ruler_end_region(view);
}

bool time_ruler_act_on_draft(TimeRuler *view, Pane *pane, Action action, void (*preview)(Pane *))
{
    if (action == ACTION_CANCEL || action == ACTION_BACK || action == ACTION_UNDO) {
        drop_region(view, pane->browser);
        return true;
    }
    const bool taken = action == ACTION_REGION || action == ACTION_ADD_REGION;
    if (taken || action == ACTION_ENTER || action == ACTION_WHY) {
        preview(pane);
        time_ruler_end_region(view);
    }
    if (taken)
        browser_say(pane->browser, "Enter zooms in, V adds another region, Esc drops it");
    return taken;
}

/* Moves the window and its cursor, turns drafts into previews, and draws the ruler. */
#include "ui/time_view.h"

#include "analysis/activity.h"
#include "base/alloc.h"

enum {
    NARROWEST_MARGIN = 12,
    PAN_PARTS = 4,  /* a pan moves by this part of the window */
    LEAP_PARTS = 8, /* and, at the trace's end, the cursor by this part */
    READABLE_CELLS = 4,
    LABEL_GAP = 5,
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

static TimeAxis bounds_of(const TimeView *view)
{
    return time_axis_of(view->whole.start, view->whole.end, view->cells);
}

static void set_window(TimeView *view, TimeAxis axis)
{
    axis = time_axis_move(axis, bounds_of(view), axis.start);
    view->window = (Interval){ axis.start, axis.end };
    view->cursor = MAX(MIN(view->cursor, axis.end - 1), axis.start);
}

static void forget_regions(TimeView *view)
{
    for (size_t i = 0; i < view->regions.count; i++)
        column_free(&view->regions.at[i].threads);
    column_free(&view->regions);
}

/* Returns the time around all of them, which is empty if there are none. */
static Interval read_regions(TimeView *view, const Trace *trace, const Selection *selection)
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

void time_view_update(TimeView *view, const Browser *browser, unsigned changes)
{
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
    set_window(view, time_view_axis(view));

    if (browser_has_preview(browser))
        read_regions(view, trace, browser_latest(browser));
    else
        forget_regions(view);
}

void time_view_free(TimeView *view)
{
    forget_regions(view);
    time_view_end_region(view);
}

void time_view_fit(TimeView *view, int width, int widest)
{
    view->margin = MIN(MAX(MIN(width / 4, widest), NARROWEST_MARGIN), width / 2);
    view->cells = MAX(width - view->margin, 1);
}

int time_view_cell(const TimeView *view)
{
    return MAX(MIN(time_axis_cell(time_view_axis(view), view->cursor), view->cells - 1), 0);
}

Interval time_view_cell_time(const TimeView *view)
{
    const TimeAxis axis = time_view_axis(view);
    const int cell = time_view_cell(view);
    return (Interval){ time_axis_edge(axis, cell), time_axis_edge(axis, cell + 1) };
}

static void put_cursor(TimeView *view, int cell)
{
    view->cursor = time_axis_middle(time_view_axis(view), MAX(MIN(cell, view->cells - 1), 0));
}

void time_view_point(TimeView *view, int x)
{
    put_cursor(view, x - view->margin);
}

/* False at the end of the trace. */
static bool shift_window(TimeView *view, int64_t distance)
{
    const TimeAxis axis = time_view_axis(view), bounds = bounds_of(view);
    distance = MAX(MIN(distance, bounds.end - axis.end), bounds.start - axis.start);
    view->cursor += distance;
    set_window(view, time_axis_move(axis, bounds, axis.start + distance));
    return distance != 0;
}

static void step_cursor(TimeView *view, int direction)
{
    const int cell = time_view_cell(view) + direction;
    if (cell >= 0 && cell < view->cells)
        put_cursor(view, cell);
    else
        shift_window(view, direction * length_of(time_view_cell_time(view)));
}

static void pan(TimeView *view, int direction)
{
    if (!shift_window(view, direction * MAX(length_of(view->window) / PAN_PARTS, 1)))
        put_cursor(view, time_view_cell(view) + direction * MAX(view->cells / LEAP_PARTS, 1));
}

static void zoom(TimeView *view, double factor)
{
    set_window(view, time_axis_zoom(time_view_axis(view), bounds_of(view), factor, view->cursor));
}

bool time_view_act(TimeView *view, Action action)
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

static void centre_window(TimeView *view, int64_t middle, int64_t span)
{
    span = MIN(MAX(span, view->cells), length_of(view->whole));
    const int64_t start = middle - MIN(span / 2, middle - view->whole.start);
    set_window(view, time_axis_move(time_axis_of(0, span, view->cells), bounds_of(view), start));
}

void time_view_follow(TimeView *view, Interval time)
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

void time_view_reveal(TimeView *view, Interval time)
{
    const int64_t length = length_of(time), cell = length_of(view->window) / view->cells;
    if (length > 0 && length / READABLE_CELLS < cell)
        centre_window(view, time.start + length / 2, length * PAN_PARTS);
    time_view_follow(view, time);
}

void time_view_present(TimeView *view, Interval time)
{
    const int64_t length = length_of(time), window = length_of(view->window);
    if (length > window)
        time_view_frame(view, time);
    else if (length > 0 && length < window / LEAP_PARTS)
        centre_window(view, time.start + length / 2, length * PAN_PARTS);
}

void time_view_frame(TimeView *view, Interval time)
{
    const int64_t length = length_of(time);
    const int64_t margins = MIN(length / 8, length_of(view->whole) - length);
    const int64_t span = length ? length + margins : length_of(view->window) / LEAP_PARTS;
    view->cursor = time.start + length / 2;
    centre_window(view, view->cursor, span);
}

void time_view_return(TimeView *view, int64_t cursor, Interval time)
{
    if (cursor >= MAX(time.start, view->window.start) && cursor < MIN(time.end, view->window.end))
        view->cursor = cursor;
}

void time_view_start_region(TimeView *view, const Browser *browser, bool add)
{
    time_view_end_region(view);
    view->draft = (Draft){
        .active = true,
        .had_preview = add && browser_has_preview(browser),
        .anchor = time_view_cell_time(view),
        .base = selection_copy(browser_latest(browser)),
    };
    if (!add) {
        selection_remove_kind(&view->draft.base, STEP_TIME);
        forget_regions(view);
    }
}

Interval time_view_draft_time(const TimeView *view)
{
    return hull(view->draft.anchor, time_view_cell_time(view));
}

void time_view_preview(TimeView *view, Browser *browser, Interval time, const IdColumn *threads)
{
    const Trace *trace = browser->profile->trace;
    Selection selection = selection_copy(&view->draft.base);
    selection_add_region(&selection, trace, time.start, time.end, threads->at,
                         view->draft.confined ? threads->count : 0);
    read_regions(view, trace, &selection);
    browser_preview(browser, selection);
}

void time_view_end_region(TimeView *view)
{
    selection_free(&view->draft.base);
    view->draft = (Draft){ 0 };
}

void time_view_drop_region(TimeView *view, Browser *browser)
{
    forget_regions(view);
    if (view->draft.had_preview)
        browser_preview(browser, selection_copy(&view->draft.base));
    else
        browser_end_preview(browser, false);
    time_view_end_region(view);
}

static Glyph glyph_at(Surface surface, int x, int y)
{
    const Canvas *canvas = surface.canvas;
    if (!rect_contains((Rect){ 0, 0, surface.width, surface.height }, x, y))
        return (Glyph){ .character = ' ', .style = PLAIN };
    return canvas->glyphs.at[(size_t)((surface.top + y) * canvas->width + surface.left + x)];
}

void time_view_draw_guide(const TimeView *view, Surface surface, int y)
{
    const int x = view->margin + time_view_cell(view);
    const Glyph glyph = glyph_at(surface, x, y);
    const bool between_words = glyph_at(surface, x - 1, y).character != ' ' &&
                               glyph_at(surface, x + 1, y).character != ' ';
    if (glyph.character == ' ' && glyph.style.paper == DEFAULT_COLOUR && !glyph.style.attributes &&
        !between_words)
        surface_put(surface, x, y, surface_style(surface, ROLE_BORDER), U'╎');
}

void time_view_draw_place(const TimeView *view, Surface bar)
{
    const TimeAxis whole = time_axis_of(view->whole.start, view->whole.end, bar.width);
    const int first = MAX(time_axis_cell(whole, view->window.start), 0);
    const int last = time_axis_cell(whole, view->window.end - 1);
    surface_fill(bar, 0, 0, bar.width, surface_style(bar, ROLE_BORDER), U'─');
    surface_fill(bar, first, 0, last + 1 - first, surface_style(bar, ROLE_KEY), U'━');
}

/* Boxes keep their colours. */
static void shade(const TimeView *view, Surface surface, int left, int y, Interval time)
{
    const TimeAxis axis = time_view_axis(view);
    const int first = MAX(time_axis_cell(axis, time.start), 0);
    const int last = MIN(time_axis_cell(axis, time.end - 1), axis.cells - 1);
    for (int x = left + first; x <= left + last; x++)
        if (glyph_at(surface, x, y).style.paper == DEFAULT_COLOUR)
            surface_tint(surface, x, y, 1, surface_style(surface, ROLE_REGION));
}

/* The draft stands in for the last region, which is its preview and may lag behind the cursor. */
static size_t settled_regions(const TimeView *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->draft.base.steps.count; i++)
        count +=
            view->draft.base.steps.at[i].kind == STEP_TIME && !view->draft.base.steps.at[i].off;
    return view->draft.active ? MIN(count, view->regions.count) : view->regions.count;
}

void time_view_shade(const TimeView *view, Surface surface, int y, ThreadId thread, bool in_draft)
{
    for (size_t i = 0, count = settled_regions(view); i < count; i++) {
        const Region *region = &view->regions.at[i];
        if (!region->threads.count ||
            (thread < region->threads.count && region->threads.at[thread]))
            shade(view, surface, view->margin, y, region->time);
    }
    if (view->draft.active && (in_draft || !view->draft.confined))
        shade(view, surface, view->margin, y, time_view_draft_time(view));
}

static bool ends_in(TimeAxis axis, Interval time, int first, int end)
{
    const int left = time_axis_cell(axis, time.start), right = time_axis_cell(axis, time.end - 1);
    return (left >= first && left < end) || (right >= first && right < end);
}

/* Whether a region's bracket falls into these cells. Half a label would be a wrong number. */
static bool has_bracket(const TimeView *view, int first, int end)
{
    const TimeAxis axis = time_view_axis(view);
    bool found = view->draft.active && ends_in(axis, time_view_draft_time(view), first, end);
    for (size_t i = 0, count = settled_regions(view); !found && i < count; i++)
        found = ends_in(axis, view->regions.at[i].time, first, end);
    return found;
}

static void draw_ticks(const TimeView *view, Surface ruler)
{
    const TimeAxis axis = time_view_axis(view);
    const int64_t origin = view->whole.start;
    Buffer label = { 0 };
    time_axis_label(&label, axis.end - origin, time_axis_step(axis, LABEL_GAP));
    const int64_t step = time_axis_step(axis, (int)label.count + LABEL_GAP - 1);
    for (int64_t tick = (axis.start - origin) / step; tick <= (axis.end - origin) / step; tick++) {
        const int cell = time_axis_cell(axis, origin + tick * step);
        buffer_cut(&label, 0);
        time_axis_label(&label, tick * step, step);
        const int end = cell + (int)label.count;
        if (cell >= 0 && end <= axis.cells && !has_bracket(view, cell, end))
            surface_text(ruler, cell, 0, surface_style(ruler, ROLE_FAINT), buffer_text(&label));
    }
    buffer_free(&label);
}

static void draw_brackets(const TimeView *view, Surface ruler, Interval time)
{
    const TimeAxis axis = time_view_axis(view);
    const Style style = surface_style(ruler, ROLE_STRONG);
    surface_put(ruler, time_axis_cell(axis, time.start), 0, style, '[');
    surface_put(ruler, time_axis_cell(axis, time.end - 1), 0, style, ']');
    shade(view, ruler, 0, 0, time);
}

void time_view_draw_ruler(const TimeView *view, Surface title, bool with_cursor)
{
    Surface ruler = title;
    ruler.left = view->margin;
    ruler.width = MAX(title.left + title.width - view->margin, 0);
    surface_put(ruler, ruler.width - 1, 0, surface_style(ruler, ROLE_BORDER), U'┤');
    draw_ticks(view, ruler);
    for (size_t i = 0, count = settled_regions(view); i < count; i++)
        draw_brackets(view, ruler, view->regions.at[i].time);
    if (view->draft.active)
        draw_brackets(view, ruler, time_view_draft_time(view));
    if (with_cursor)
        surface_tint(ruler, time_view_cell(view), 0, 1, surface_style(ruler, ROLE_CURSOR));
}

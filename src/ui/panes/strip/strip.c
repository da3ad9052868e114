/* The strip above most screens: rows of threads, on which time and threads are selected. */
#include "ui/panes/strip/strip.h"

#include "analysis/task_names.h"
#include "analysis/timeline/activity.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/narrow.h"
#include "ui/widgets/stack_source.h"

enum { NAMES_MEASURED = 64, ROOM_FOR_COUNT = 16 /* the title, and how many rows are unseen */ };

static const Trace *trace_of(const Pane *pane)
{
    return pane->browser->profile->trace;
}

static bool shows_slices(const Strip *strip, const Trace *trace)
{
    return strip->metric != NO_ID && trace->metrics.at[strip->metric].flags & METRIC_SLICES;
}

/* A thread's own track if it has slices of the metric, or else its busiest. */
static TrackId main_track(const Strip *strip, const Trace *trace, ThreadId thread)
{
    const TrackId own = thread == NO_ID ? NO_ID : trace->threads.at[thread].track;
    if (own != NO_ID && trace->tracks.at[own].metric == strip->metric &&
        trace->tracks.at[own].count)
        return own;
    TrackId best = NO_ID;
    for (TrackId track = 0; track < trace->tracks.count; track++) {
        const Track *info = &trace->tracks.at[track];
        if (info->thread == thread && info->metric == strip->metric &&
            (best == NO_ID || info->count > trace->tracks.at[best].count))
            best = track;
    }
    return best;
}

/* A thread's samples, or the outermost of its slices. */
static Series thread_series(const Strip *strip, const Trace *trace, ThreadId thread)
{
    if (strip->metric == NO_ID)
        return series_of_states(trace, thread);
    if (shows_slices(strip, trace))
        return series_of_lane(trace, main_track(strip, trace, thread), 0);
    return series_of_run(trace, trace_find_run(trace, strip->metric, thread),
                         series_sample_interval(trace, strip->metric));
}

static const ThreadRow *cursor_row(const Strip *strip)
{
    return &strip->list.rows.at[strip->scroll.cursor];
}

ThreadId strip_thread(const Strip *strip, const Trace *trace)
{
    const Interval cell = time_ruler_cell_time(&strip->time);
    const ThreadId *threads = thread_rows_members(&strip->list, strip->scroll.cursor);
    for (size_t i = 0; i < cursor_row(strip)->count; i++) {
        const Series series = thread_series(strip, trace, threads[i]);
        if (series_touches(&series, time_axis_of(cell.start, cell.end, 1)))
            return threads[i];
    }
    return threads[0];
}

Place strip_event(const Strip *strip, const Trace *trace)
{
    const Interval cell = time_ruler_cell_time(&strip->time);
    const ThreadId thread = strip_thread(strip, trace);
    const Series series = thread_series(strip, trace, thread);
    const Stretch stretch = series_stretch(&series, cell.start, cell.end);
    if (stretch.peak == NO_ID)
        return (Place){ PLACE_THREAD, thread, cell };
    const uint32_t position = activity_typical_sample(&series, stretch, strip->time.cursor);
    Place place = place_in_series(&series, position);
    while (place.kind == PLACE_SLICE) {
        const Series inner = series_of_lane(trace, trace->slices.track.at[place.id],
                                            trace->slices.depth.at[place.id] + 1u);
        const uint32_t child = series_at(&inner, strip->time.cursor);
        if (child == NO_ID)
            break;
        place = place_in_series(&inner, child);
    }
    return place;
}

/* ---- Rows ---- */

static int measure_names(const Strip *strip, const Trace *trace)
{
    Buffer name = { 0 };
    size_t widest = 0;
    for (size_t row = 0; row < MIN(strip->list.rows.count, NAMES_MEASURED); row++) {
        buffer_cut(&name, 0);
        thread_rows_name(&name, trace, &strip->list, row, false);
        if (strip->list.rows.at[row].count > 1)
            buffer_printf(&name, " ×%u", strip->list.rows.at[row].count);
        widest = MAX(widest, utf8_width(buffer_text(&name)));
    }
    buffer_free(&name);
    return MAX((int)MIN(widest, INT16_MAX) + 2, strip->list.rows.count > 1 ? ROOM_FOR_COUNT : 0);
}

static bool spans_processes(const Strip *strip, const Trace *trace)
{
    for (size_t row = 1; row < strip->list.rows.count; row++)
        if (task_process(trace, strip_leader(strip, row)) !=
            task_process(trace, strip_leader(strip, 0)))
            return true;
    return false;
}

static void add_members(const Strip *strip, size_t row, IdColumn *threads)
{
    if (strip_leader(strip, row) != NO_ID)
        column_append(threads, thread_rows_members(&strip->list, row),
                      strip->list.rows.at[row].count);
}

static void list_threads(Strip *strip, const Browser *browser)
{
    const Trace *trace = browser->profile->trace;
    ThreadRows *list = &strip->list;
    thread_rows_free(list);
    *list = thread_rows_new(&browser->tree->scope, strip->metric, &strip->opened);
    strip->widest_name = measure_names(strip, trace);
    strip->many_processes = spans_processes(strip, trace);
    strip->scroll = (Scroll){ .count = list->rows.count, .height = strip->scroll.height };
    for (size_t row = 0; strip->cursor_key && row < list->selected; row++)
        for (size_t i = 0; i < list->rows.at[row].count; i++)
            if (task_thread_key(trace, thread_rows_members(list, row)[i]) == strip->cursor_key)
                strip->scroll.cursor = row;
    strip->anchor_row = strip->scroll.cursor;
    thread_rows_free(&strip->drawn.list);
}

static void toggle_family(Pane *pane)
{
    Strip *strip = pane->state;
    const uint64_t family = cursor_row(strip)->family;
    if (!family) {
        browser_complain(pane->browser, "No other threads are like this one");
        return;
    }
    if (map_remove(&strip->opened, family, 0) == NO_ID)
        map_put(&strip->opened, family, 0, 0);
    strip->cursor_key = task_thread_key(trace_of(pane), strip_leader(strip, strip->scroll.cursor));
    list_threads(strip, pane->browser);
}

static void update(Pane *pane, unsigned changes)
{
    Strip *strip = pane->state;
    const Browser *browser = pane->browser;
    time_ruler_update(&strip->time, browser, changes);
    strip->coverage_is_due |= (changes & (CHANGED_TREE | CHANGED_MARKS)) != 0;
    if (!(changes & CHANGED_TREE))
        return;

    /* Rows keep their places during a preview, which is made by pointing at them. */
    const MetricId metric = browser->tree->measures[0].metric;
    const bool pointing = browser_has_preview(browser) || strip->time.draft.active;
    if (changes & CHANGED_PROFILE || metric != strip->metric || !pointing) {
        strip->metric = metric;
        list_threads(strip, browser);
    }
}

static void close_strip(Pane *pane)
{
    Strip *strip = pane->state;
    job_free(&strip->coverage);
    job_free(&strip->source);
    time_ruler_free(&strip->time);
    thread_rows_free(&strip->list);
    thread_rows_free(&strip->drawn.list);
    map_free(&strip->opened);
    free(strip->cells);
}

static int rows(Pane *pane)
{
    const Strip *strip = pane->state;
    if (!trace_of(pane)->facts.has_time || !strip->list.rows.count)
        return PANE_ABSENT;
    if (pane_has_focus(pane))
        return (int)MIN(strip->list.rows.count + 1, PANE_FLEXIBLE - 1);
    return (int)MIN(MAX(strip->list.selected, 1), PANE_FLEXIBLE - 1);
}

/* ---- Regions ---- */

static void preview_draft(Pane *pane)
{
    Strip *strip = pane->state;
    IdColumn threads = { 0 };
    const size_t cursor = strip->scroll.cursor;
    for (size_t row = MIN(cursor, strip->anchor_row); row <= MAX(cursor, strip->anchor_row); row++)
        add_members(strip, row, &threads);
    time_ruler_preview(&strip->time, pane->browser, time_ruler_draft_time(&strip->time), &threads);
    column_free(&threads);
}

static void start_region(Pane *pane, bool add)
{
    Strip *strip = pane->state;
    time_ruler_start_region(&strip->time, pane->browser, add);
    strip->anchor_row = strip->scroll.cursor;
}

static void after_move(Pane *pane)
{
    Strip *strip = pane->state;
    strip->cursor_key = task_thread_key(trace_of(pane), strip_leader(strip, strip->scroll.cursor));
    strip->time.draft.confined |=
        strip->time.draft.active && strip->scroll.cursor != strip->anchor_row;
    if (strip->time.draft.active)
        preview_draft(pane);
}

static bool act_on_draft(Pane *pane, Action action)
{
    Strip *strip = pane->state;
    if (action == ACTION_MARK) {
        strip->time.draft.confined = !strip->time.draft.confined;
        strip->anchor_row = strip->scroll.cursor;
        preview_draft(pane);
    } else if (!time_ruler_act_on_draft(&strip->time, pane, action, preview_draft)) {
        return false;
    } else if (action != ACTION_REGION && action != ACTION_ADD_REGION) {
        browser_focus_back(pane->browser);
    }
    return true;
}

/* ---- Threads ---- */

/* Adds the threads of the cursor's row to those that the preview has marked, or takes them away. */
static void mark_thread(Pane *pane)
{
    const Strip *strip = pane->state;
    Browser *browser = pane->browser;
    const Trace *trace = trace_of(pane);
    const Selection *latest = browser_latest(browser);
    const bool marking = browser_has_preview(browser) && selection_has(latest, STEP_TID);

    Scope scope = scope_resolve(trace, latest);
    IdColumn threads = { 0 };
    for (size_t row = 0; row < strip->list.rows.count; row++) {
        const ThreadId leader = strip_leader(strip, row);
        if ((marking && leader != NO_ID && scope_thread(&scope, leader).count) !=
            (row == strip->scroll.cursor))
            add_members(strip, row, &threads);
    }
    scope_free(&scope);

    Selection selection = selection_copy(latest);
    selection_remove_kind(&selection, STEP_TID);
    if (threads.count)
        selection_add_threads(&selection, trace, threads.at, threads.count);
    column_free(&threads);
    if (selection_equal(&selection, browser_selection(browser))) {
        selection_free(&selection);
        browser_end_preview(browser, false);
    } else {
        browser_preview(browser, selection);
    }
}

static void narrow_threads(Pane *pane, bool exclude)
{
    const Strip *strip = pane->state;
    IdColumn threads = { 0 };
    for (size_t row = 0; row < (exclude ? strip->list.selected : strip->list.rows.count); row++)
        if ((row == strip->scroll.cursor) != exclude)
            add_members(strip, row, &threads);
    if (threads.count) {
        Selection selection = selection_copy(browser_latest(pane->browser));
        selection_remove_kind(&selection, STEP_TID);
        selection_add_threads(&selection, trace_of(pane), threads.at, threads.count);
        browser_push(pane->browser, selection);
    } else {
        browser_complain(pane->browser, "That would leave no thread");
    }
    column_free(&threads);
}

static bool row_matches(const Browser *browser, const void *context, size_t row)
{
    const Trace *trace = browser->profile->trace;
    const ThreadRows *list = &((const Strip *)context)->list;
    Buffer name = { 0 };
    bool matches = false;
    for (size_t i = 0; i < list->rows.at[row].count && !matches; i++) {
        const ThreadId thread = thread_rows_members(list, row)[i];
        buffer_cut(&name, 0);
        task_name_thread(&name, trace, thread, true);
        buffer_add_char(&name, ' ');
        task_name_process(&name, trace, task_process(trace, thread), true);
        matches = browser_matches(browser, buffer_text(&name));
    }
    buffer_free(&name);
    return matches;
}

/* ---- Events ---- */

static void step(Strip *strip, const Trace *trace, bool forward)
{
    const Series series = thread_series(strip, trace, strip_thread(strip, trace));
    const uint32_t here = series_at(&series, strip->time.cursor);
    const uint32_t after = series_seek(&series, strip->time.cursor + 1);
    const uint32_t position = forward ? after : (here == NO_ID ? after : here) - 1;
    if (position >= series.first && position < series.end)
        time_ruler_follow(&strip->time, (Interval){ series_start(&series, position),
                                                    series_end(&series, position) });
}

static void enter(Pane *pane)
{
    Strip *strip = pane->state;
    const Trace *trace = trace_of(pane);
    if (browser_end_preview(pane->browser, true)) {
        browser_focus_back(pane->browser);
        return;
    }
    const Place place = strip_event(strip, trace);
    if (place.kind == PLACE_SAMPLE)
        stack_source_show(&strip->source, pane, trace->samples.stack.at[place.id], NO_ID);
    else
        browser_show_place(pane->browser, place);
}

/* From the strip, W asks about the selected time on the cursor's thread, or what the cursor is on;
 * from the other panes, about the longest slice of the current function. */
static void ask_why(Pane *pane)
{
    const Strip *strip = pane->state;
    Browser *browser = pane->browser;
    const TimeRuler *time = &strip->time;
    const ThreadId thread = strip_thread(strip, trace_of(pane));
    Place place = { 0 };
    if (time->regions.count)
        place = (Place){ PLACE_THREAD, thread, column_last(&time->regions)->time };
    else if (pane_has_focus(pane))
        place = strip_event(strip, trace_of(pane));
    else if (shows_slices(strip, trace_of(pane)) && browser->current.function != NO_ID)
        place = place_longest_slice(browser->tree, browser->current.function);
    if (!time->regions.count && place.kind != PLACE_SLICE)
        place = (Place){ PLACE_THREAD, thread, time->home };
    browser_explain(browser, place);
}

static bool act(Pane *pane, Action action)
{
    Strip *strip = pane->state;
    Browser *browser = pane->browser;
    if (!strip->list.rows.count)
        return false;
    if (strip->time.draft.active && act_on_draft(pane, action))
        return true;
    switch (action) {
    case ACTION_REGION:
    case ACTION_ADD_REGION:
        if (!pane_has_focus(pane))
            browser_focus(browser, &strip_pane);
        start_region(pane, action == ACTION_ADD_REGION);
        browser_say(browser, "Move to the other end and press v. Up, Down or Space choose threads");
        return true;
    case ACTION_MARK: mark_thread(pane); return true;
    case ACTION_OPEN_ALL: toggle_family(pane); return true;
    case ACTION_FOCUS:
    case ACTION_EXCLUDE: narrow_threads(pane, action == ACTION_EXCLUDE); return true;
    case ACTION_FILTER_MENU: {
        const Subject subject = subject_of_place(browser->tree, strip_event(strip, trace_of(pane)),
                                                 NO_ID, strip->time.window);
        return narrow_act(browser, action, &subject);
    }
    case ACTION_ENTER: enter(pane); return true;
    case ACTION_WHY: ask_why(pane); return true;
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT: step(strip, trace_of(pane), action == ACTION_NEXT_EVENT); break;
    default:
        if (!time_ruler_act(&strip->time, action) && !scroll_act(&strip->scroll, action) &&
            !scroll_search(&strip->scroll, browser, action, row_matches, strip))
            return false;
    }
    after_move(pane);
    return true;
}

/* A drag along the ruler selects all threads; one over the rows, a rectangle. */
static bool mouse(Pane *pane, Mouse event)
{
    Strip *strip = pane->state;
    TimeRuler *time = &strip->time;
    if (event.kind == MOUSE_DRAG && strip->pressed) {
        const bool confined = time->draft.confined;
        start_region(pane, event.modified);
        time->draft.confined = confined;
        strip->pressed = false;
    }
    if (event.kind == MOUSE_PRESS) {
        time_ruler_end_region(time);
        time->draft.confined = event.y >= 0 && strip->list.rows.count > 1;
        strip->pressed = event.x >= time->margin;
    } else if (event.kind == MOUSE_RELEASE) {
        time_ruler_end_region(time);
        strip->pressed = false;
        return true;
    } else if (event.kind != MOUSE_DRAG || !time->draft.active) {
        return false;
    }
    if (event.x >= time->margin || time->draft.active)
        time_ruler_point(time, event.x);
    if (event.y >= 0 && (!time->draft.active || time->draft.confined))
        scroll_click(&strip->scroll, event.y / MAX(strip->row_height, 1));
    after_move(pane);
    return true;
}

static const PaneAction ACTIONS[] = {
    { ACTION_REGION, "region", .help = NULL, .shared = true },
    { ACTION_ADD_REGION, "add", .help = NULL, .shared = true },
    { ACTION_ENTER, "go", .help = "zoom into the regions; else go to the source or slice" },
    { ACTION_MARK, "thread", .help = "mark this thread; in a region: only these threads, or all" },
    { ACTION_OPEN_ALL, "unfold", .help = "a row for each of these like threads, or one for all" },
    { ACTION_ZOOM_IN, "zoom", .help = NULL, .shared = true },
    { ACTION_ZOOM_OUT, .help = NULL, .shared = true },
    { ACTION_PAN_LEFT, .help = NULL, .shared = true },
    { ACTION_PAN_RIGHT, .help = NULL, .shared = true },
    { ACTION_ZOOM_RESET, .help = NULL, .shared = true },
    { ACTION_PREVIOUS_EVENT, .help = NULL },
    { ACTION_NEXT_EVENT, .help = NULL },
    { ACTION_FOCUS, .help = "only this thread" },
    { ACTION_EXCLUDE, .help = "without this thread" },
    { ACTION_FILTER_MENU, .help = "filter by this time, thread, process or CPU" },
    { ACTION_SEARCH, .help = "find a thread or process" },
    { ACTION_WHY, .help = NULL, .shared = true },
    { 0 },
};

const PaneType strip_pane = {
    .name = "Timeline",
    .help =
        "A row for each thread, or for ×N like ones, coloured by process. A bar is as high as they "
        "were busy, and a dashed line is a wait. Green is where the cursor's function ran, "
        "orange where it waited, red where the event loop lagged, and grey what is not selected. A "
        "dot is "
        "something "
        "that a filter dropped.",
    .actions = ACTIONS,
    .state_size = sizeof(Strip),
    .update = update,
    .close = close_strip,
    .rows = rows,
    .draw_title = strip_draw_title,
    .draw = strip_draw,
    .act = act,
    .mouse = mouse,
};

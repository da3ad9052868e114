/* Moves the timeline's cursor: by lines, by events, along links, or to any place. */
#include "ui/panes/timeline/cursor.h"

#include "analysis/android/tables.h"
#include "analysis/place_links.h"
#include "analysis/timeline/activity.h"
#include "analysis/timeline/tree_rows.h"
#include "base/alloc.h"

enum { PEERS_SHOWN = 32, SAMPLES_AROUND = 8 };

struct TrackCursor {
    Browser *browser;
    TimeRuler *time;
    RowSet *rows;
    Viewport *viewport;

    Place place;
    bool has_told;  /* the browser, which will tell the pane */
    IdColumn peers; /* the other ends of its flows */
};

TrackCursor *track_cursor_new(Browser *browser, TimeRuler *time, RowSet *rows, Viewport *viewport)
{
    TrackCursor *self = ALLOC(TrackCursor, 1);
    *self = (TrackCursor){ .browser = browser, .time = time, .rows = rows, .viewport = viewport };
    return self;
}

void track_cursor_free(TrackCursor *self)
{
    column_free(&self->peers);
    free(self);
}

void track_cursor_forget(TrackCursor *self)
{
    self->place = (Place){ 0 };
    self->peers.count = 0;
}

static const Trace *trace_of(const TrackCursor *self)
{
    return self->browser->profile->trace;
}

static const TrackRow *row_of(const TrackCursor *self)
{
    return rows_at(self->rows, rows_current(self->rows));
}

static Line line_of(const TrackCursor *self)
{
    return viewport_line(self->viewport);
}

static Series series_of(const TrackCursor *self)
{
    return line_series(rows_tracks(self->rows), line_of(self));
}

Place track_cursor_place(const TrackCursor *self)
{
    return self->place;
}

static bool is_same(Place a, Place b)
{
    return a.kind == b.kind && a.id == b.id;
}

bool track_cursor_take_echo(TrackCursor *self, Place place)
{
    const bool has_told = self->has_told;
    self->has_told = false;
    return has_told && is_same(place, self->place) && place.time.start == self->place.time.start &&
           place.time.end == self->place.time.end;
}

bool track_cursor_has_peer(const TrackCursor *self, SliceId slice)
{
    for (size_t i = 0; i < self->peers.count; i++)
        if (self->peers.at[i] == slice)
            return true;
    return false;
}

FunctionId track_cursor_function(const TrackCursor *self)
{
    const Trace *trace = trace_of(self);
    if (self->place.kind == PLACE_SLICE)
        return symbols_function_of(self->browser->profile->symbols,
                                   trace->name_locations.at[trace->slices.name.at[self->place.id]]);
    if (self->place.kind != PLACE_SAMPLE)
        return NO_ID;
    StackColumn column = stack_column_of(self->browser->tree, self->place.id);
    const NodeId node = stack_column_climb(self->browser->tree, &column, line_of(self));
    return node == ROOT_NODE ? NO_ID : self->browser->tree->nodes->function.at[node];
}

/* Makes an event of the cursor's line the current one. */
static void choose(TrackCursor *self, Place place)
{
    self->place = place;
    self->peers.count = 0;
    if (place.kind == PLACE_SLICE) {
        place_flows(trace_of(self), place.id, true, PEERS_SHOWN, &self->peers);
        place_flows(trace_of(self), place.id, false, PEERS_SHOWN, &self->peers);
    }
    self->has_told = true;
    browser_set_place(self->browser, place);
}

/* The process of the tree that the cursor is on, or NULL. */
static const ProcessNode *node_of(const TrackCursor *self)
{
    return tree_rows_node(rows_tracks(self->rows), row_of(self), time_ruler_cell_time(self->time));
}

/* What stands for a row where the cursor is on none of its events. */
static Place row_event(const TrackCursor *self)
{
    const TrackRow *row = row_of(self);
    const Interval cell = time_ruler_cell_time(self->time);
    switch (row->kind) {
    case ROW_HEADING:
        return row->id == NO_ID ? (Place){ 0 } : (Place){ PLACE_PROCESS, row->id, cell };
    case ROW_USAGE: return (Place){ PLACE_THREAD, NO_ID, cell };
    case ROW_PATH:
    case ROW_LIFE:
        return node_of(self) ? (Place){ PLACE_PROCESS, node_of(self)->process, cell }
                             : (Place){ 0 };
    case ROW_CPU: return (Place){ 0 };
    case ROW_THREAD: return (Place){ PLACE_THREAD, row->id, cell };
    default: return (Place){ PLACE_TRACK, row->id, cell };
    }
}

void track_cursor_point(TrackCursor *self, bool snap)
{
    const Series series = series_of(self);
    const Interval cell = time_ruler_cell_time(self->time);
    const Stretch stretch = series_stretch(&series, cell.start, cell.end);
    uint32_t position = stretch.peak;
    if (series.kind == SERIES_SAMPLES)
        position =
            activity_typical_sample(&series, stretch, cell.start + (cell.end - cell.start) / 2);
    if (position == NO_ID) {
        choose(self, row_event(self));
        return;
    }
    const int64_t start = MAX(series_start(&series, position), cell.start);
    const int64_t end = MIN(series_end(&series, position), cell.end);
    if (snap && (self->time->cursor < start || self->time->cursor >= end))
        self->time->cursor = start + MAX(end - start, 0) / 2;
    choose(self, place_in_series(&series, position));
}

void track_cursor_follow_window(TrackCursor *self)
{
    const Interval time = place_time(trace_of(self), self->place);
    if (!place_is_event(self->place) || self->time->cursor < time.start ||
        self->time->cursor > time.end)
        track_cursor_point(self, true);
}

static void move(TrackCursor *self, int lines)
{
    viewport_move(self->viewport, lines);
    track_cursor_point(self, true);
}

/* ---- Going to an event ---- */

void track_cursor_go_to_row(TrackCursor *self, uint32_t row)
{
    viewport_go_to(self->viewport, row, FIRST_LINE);
    track_cursor_point(self, false);
}

static uint32_t locate(const TrackCursor *self, Place place, Line *line)
{
    const TrackList *list = rows_tracks(self->rows);
    const Trace *trace = list->trace;
    const ThreadId thread = place_thread(trace, place);
    *line = FIRST_LINE;
    switch (place.kind) {
    case PLACE_NONE: return NO_ID;
    case PLACE_PROCESS: {
        const uint32_t in_tree = tree_rows_find(list, place.id);
        return in_tree != NO_ID ? in_tree : track_list_find_process(list, place.id);
    }
    case PLACE_TRACK: return track_list_find_track(list, place.id);
    case PLACE_COUNTER: return track_list_find_track(list, trace->counters.track.at[place.id]);
    case PLACE_SCHED:
        return track_list_find(list, ROW_CPU, (uint32_t)trace->sched.cpu.at[place.id]);
    case PLACE_SLICE:
        *line = (Line){ LINE_SLICES, trace->slices.track.at[place.id],
                        trace->slices.depth.at[place.id], 0 };
        return track_list_find_track(list, line->id);
    case PLACE_SAMPLE: *line = (Line){ LINE_SAMPLES, thread, 0, 0 }; break;
    default: break;
    }
    return track_list_find(list, ROW_THREAD, thread);
}

void track_cursor_go_to(TrackCursor *self, Place place)
{
    const Interval time = place_time(trace_of(self), place);
    const bool is_place = place.kind >= PLACE_TRACK;
    if (!is_place || time.start || time.end)
        time_ruler_reveal(self->time, time);

    Line line;
    const uint32_t row = locate(self, place, &line);
    if (row != NO_ID) {
        const bool hidden = place.kind == PLACE_PROCESS || line.kind != FIRST_LINE.kind;
        if (hidden && rows_is_folded(self->rows, row))
            rows_fold(self->rows, row, false);
        viewport_go_to(self->viewport, row, line);
        if (row_of(self)->kind == ROW_LIFE && !time.start && !time.end)
            time_ruler_reveal(self->time, (Interval){ node_of(self)->start, node_of(self)->end });
    }
    if (is_place)
        track_cursor_point(self, false);
    else
        choose(self, place);
}

/* What held up a frame lies before it. */
static void reveal_late_start(TrackCursor *self, Place place)
{
    const AppFrame *frame = frames_janky_at(profile_frames(self->browser->profile), place.id);
    if (!frame || frame->late_start <= 0)
        return;
    const Interval time = place_time(trace_of(self), place);
    const int64_t due = MAX(frame->ts - frame->late_start, trace_of(self)->facts.start);
    const int64_t cursor = self->time->cursor;
    if (due < self->time->window.start) {
        time_ruler_frame(self->time, (Interval){ due, time.end });
        time_ruler_return(self->time, cursor, time);
    }
}

void track_cursor_present(TrackCursor *self, Place place)
{
    const Trace *trace = trace_of(self);
    Interval time = place_time(trace, place);
    if (place.kind == PLACE_SAMPLE && !sample_lasts(trace->samples.state.at[place.id]))
        time.end += MIN(time.end - time.start, (trace->facts.end - time.start) / SAMPLES_AROUND) *
                    SAMPLES_AROUND;
    time_ruler_present(self->time, time);
    Line line;
    const uint32_t row = locate(self, place, &line);
    if (row != NO_ID)
        rows_fold(self->rows, row, false);
    track_cursor_go_to(self, place);
    if (place.kind == PLACE_SLICE)
        reveal_late_start(self, place);
}

/* The main thread of the app over the longest launch within the window; or PLACE_NONE. */
static Place longest_launch(const AppLaunches *launches, Interval window)
{
    Place longest = { 0 };
    for (size_t i = 0; i < launches->count; i++) {
        const AppLaunch *launch = &launches->at[i];
        const Interval time = { launch->ts, launch->ts + launch->dur };
        if (time.start >= window.start && time.end <= window.end &&
            launch->dur > longest.time.end - longest.time.start && launch->thread != NO_ID)
            longest = (Place){ PLACE_THREAD, launch->thread, time };
    }
    return longest;
}

static void point_at_longest(TrackCursor *self)
{
    const uint32_t row = rows_current(self->rows);
    const TrackId track = track_list_first_track(rows_tracks(self->rows), row_of(self));
    const Series slices = series_of_lane(trace_of(self), track, 0);
    const bool has_slices = slices.first < slices.end;
    const Series series = has_slices ? slices : series_of(self);
    const Interval window = self->time->window;
    const uint32_t position = has_slices ? series_stretch(&series, window.start, window.end).peak
                                         : series_nearest(&series, self->time->cursor);
    if (position != NO_ID) {
        const int64_t start = MAX(series_start(&series, position), window.start);
        const int64_t end = MIN(series_end(&series, position), window.end);
        self->time->cursor = start <= end ? start + (end - start) / 2 : self->time->cursor;
        if (has_slices && !rows_is_folded(self->rows, row) && line_of(self).kind == LINE_STATES)
            viewport_show(self->viewport, row, (Line){ LINE_SLICES, track, 0, 0 });
    }
    track_cursor_point(self, true);
}

void track_cursor_start(TrackCursor *self)
{
    const bool zooms = rows_are_crowded(self->rows) && trace_of(self)->states.ts.count &&
                       self->browser->tree->scope.all_time;
    const Place launch =
        zooms && self->browser->tree->scope.all_threads
            ? longest_launch(profile_launches(self->browser->profile), self->time->window)
            : (Place){ 0 };
    if (launch.kind) {
        time_ruler_frame(self->time, launch.time);
        track_cursor_go_to(self, launch);
    }
    point_at_longest(self);
    if (zooms && !launch.kind && self->place.kind == PLACE_SLICE)
        time_ruler_reveal(self->time, place_time(trace_of(self), self->place));
}

bool track_cursor_enter_process(TrackCursor *self)
{
    const ProcessNode *node = node_of(self);
    if (!node)
        return false;
    const TrackList *list = rows_tracks(self->rows);
    const uint32_t heading = track_list_find_process(list, node->process);
    const uint32_t row = row_of(self)->kind == ROW_PATH ? tree_rows_find(list, node->process)
                         : heading == NO_ID             ? NO_ID
                                                        : track_list_first_thread(list, heading);
    if (row == NO_ID)
        return false;
    time_ruler_reveal(self->time, (Interval){ node->start, node->end });
    rows_fold(self->rows, row, false);
    track_cursor_go_to_row(self, row);
    return true;
}

/* ---- From event to event ---- */

/* Passes over the pieces that are narrower than a cell. */
static bool step_on_path(TrackCursor *self, bool forward)
{
    const Steps *steps = &rows_tracks(self->rows)->steps;
    const Interval cell = time_ruler_cell_time(self->time);
    const PathPiece *piece = tree_rows_piece(rows_tracks(self->rows), cell);
    if (!piece)
        return false;
    size_t at = (size_t)(piece - steps->path.at);
    do
        at += forward ? 1 : (size_t)-1;
    while (at < steps->path.count &&
           interval_length(steps->path.at[at].time) < interval_length(cell));
    if (at >= steps->path.count)
        return false;
    time_ruler_follow(self->time, steps->path.at[at].time);
    track_cursor_point(self, false);
    return true;
}

/* An idle CPU has nothing to look at. */
static bool is_worth_a_stop(const Series *series, uint32_t position)
{
    return series->kind != SERIES_SCHED ||
           series->trace->sched.thread.at[series_row(series, position)] != IDLE_THREAD;
}

static bool step(TrackCursor *self, bool forward)
{
    if (row_of(self)->kind == ROW_PATH)
        return step_on_path(self, forward);
    const Series series = series_of(self);
    const uint32_t direction = forward ? 1 : (uint32_t)-1;
    uint32_t position = series_seek(&series, self->time->cursor) - forward;
    if (self->place.kind && self->place.kind < PLACE_LOG &&
        series_find(&series, self->place.id) != NO_ID)
        position = series_find(&series, self->place.id);
    do {
        position += direction;
        if (position < series.first || position >= series.end)
            return false;
    } while (!is_worth_a_stop(&series, position));

    const Place place = place_in_series(&series, position);
    time_ruler_follow(self->time, place_time(trace_of(self), place));
    choose(self, place);
    return true;
}

static bool climb(TrackCursor *self, bool up)
{
    const uint32_t row = rows_current(self->rows), heading = row_of(self)->heading;
    const Place slice = (up ? place_parent : place_first_child)(trace_of(self), self->place);
    const int64_t cursor = self->time->cursor;
    const TrackList *list = rows_tracks(self->rows);
    if (up ? tree_rows_parent(list, row) != NO_ID : tree_rows_below(list, row) > 0) {
        track_cursor_go_to_row(self, up ? tree_rows_parent(list, row) : row + 1);
    } else if (slice.kind) {
        track_cursor_go_to(self, slice);
        time_ruler_return(self->time, cursor, place_time(trace_of(self), slice));
    } else if (up ? line_of(self).kind == LINE_FRAMES
                  : self->place.kind == PLACE_SAMPLE || line_of(self).kind == LINE_STATES) {
        move(self, up ? -1 : 1);
    } else if (up && heading != NO_ID) {
        track_cursor_go_to_row(self, heading);
    } else if (!up && line_of(self).kind == LINE_HEADING) {
        const uint32_t thread = track_list_first_thread(rows_tracks(self->rows), row);
        track_cursor_go_to_row(self, thread == row ? row + 1 : thread);
    } else {
        return false;
    }
    return true;
}

bool track_cursor_longest(TrackCursor *self)
{
    const Trace *trace = trace_of(self);
    const Interval window = self->time->window;
    if (line_of(self).kind == LINE_HEADING)
        climb(self, false);
    while (track_cursor_enter_process(self))
        continue;
    const TrackId track = track_list_first_track(rows_tracks(self->rows), row_of(self));
    Series series = series_of(self);
    if (line_of(self).kind == LINE_STATES && track != NO_ID && trace->tracks.at[track].count)
        series = series_of_lane(trace, track, 0);

    Place place = place_longest_in(&series, window);
    if (self->place.kind == PLACE_SLICE && (line_of(self).depth > 0 || is_same(place, self->place)))
        place = place_longest_child(trace, self->place);
    if (place.kind == PLACE_SLICE) {
        track_cursor_go_to(self, place);
    } else if (place.kind) {
        time_ruler_follow(self->time, place_time(trace, place));
        choose(self, place);
    }
    return place.kind;
}

bool track_cursor_follow(TrackCursor *self, Place target)
{
    const int64_t cursor = self->time->cursor;
    if (!target.kind)
        return false;
    if (target.kind == PLACE_THREAD)
        time_ruler_present(self->time, target.time);
    track_cursor_go_to(self, target);
    time_ruler_return(self->time, cursor, place_time(trace_of(self), target));
    return true;
}

/* ---- Keys ---- */

/* Gives true, as the action is taken either way. */
static bool or_complain(TrackCursor *self, bool moved, const char *complaint)
{
    if (!moved)
        browser_complain(self->browser, "%s", complaint);
    return true;
}

static bool follow(TrackCursor *self, Place target, const char *complaint)
{
    return or_complain(self, track_cursor_follow(self, target), complaint);
}

static bool act_on_event(TrackCursor *self, Action action)
{
    const Trace *trace = trace_of(self);
    const Place place = self->place;
    const int64_t ts = self->time->cursor;
    switch (action) {
    case ACTION_PARENT: return or_complain(self, climb(self, true), "No parent");
    case ACTION_CHILD: return or_complain(self, climb(self, false), "No child");
    case ACTION_FLOW_BACK:
        return follow(self, place_flow(trace, place, false), "No flow leads here");
    case ACTION_FLOW_FORWARD:
        return follow(self, place_flow(trace, place, true), "No flow leads on");
    case ACTION_WAKER: return follow(self, place_waker(trace, place, ts), "No waker was recorded");
    case ACTION_CPU: return follow(self, place_cpu(trace, place, ts), "No thread runs here");
    case ACTION_ZOOM_EVENT: {
        const ProcessNode *node = node_of(self);
        time_ruler_frame(self->time,
                         node ? (Interval){ node->start, node->end } : place_time(trace, place));
        return true;
    }
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT:
        return or_complain(self, step(self, action == ACTION_NEXT_EVENT),
                           "No further event on this line");
    case ACTION_HEAVIEST:
        return or_complain(self, track_cursor_longest(self), "Nothing longer, and nothing below");
    default: return false;
    }
}

static void move_by_row(TrackCursor *self, int direction)
{
    const uint32_t row = rows_next(self->rows, rows_current(self->rows), direction);
    if (row != NO_ID)
        track_cursor_go_to_row(self, row);
}

bool track_cursor_act(TrackCursor *self, Action action)
{
    const int page = viewport_page(self->viewport);
    rows_find_idle(self->rows, time_ruler_axis(self->time));
    switch (action) {
    case ACTION_UP: move(self, -1); break;
    case ACTION_DOWN: move(self, 1); break;
    case ACTION_PAGE_UP: move(self, -page); break;
    case ACTION_PAGE_DOWN: move(self, page); break;
    case ACTION_HALF_PAGE_UP: move(self, -page / 2); break;
    case ACTION_HALF_PAGE_DOWN: move(self, page / 2); break;
    case ACTION_PREVIOUS_ROW: move_by_row(self, -1); break;
    case ACTION_NEXT_ROW: move_by_row(self, 1); break;
    case ACTION_FIRST: track_cursor_go_to_row(self, rows_first(self->rows)); break;
    case ACTION_LAST: track_cursor_go_to_row(self, rows_last(self->rows)); break;
    default:
        if (!time_ruler_act(self->time, action))
            return act_on_event(self, action);
        if (action == ACTION_LEFT || action == ACTION_RIGHT)
            track_cursor_point(self, true);
        else
            track_cursor_follow_window(self);
    }
    return true;
}

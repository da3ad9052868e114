/* Moves the timeline's cursor: by lines, by events, to a search's match, or to any event. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/place_links.h"
#include "analysis/timeline/activity.h"
#include "base/alloc.h"

enum { PEERS_SHOWN = 32, ASSUMED_LINES = 15 /* before the first drawing */ };

static const Trace *trace_of(const Timeline *self)
{
    return self->list.trace;
}

NodeId timeline_node(const Timeline *self)
{
    if (self->place.kind != PLACE_SAMPLE)
        return ROOT_NODE;
    StackColumn column = stack_column_of(self->browser->tree, self->place.id);
    return stack_column_climb(self->browser->tree, &column, self->line);
}

FunctionId timeline_function(const Timeline *self)
{
    const Trace *trace = trace_of(self);
    if (self->place.kind == PLACE_SLICE)
        return symbols_function_of(self->browser->profile->symbols,
                                   trace->name_locations.at[trace->slices.name.at[self->place.id]]);
    const NodeId node = timeline_node(self);
    return node == ROOT_NODE ? NO_ID : self->browser->tree->nodes->function.at[node];
}

/* Makes an event of the cursor's line the current one. */
static void choose(Timeline *self, Place place)
{
    self->place = place;
    self->peers.count = 0;
    if (place.kind == PLACE_SLICE) {
        place_flows(trace_of(self), place.id, true, PEERS_SHOWN, &self->peers);
        place_flows(trace_of(self), place.id, false, PEERS_SHOWN, &self->peers);
    }
    browser_set_place(self->browser, place);
}

void timeline_share_function(Timeline *self)
{
    const FunctionId function = timeline_function(self);
    if (function != NO_ID && function != self->browser->current.function)
        browser_set_function(self->browser, function, 0);
}

/* What stands for a row where the cursor is on none of its events. */
static Place row_event(const Timeline *self)
{
    const TrackRow *row = timeline_row(self, self->at);
    const Interval cell = time_ruler_cell_time(&self->time);
    switch (row->kind) {
    case ROW_HEADING:
        return row->id == NO_ID ? (Place){ 0 } : (Place){ PLACE_PROCESS, row->id, cell };
    case ROW_USAGE: return (Place){ PLACE_THREAD, NO_ID, cell };
    case ROW_CPU: return (Place){ 0 };
    case ROW_THREAD: return (Place){ PLACE_THREAD, row->id, cell };
    default: return (Place){ PLACE_TRACK, row->id, cell };
    }
}

void timeline_point(Timeline *self, bool snap)
{
    const Series series = line_series(&self->list, self->line);
    const Interval cell = time_ruler_cell_time(&self->time);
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
    if (snap && (self->time.cursor < start || self->time.cursor >= end))
        self->time.cursor = start + MAX(end - start, 0) / 2;
    choose(self, place_in_series(&series, position));
}

void timeline_follow_window(Timeline *self)
{
    const Interval time = place_time(trace_of(self), self->place);
    const bool is_place = self->place.kind == PLACE_NONE || self->place.kind >= PLACE_TRACK;
    if (is_place || self->time.cursor < time.start || self->time.cursor > time.end)
        timeline_point(self, true);
}

void timeline_move(Timeline *self, int lines)
{
    const int direction = lines < 0 ? -1 : 1;
    timeline_find_idle(self);
    Walker walker = walker_at(self, self->at, self->line);
    ScreenLine reached = walker.spot;
    for (int steps = 1, moved = 0; moved < abs(lines) && walker_step(&walker, direction); steps++) {
        if (!line_is_stop(walker.spot.line))
            continue;
        reached = walker.spot;
        self->y += (steps - moved) * direction;
        moved = steps;
    }
    column_free(&walker.lines);
    self->at = reached.at;
    self->line = reached.line;
    timeline_point(self, true);
}

/* ---- Going to an event ---- */

/* The cursor keeps its place on the screen if the line is there, and else goes near the middle. */
static void put_cursor(Timeline *self, uint32_t row, Line line)
{
    const int third = (self->height ? self->height : ASSUMED_LINES) / 3;
    self->y = third + (int)MIN(line.depth, (uint32_t)third);
    for (size_t y = 0; y < self->screen.count; y++) {
        const ScreenLine *spot = &self->screen.at[y];
        if (self->shown.at[spot->at] == row && (!spot->index || line_equal(spot->line, line)))
            self->y = (int)y + (line_equal(spot->line, line) ? 0 : (int)line.depth);
    }
    self->line = line;
    timeline_show_rows(self, row);
}

static const Line FIRST_LINE = { LINE_LEGEND, NO_ID, 0, 0 };

void timeline_go_to_row(Timeline *self, uint32_t row)
{
    put_cursor(self, row, FIRST_LINE);
    timeline_point(self, false);
}

void timeline_move_by_row(Timeline *self, int direction)
{
    timeline_find_idle(self);
    const size_t at = timeline_neighbour(self, self->at, direction);
    if (at < self->shown.count)
        timeline_go_to_row(self, self->shown.at[at]);
}

static uint32_t locate(const Timeline *self, Place place, Line *line)
{
    const TrackList *list = &self->list;
    const Trace *trace = list->trace;
    const ThreadId thread = place_thread(trace, place);
    *line = FIRST_LINE;
    switch (place.kind) {
    case PLACE_NONE: return NO_ID;
    case PLACE_PROCESS: return track_list_find_process(list, place.id);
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

void timeline_go_to(Timeline *self, Place place)
{
    const Interval time = place_time(trace_of(self), place);
    const bool is_place = place.kind >= PLACE_TRACK;
    if (!is_place || time.start || time.end)
        time_ruler_reveal(&self->time, time);

    Line line;
    const uint32_t row = locate(self, place, &line);
    if (row != NO_ID) {
        const bool hidden = place.kind == PLACE_PROCESS || line.kind != FIRST_LINE.kind;
        if (hidden && self->flags.at[row] & ROW_FOLDED)
            timeline_set_flag(self, row, ROW_FOLDED, false);
        put_cursor(self, row, line);
    }
    if (is_place)
        timeline_point(self, false);
    else
        choose(self, place);
}

void timeline_go_to_frame(Timeline *self, uint32_t sample, uint32_t depth)
{
    timeline_go_to(self, (Place){ .kind = PLACE_SAMPLE, .id = sample });
    put_cursor(self, self->shown.at[self->at], (Line){ LINE_FRAMES, self->line.id, depth, 0 });
}

void timeline_start(Timeline *self)
{
    const TrackId track = track_list_first_track(&self->list, timeline_row(self, self->at));
    const Series slices = series_of_lane(trace_of(self), track, 0);
    const bool has_slices = slices.first < slices.end;
    const Series series = has_slices ? slices : line_series(&self->list, self->line);
    const Interval window = self->time.window;
    const uint32_t position = has_slices ? series_stretch(&series, window.start, window.end).peak
                                         : series_nearest(&series, self->time.cursor);
    if (position != NO_ID) {
        const int64_t start = MAX(series_start(&series, position), window.start);
        const int64_t end = MIN(series_end(&series, position), window.end);
        self->time.cursor = start <= end ? start + (end - start) / 2 : self->time.cursor;
        if (has_slices && !(self->flags.at[self->shown.at[self->at]] & ROW_FOLDED) &&
            self->line.kind == LINE_STATES)
            self->line = (Line){ LINE_SLICES, track, 0, 0 };
    }
    timeline_point(self, true);
}

/* ---- From event to event ---- */

/* An idle CPU has nothing to look at. */
static bool is_worth_a_stop(const Series *series, uint32_t position)
{
    return series->kind != SERIES_SCHED ||
           series->trace->sched.thread.at[series_row(series, position)] != IDLE_THREAD;
}

bool timeline_step(Timeline *self, bool forward)
{
    const Series series = line_series(&self->list, self->line);
    const uint32_t direction = forward ? 1 : (uint32_t)-1;
    uint32_t position = series_seek(&series, self->time.cursor) - forward;
    if (self->place.kind && self->place.kind < PLACE_LOG &&
        series_find(&series, self->place.id) != NO_ID)
        position = series_find(&series, self->place.id);
    do {
        position += direction;
        if (position < series.first || position >= series.end)
            return false;
    } while (!is_worth_a_stop(&series, position));

    const Place place = place_in_series(&series, position);
    time_ruler_follow(&self->time, place_time(trace_of(self), place));
    choose(self, place);
    return true;
}

bool timeline_climb(Timeline *self, bool up)
{
    const uint32_t row = self->shown.at[self->at], heading = self->list.rows.at[row].heading;
    const Place slice = (up ? place_parent : place_first_child)(trace_of(self), self->place);
    const int64_t cursor = self->time.cursor;
    if (slice.kind) {
        timeline_go_to(self, slice);
        time_ruler_return(&self->time, cursor, place_time(trace_of(self), slice));
    } else if (up ? self->line.kind == LINE_FRAMES
                  : self->place.kind == PLACE_SAMPLE || self->line.kind == LINE_STATES) {
        timeline_move(self, up ? -1 : 1);
    } else if (up && heading != NO_ID) {
        timeline_go_to_row(self, heading);
    } else if (!up && self->line.kind == LINE_HEADING) {
        const uint32_t thread = track_list_first_thread(&self->list, row);
        timeline_go_to_row(self, thread == row ? row + 1 : thread);
    } else {
        return false;
    }
    return true;
}

static bool is_same(Place a, Place b)
{
    return a.kind == b.kind && a.id == b.id;
}

/* Each press goes one step down the heaviest path: the longest in the window, then its longest
 * child, and so on. */
bool timeline_longest(Timeline *self)
{
    const Trace *trace = trace_of(self);
    const Interval window = self->time.window;
    if (self->line.kind == LINE_HEADING)
        timeline_climb(self, false);
    const TrackId track = track_list_first_track(&self->list, timeline_row(self, self->at));
    Series series = line_series(&self->list, self->line);
    if (self->line.kind == LINE_STATES && track != NO_ID && trace->tracks.at[track].count)
        series = series_of_lane(trace, track, 0);

    Place place = event_longest_in(&series, window);
    if (self->place.kind == PLACE_SLICE && (self->line.depth > 0 || is_same(place, self->place)))
        place = place_longest_child(trace, self->place);
    if (place.kind == PLACE_SLICE) {
        timeline_go_to(self, place);
    } else if (place.kind) {
        time_ruler_follow(&self->time, place_time(trace, place));
        choose(self, place);
    }
    return place.kind;
}

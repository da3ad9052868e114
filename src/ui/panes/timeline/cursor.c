/* Moves the timeline's cursor: by lines, by events, to a search's match, or to any event. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/timeline/activity.h"
#include "base/alloc.h"
#include "ui/event_links.h"

enum { PEERS_SHOWN = 32, ASSUMED_LINES = 15 /* before the first drawing */ };

static const Trace *trace_of(const Timeline *self)
{
    return self->list.trace;
}

NodeId timeline_node(const Timeline *self)
{
    if (self->event.kind != EVENT_SAMPLE)
        return ROOT_NODE;
    StackColumn column = stack_column_of(self->browser->tree, self->event.id);
    return stack_column_climb(self->browser->tree, &column, self->line);
}

FunctionId timeline_function(const Timeline *self)
{
    const Trace *trace = trace_of(self);
    if (self->event.kind == EVENT_SLICE)
        return symbols_function_of(self->browser->profile->symbols,
                                   trace->name_locations.at[trace->slices.name.at[self->event.id]]);
    const NodeId node = timeline_node(self);
    return node == ROOT_NODE ? NO_ID : self->browser->tree->nodes->function.at[node];
}

/* Makes an event of the cursor's line the current one. */
static void choose(Timeline *self, Event event)
{
    self->event = event;
    self->peers.count = 0;
    if (event.kind == EVENT_SLICE) {
        event_flows(trace_of(self), event.id, true, PEERS_SHOWN, &self->peers);
        event_flows(trace_of(self), event.id, false, PEERS_SHOWN, &self->peers);
    }
    browser_set_event(self->browser, event);
}

void timeline_share_function(Timeline *self)
{
    const FunctionId function = timeline_function(self);
    if (function != NO_ID && function != self->browser->current.function)
        browser_set_function(self->browser, function, 0);
}

/* What stands for a row where the cursor is on none of its events. */
static Event row_event(const Timeline *self)
{
    const TrackRow *row = timeline_row(self, self->at);
    const Interval cell = time_view_cell_time(&self->time);
    switch (row->kind) {
    case ROW_HEADING:
        return row->id == NO_ID ? (Event){ 0 } : (Event){ EVENT_PROCESS, row->id, cell };
    case ROW_USAGE: return (Event){ EVENT_THREAD, NO_ID, cell };
    case ROW_CPU: return (Event){ 0 };
    case ROW_THREAD: return (Event){ EVENT_THREAD, row->id, cell };
    default: return (Event){ EVENT_TRACK, row->id, cell };
    }
}

void timeline_point(Timeline *self, bool snap)
{
    const Series series = line_series(&self->list, self->line);
    const Interval cell = time_view_cell_time(&self->time);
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
    choose(self, event_in_series(&series, position));
}

void timeline_follow_window(Timeline *self)
{
    const Interval time = event_time(trace_of(self), self->event);
    const bool is_place = self->event.kind == EVENT_NONE || self->event.kind >= EVENT_TRACK;
    if (is_place || self->time.cursor < time.start || self->time.cursor > time.end)
        timeline_point(self, true);
}

void timeline_move(Timeline *self, int lines)
{
    const int direction = lines < 0 ? -1 : 1;
    timeline_find_idle(self);
    Walker walker = walker_at(self, self->at, self->line);
    Place reached = walker.place;
    for (int steps = 1, moved = 0; moved < abs(lines) && walker_step(&walker, direction); steps++) {
        if (!line_is_stop(walker.place.line))
            continue;
        reached = walker.place;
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
        const Place *place = &self->screen.at[y];
        if (self->shown.at[place->at] == row && (!place->index || line_equal(place->line, line)))
            self->y = (int)y + (line_equal(place->line, line) ? 0 : (int)line.depth);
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

static uint32_t locate(const Timeline *self, Event event, Line *line)
{
    const TrackList *list = &self->list;
    const Trace *trace = list->trace;
    const ThreadId thread = event_thread(trace, event);
    *line = FIRST_LINE;
    switch (event.kind) {
    case EVENT_NONE: return NO_ID;
    case EVENT_PROCESS: return track_list_find_process(list, event.id);
    case EVENT_TRACK: return track_list_find_track(list, event.id);
    case EVENT_COUNTER: return track_list_find_track(list, trace->counters.track.at[event.id]);
    case EVENT_SCHED:
        return track_list_find(list, ROW_CPU, (uint32_t)trace->sched.cpu.at[event.id]);
    case EVENT_SLICE:
        *line = (Line){ LINE_SLICES, trace->slices.track.at[event.id],
                        trace->slices.depth.at[event.id], 0 };
        return track_list_find_track(list, line->id);
    case EVENT_SAMPLE: *line = (Line){ LINE_SAMPLES, thread, 0, 0 }; break;
    default: break;
    }
    return track_list_find(list, ROW_THREAD, thread);
}

void timeline_go_to(Timeline *self, Event event)
{
    const Interval time = event_time(trace_of(self), event);
    const bool is_place = event.kind >= EVENT_TRACK;
    if (!is_place || time.start || time.end)
        time_view_reveal(&self->time, time);

    Line line;
    const uint32_t row = locate(self, event, &line);
    if (row != NO_ID) {
        const bool hidden = event.kind == EVENT_PROCESS || line.kind != FIRST_LINE.kind;
        if (hidden && self->flags.at[row] & ROW_FOLDED)
            timeline_set_flag(self, row, ROW_FOLDED, false);
        put_cursor(self, row, line);
    }
    if (is_place)
        timeline_point(self, false);
    else
        choose(self, event);
}

void timeline_go_to_frame(Timeline *self, uint32_t sample, uint32_t depth)
{
    timeline_go_to(self, (Event){ .kind = EVENT_SAMPLE, .id = sample });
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
    if (self->event.kind && self->event.kind < EVENT_LOG &&
        series_find(&series, self->event.id) != NO_ID)
        position = series_find(&series, self->event.id);
    do {
        position += direction;
        if (position < series.first || position >= series.end)
            return false;
    } while (!is_worth_a_stop(&series, position));

    const Event event = event_in_series(&series, position);
    time_view_follow(&self->time, event_time(trace_of(self), event));
    choose(self, event);
    return true;
}

bool timeline_climb(Timeline *self, bool up)
{
    const uint32_t row = self->shown.at[self->at], heading = self->list.rows.at[row].heading;
    const Event slice = (up ? event_parent : event_first_child)(trace_of(self), self->event);
    const int64_t cursor = self->time.cursor;
    if (slice.kind) {
        timeline_go_to(self, slice);
        time_view_return(&self->time, cursor, event_time(trace_of(self), slice));
    } else if (up ? self->line.kind == LINE_FRAMES
                  : self->event.kind == EVENT_SAMPLE || self->line.kind == LINE_STATES) {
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

static bool is_same(Event a, Event b)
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

    Event event = event_longest_in(&series, window);
    if (self->event.kind == EVENT_SLICE && (self->line.depth > 0 || is_same(event, self->event)))
        event = event_longest_child(trace, self->event);
    if (event.kind == EVENT_SLICE) {
        timeline_go_to(self, event);
    } else if (event.kind) {
        time_view_follow(&self->time, event_time(trace, event));
        choose(self, event);
    }
    return event.kind;
}

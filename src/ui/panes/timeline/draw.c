/* Lays the timeline's lines out around the cursor, and draws their labels and the cursor. */
#include "ui/panes/timeline/paint.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/widgets/task_label.h"

enum { LINES_OF_CONTEXT = 3, ROOM_FOR_FOOTER = 8 };

/* ---- Layout ---- */

/* Appends up to `count` lines from the walker's own on, but none of the row `end` or later. */
static void list_forward(Timeline *self, Walker *walker, size_t count, size_t end)
{
    for (bool more = true; more && count > 0 && walker->spot.at < end; count--) {
        column_push(&self->screen, walker->spot);
        more = walker_step(walker, 1);
    }
}

static int count_steps(Timeline *self, int direction, int limit, Walker *walker)
{
    *walker = walker_at(self, self->at, self->line);
    int steps = 0;
    while (steps < limit && walker_step(walker, direction))
        steps++;
    return steps;
}

/* Pinned rows lie over the top of the rest, on up to half of the lines. */
static void lay_out(Timeline *self)
{
    const int height = self->height;
    self->screen.count = 0;
    Walker walker = walker_at(self, 0, (Line){ LINE_LEGEND, NO_ID, 0, 0 });
    list_forward(self, &walker, (size_t)height / 2, self->pinned);
    column_free(&walker.lines);
    const int fixed = (int)self->screen.count;

    const int context = MIN(LINES_OF_CONTEXT, (height - fixed - 1) / 4);
    const int below = count_steps(self, 1, height, &walker);
    column_free(&walker.lines);
    int y = MAX(MAX(self->y, fixed + context), height - 1 - below);
    y = MIN(y, height - 1 - MIN(below, context));

    self->y = count_steps(self, -1, y, &walker);
    for (int covered = 0; covered < fixed; covered++)
        if (!walker_step(&walker, 1))
            walker.spot.at = self->shown.count;
    list_forward(self, &walker, (size_t)(height - fixed), self->shown.count);
    column_free(&walker.lines);
}

/* ---- Labels ---- */

static bool hides_lines(const Timeline *self, size_t at)
{
    const TrackRow *row = timeline_row(self, at);
    const TrackId track = track_list_first_track(&self->list, row);
    const Series samples =
        track_list_samples(&self->list, row->kind == ROW_THREAD ? row->id : NO_ID);
    return self->flags.at[self->shown.at[at]] & ROW_FOLDED &&
           (samples.first < samples.end || row->kind != ROW_THREAD || track != NO_ID);
}

static size_t count_skipped(const Timeline *self, size_t heading)
{
    size_t count = 0;
    for (size_t at = heading + 1;
         at < self->shown.count && timeline_row(self, at)->heading == self->shown.at[heading]; at++)
        count += timeline_skips(self, at);
    return count;
}

static void draw_label(const Timeline *self, Surface line, size_t at)
{
    const TrackRow *row = timeline_row(self, at);
    const bool folded = hides_lines(self, at), heading = row->kind == ROW_HEADING;
    const Style faint = surface_style(line, ROLE_FAINT);
    const Surface label =
        heading && !folded ? line : surface_part(line, 0, 0, self->time.margin - 1, 1);
    const bool under_thread = row->thread != NO_ID && row->kind != ROW_THREAD &&
                              self->list.trace->tracks.at[row->id].kind != TRACK_PAINT;
    const int indent = heading ? 1 : 2 + under_thread;
    if (at < self->pinned)
        surface_put(label, 0, 0, surface_style(line, ROLE_MARK), U'•');
    if (folded || heading)
        surface_put(label, indent - 1, 0, faint, folded ? U'▸' : U'▾');

    Buffer name = { 0 };
    track_list_name(&self->list, row, true, &name);
    if (utf8_width(buffer_text(&name)) + (size_t)indent > (size_t)label.width) {
        buffer_cut(&name, 0);
        track_list_name(&self->list, row, false, &name);
    }
    const int end =
        task_label_draw(label, indent, 0, label.width - indent,
                        heading ? surface_style(line, ROLE_STRONG) : PLAIN, buffer_text(&name));
    buffer_free(&name);
    const size_t skipped = heading && !folded ? count_skipped(self, at) : 0;
    if (skipped)
        surface_print(label, end, 0, faint, "  %zu idle row%s hidden", skipped,
                      skipped == 1 ? "" : "s");
}

/* ---- Lines ---- */

static void paint_graph(Painter *painter, Surface surface, int y)
{
    const Line line = painter->spot.line;
    const int margin = painter->timeline->time.margin;
    const Surface graph =
        surface_part(surface, margin, y, painter->axis.cells, (int)(line.height - line.depth));
    buffer_cut(&painter->label, 0);
    (line.kind == LINE_COUNTER ? paint_counter : paint_usage)(painter, graph);
    if (graph.height > 1)
        surface_fit_right(surface, 0, y + 1, margin - 1, surface_style(surface, ROLE_FAINT),
                          buffer_text(&painter->label));
}

static void paint_line(Painter *painter, Surface surface, int y, bool starts_row)
{
    const Timeline *self = painter->timeline;
    const Line line = painter->spot.line;
    painter->row = surface_part(surface, self->time.margin, y, painter->axis.cells, 1);
    painter->series = line_series(&self->list, line);
    if (line.height && !starts_row)
        return;
    if (line.kind != LINE_FRAMES && line.kind != LINE_LEAVES)
        series_cells(&painter->series, painter->axis, painter->cells);
    switch (line.kind) {
    case LINE_HEADING:
        if (self->flags.at[self->shown.at[painter->spot.at]] & ROW_FOLDED)
            paint_heading(painter);
        break;
    case LINE_USAGE:
    case LINE_COUNTER: paint_graph(painter, surface, y); break;
    case LINE_CPU: paint_cpu(painter); break;
    case LINE_STATES: paint_states(painter); break;
    case LINE_SLICES: paint_slices(painter); break;
    case LINE_SAMPLES: paint_sample_states(painter); break;
    case LINE_FRAMES:
    case LINE_LEAVES: paint_frames(painter); break;
    case LINE_LEGEND: paint_legend(painter); break;
    }
}

/* Lights the cells of the current event that belong to it, or at least the cursor's own. */
static void draw_cursor(const Pane *pane, const Painter *painter, Surface surface)
{
    const Timeline *self = pane->state;
    const Style style = pane_cursor_style(pane);
    const int cell = time_ruler_cell(&self->time), margin = self->time.margin;
    const Interval time = place_time(painter->trace, self->place);
    int from = cell, to = cell + 1;
    if (self->place.kind != PLACE_NONE && self->place.kind < PLACE_COUNTER) {
        const uint32_t position = series_find(&painter->series, self->place.id);
        const bool by_time = self->place.kind == PLACE_SAMPLE || self->place.kind == PLACE_STATE;
        for (int other = 0; other < painter->axis.cells; other++) {
            const int64_t middle = time_axis_middle(painter->axis, other);
            if (by_time ? middle >= time.start && middle < time.end
                        : position != NO_ID && painter->cells[other].peak == position) {
                from = MIN(from, other);
                to = MAX(to, other + 1);
            }
        }
    }
    surface_tint(surface, margin + from, self->y, to - from, style_with(style, STYLE_BOLD));
    surface_tint(surface, margin + cell, self->y, 1, style_with(PLAIN, STYLE_REVERSE));
}

void timeline_draw_title(Pane *pane, Surface rest)
{
    Timeline *self = pane->state;
    if (!self->shown.count)
        return;
    time_ruler_fit(&self->time, rest.left + rest.width, self->widest_label);
    time_ruler_draw(&self->time, rest, true);
}

static void draw_place(const Pane *pane, Painter *painter, Surface surface, int y)
{
    const Timeline *self = pane->state;
    const ScreenLine spot = painter->spot = self->screen.at[y];
    const bool starts_row = y == 0 || self->screen.at[y - 1].at != spot.at;
    paint_line(painter, surface, y, starts_row);
    if (starts_row)
        draw_label(self, surface_part(surface, 0, y, surface.width, 1), spot.at);
    else if (spot.line.kind == LINE_FRAMES && spot.line.depth &&
             self->screen.at[y - 1].line.kind == LINE_SAMPLES)
        surface_print(surface_part(surface, 0, y, self->time.margin - 1, 1), 2, 0,
                      surface_style(surface, ROLE_FAINT), "↑ %u caller%s", spot.line.depth,
                      spot.line.depth == 1 ? "" : "s");
    if (self->browser->search.count)
        surface_tint_matches(surface, y, buffer_text(&self->browser->search),
                             surface_style(surface, ROLE_MATCH));
    if (starts_row && spot.at == self->at)
        surface_tint(surface, 0, y, self->time.margin - 1, pane_cursor_style(pane));
    if (y == self->y)
        draw_cursor(pane, painter, surface);
    else
        time_ruler_draw_guide(&self->time, surface, y);
}

void timeline_draw(Pane *pane, Surface surface)
{
    Timeline *self = pane->state;
    if (!self->shown.count) {
        surface_notice(surface, pane->browser->profile->trace->facts.has_time
                                    ? "This recording has no events."
                                    : "This profile has no time axis: it holds sums, not events. "
                                      "The Profile, Functions and Flame screens show them.");
        return;
    }
    if (surface.height <= 0)
        return;
    time_ruler_fit(&self->time, surface.width, self->widest_label);
    if (surface.height >= ROOM_FOR_FOOTER) {
        timeline_draw_footer(pane, surface_part(surface, 0, surface.height - 1, surface.width, 1));
        surface.height--;
    }
    if (!self->height)
        timeline_make_room(self, surface.height);
    self->height = surface.height;
    timeline_find_idle(self);
    lay_out(self);

    Painter painter = {
        .timeline = self,
        .trace = self->list.trace,
        .axis = time_ruler_axis(&self->time),
        .cells = ALLOC(Stretch, (size_t)self->time.cells),
        .stacks = ALLOC(StackColumn, (size_t)self->time.cells),
        .stacks_of = NO_ID,
    };
    for (int y = (int)self->screen.count - 1; y >= 0; y--)
        draw_place(pane, &painter, surface, y);
    for (int y = 0; y < (int)self->screen.count; y++) {
        const size_t at = self->screen.at[y].at;
        time_ruler_shade(&self->time, surface, y, timeline_row(self, at)->thread,
                         at >= MIN(self->at, self->anchor) && at <= MAX(self->at, self->anchor));
    }
    free(painter.cells);
    free(painter.stacks);
    buffer_free(&painter.label);
}

/* Only the rows that are in sight are asked for their lines, by a walk from the cursor. */
#include "ui/panes/timeline/viewport.h"

#include "base/alloc.h"

enum { LINES_OF_CONTEXT = 3 };

/* The lines that a sampled thread leaves to what is above its stacks. */
enum { LINES_ABOVE_STACKS = 4, LEAST_STACK_LINES = 6 };

struct Viewport {
    const Browser *browser;
    const TimeRuler *time;
    RowSet *rows;

    Line line; /* of the cursor */
    int y, height;
    COLUMN(ScreenLine) screen; /* as last laid out */
};

Viewport *viewport_new(const Browser *browser, const TimeRuler *time, RowSet *rows)
{
    Viewport *self = ALLOC(Viewport, 1);
    *self = (Viewport){ .browser = browser, .time = time, .rows = rows };
    return self;
}

void viewport_free(Viewport *self)
{
    column_free(&self->screen);
    free(self);
}

/* ---- Walking through the lines of the shown rows ---- */

typedef struct {
    const Viewport *viewport;
    ScreenLine spot;
    Lines lines;
} Walker;

static void enter_row(Walker *walker, uint32_t row)
{
    const Viewport *self = walker->viewport;
    const LineRequest request = {
        .tree = self->browser->tree,
        .axis = time_ruler_axis(self->time),
        .folded = rows_is_folded(self->rows, row),
        .room = (uint32_t)MAX(self->height - LINES_ABOVE_STACKS, LEAST_STACK_LINES),
        .keep = row == rows_current(self->rows) ? &self->line : NULL,
    };
    track_lines(rows_tracks(self->rows), rows_at(self->rows, row), &request, &walker->lines);
    walker->spot.row = row;
}

static void stand_on(Walker *walker, size_t index)
{
    walker->spot.index = index;
    walker->spot.line = walker->lines.at[index];
}

/* On the line of that row that equals `line`, or else on its first. The caller frees `lines`. */
static Walker walker_at(const Viewport *self, uint32_t row, Line line)
{
    Walker walker = { .viewport = self };
    enter_row(&walker, row);
    size_t index = walker.lines.count - 1;
    while (index > 0 && !line_equal(walker.lines.at[index], line))
        index--;
    stand_on(&walker, index);
    return walker;
}

static bool walker_step(Walker *walker, int direction)
{
    const size_t index = walker->spot.index + (size_t)direction;
    if (index < walker->lines.count) {
        stand_on(walker, index);
        return true;
    }
    const uint32_t row = rows_next(walker->viewport->rows, walker->spot.row, direction);
    if (row == NO_ID)
        return false;
    enter_row(walker, row);
    stand_on(walker, direction > 0 ? 0 : walker->lines.count - 1);
    return true;
}

/* ---- The cursor's line ---- */

static uint64_t current_key(const Viewport *self)
{
    const uint32_t row = rows_current(self->rows);
    return row == NO_ID ? UINT64_MAX : rows_at(self->rows, row)->key;
}

void viewport_list_rows(Viewport *self)
{
    const Browser *browser = self->browser;
    const uint64_t key = current_key(self);
    const uint32_t row =
        rows_list(self->rows, browser->profile->trace, browser->tree->measures[0].metric);
    if (row == NO_ID)
        return;
    const TrackRow *info = rows_at(self->rows, row);
    if (info->key != key)
        self->y = INT16_MAX;
    /* The line's id is void, but its kind and depth can be kept. */
    const bool keeps = info->key == key && self->line.kind == LINE_FRAMES;
    viewport_show(self, row,
                  keeps ? (Line){ LINE_FRAMES, info->id, self->line.depth, 0 } : FIRST_LINE);
}

Line viewport_line(const Viewport *self)
{
    return self->line;
}

void viewport_show(Viewport *self, uint32_t row, Line line)
{
    if (rows_show(self->rows, row))
        self->screen.count = 0;
    self->line = line;
    Walker walker = walker_at(self, row, line);
    self->line = walker.spot.line;
    column_free(&walker.lines);
}

/* Leaves room for the line's parents above it, and for its children below. */
static int landing_line(int height, Line line)
{
    return height / 3 + (int)MIN(line.depth, (uint32_t)height / 3);
}

void viewport_go_to(Viewport *self, uint32_t row, Line line)
{
    self->y = landing_line(self->height, line);
    for (size_t y = 0; y < self->screen.count; y++) {
        const ScreenLine *spot = &self->screen.at[y];
        if (spot->row == row && (!spot->index || line_equal(spot->line, line)))
            self->y = (int)y + (line_equal(spot->line, line) ? 0 : (int)line.depth);
    }
    viewport_show(self, row, line);
}

void viewport_move(Viewport *self, int lines)
{
    const int direction = lines < 0 ? -1 : 1;
    rows_find_idle(self->rows, time_ruler_axis(self->time));
    Walker walker = walker_at(self, rows_current(self->rows), self->line);
    ScreenLine reached = walker.spot;
    for (int steps = 1, moved = 0; moved < abs(lines) && walker_step(&walker, direction); steps++) {
        if (!line_is_stop(walker.spot.line))
            continue;
        reached = walker.spot;
        self->y += (steps - moved) * direction;
        moved = steps;
    }
    column_free(&walker.lines);
    rows_stand_on(self->rows, reached.row);
    self->line = reached.line;
}

void viewport_click(Viewport *self, int y)
{
    if (y < 0 || (size_t)y >= self->screen.count)
        return;
    const ScreenLine spot = self->screen.at[y];
    rows_stand_on(self->rows, spot.row);
    self->line = spot.line;
    self->y = y;
    if (!line_is_stop(spot.line) && spot.index)
        viewport_move(self, -1);
}

void viewport_scroll_to_top(Viewport *self)
{
    self->y = 0;
}

int viewport_page(const Viewport *self)
{
    return MAX(self->height - 1, 2);
}

/* ---- Layout ---- */

/* They lie over the top of the rest, on up to half of the lines. */
static int list_pinned(Viewport *self)
{
    Walker walker = walker_at(self, rows_first(self->rows), FIRST_LINE);
    int count = 0;
    for (bool more = true;
         more && count < self->height / 2 && rows_is_pinned(self->rows, walker.spot.row); count++) {
        column_push(&self->screen, walker.spot);
        more = walker_step(&walker, 1);
    }
    column_free(&walker.lines);
    return count;
}

static int count_steps(const Viewport *self, int direction, int limit, Walker *walker)
{
    *walker = walker_at(self, rows_current(self->rows), self->line);
    int steps = 0;
    while (steps < limit && walker_step(walker, direction))
        steps++;
    return steps;
}

/* The first sight starts at the top, unless that leaves little room for what is below the cursor.
 */
static void choose_first_sight(Viewport *self, int height)
{
    rows_make_room(self->rows, height);
    viewport_show(self, rows_current(self->rows), self->line);
    rows_find_idle(self->rows, time_ruler_axis(self->time));
    Walker walker;
    const int above = count_steps(self, -1, height, &walker);
    column_free(&walker.lines);
    self->y = above <= height * 2 / 3 ? above : landing_line(height, self->line);
}

Sight viewport_lay_out(Viewport *self, int height)
{
    if (!self->height)
        choose_first_sight(self, height);
    self->height = height;
    self->screen.count = 0;
    rows_find_idle(self->rows, time_ruler_axis(self->time));
    const int fixed = list_pinned(self);

    Walker walker;
    const int context = MIN(LINES_OF_CONTEXT, (height - fixed - 1) / 4);
    const int below = count_steps(self, 1, height, &walker);
    column_free(&walker.lines);
    const int wanted = MAX(MAX(self->y, fixed + context), height - 1 - below);

    self->y = count_steps(self, -1, MIN(wanted, height - 1 - MIN(below, context)), &walker);
    for (int y = 0; y < height && (y == 0 || walker_step(&walker, 1)); y++)
        if (y >= fixed)
            column_push(&self->screen, walker.spot);
    column_free(&walker.lines);
    return (Sight){ self->screen.at, (int)self->screen.count, self->y };
}

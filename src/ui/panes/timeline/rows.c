/* Which rows the timeline shows: folds, pins, the filter on names, and the selection. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/utf8.h"

/* Up to this many, headings start open. Of more processes, the list of them is what helps to find
 * one, so only a small first one is open; unless there are only samples, which take a line a
 * thread. */
enum { FEW_PROCESSES = 8, FEW_CPUS = 16, FEW_TRACKS = 4, FEW_SAMPLED = 16, FEW_ROWS = 16 };

/* The lines that a sampled thread leaves to what is above its stacks. */
enum { LINES_ABOVE_STACKS = 4, LEAST_STACK_LINES = 6 };

static bool starts_folded(const TrackList *list, const TrackRow *row, size_t processes_before,
                          size_t processes)
{
    if (row->kind == ROW_SLICES)
        return list->trace->tracks.at[row->id].kind == TRACK_EXPECTED_FRAMES &&
               list->next_copy.at[row->id] != NO_ID;
    if (row->kind != ROW_HEADING)
        return false;
    switch (row->section) {
    case SECTION_PROCESS:
        return processes > FEW_PROCESSES && (processes_before > 0 || row->members > FEW_ROWS) &&
               list->trace->slices.ts.count + list->trace->states.ts.count > 0;
    case SECTION_CPUS: return row->members > FEW_CPUS;
    case SECTION_KERNEL: return true;
    default: return row->members > FEW_TRACKS && row->members + 1 < list->rows.count;
    }
}

static bool is_process(const TrackRow *row)
{
    return row->kind == ROW_HEADING && row->section == SECTION_PROCESS;
}

/* Stacks are tall, so of a few sampled threads only the busiest starts open, and of many none.
 * Returns that one, or else the first thread or its folded heading, as the place for the cursor. */
static uint32_t choose_folds(Timeline *self)
{
    const TrackList *list = &self->list;
    size_t processes = 0, before = 0;
    for (size_t row = 0; row < list->rows.count; row++)
        processes += is_process(&list->rows.at[row]);

    uint32_t start = NO_ID, most_samples = 0;
    for (uint32_t row = 0; row < list->rows.count; row++) {
        const TrackRow *info = &list->rows.at[row];
        const Series samples =
            track_list_samples(list, info->kind == ROW_THREAD ? info->id : NO_ID);
        const uint32_t count = samples.end - samples.first;
        column_push(&self->flags, count || starts_folded(list, info, before, processes));
        before += is_process(info);
        if (info->kind == ROW_THREAD && before <= 1 && (start == NO_ID || count > most_samples)) {
            start = row;
            most_samples = count;
        }
    }
    if (most_samples && list->trace->metrics.at[list->metric].run_count <= FEW_SAMPLED)
        self->flags.at[start] = 0;
    if (start == NO_ID)
        return 0;
    const uint32_t heading = list->rows.at[start].heading;
    return self->flags.at[heading] && !most_samples ? heading : start;
}

void timeline_make_room(Timeline *self, int lines)
{
    const uint32_t cursor = self->shown.at[self->at];
    for (uint32_t row = 0; row < cursor; row++) {
        const TrackRow *info = &self->list.rows.at[row];
        if (info->kind == ROW_HEADING && info->section == SECTION_CPUS &&
            info->members > (uint32_t)lines / 3 && row + info->members < cursor)
            timeline_set_flag(self, row, ROW_FOLDED, true);
    }
    timeline_show_rows(self, cursor);
}

static int measure_labels(const TrackList *list)
{
    enum { MEASURED = 256, AROUND_NAME = 3, NARROWEST = 14, WIDEST = 32 };
    Buffer name = { 0 };
    size_t widest = NARROWEST;
    for (size_t row = 0; row < MIN(list->rows.count, MEASURED); row++) {
        buffer_cut(&name, 0);
        track_list_name(list, &list->rows.at[row], true, &name);
        widest = MAX(widest, utf8_width(buffer_text(&name)) + AROUND_NAME);
    }
    buffer_free(&name);
    return (int)MIN(widest, WIDEST);
}

void timeline_list_rows(Timeline *self)
{
    const bool had_cursor = self->shown.count > 0;
    const uint64_t cursor_key = had_cursor ? timeline_row(self, self->at)->key : 0;
    const Line line = self->line;
    track_list_free(&self->list);
    self->list =
        track_list_new(self->browser->profile->trace, self->browser->tree->measures[0].metric);
    self->flags.count = self->shown.count = self->screen.count = self->peers.count = 0;
    self->place = (Place){ 0 };
    self->widest_label = measure_labels(&self->list);
    self->idle_window = (Interval){ 0 };
    column_resize(&self->idle, self->list.rows.count);

    uint32_t cursor = choose_folds(self);
    bool found = false;
    for (uint32_t row = 0; row < self->list.rows.count; row++) {
        const uint64_t key = self->list.rows.at[row].key;
        const uint32_t chosen = map_get(&self->choices, key, 0);
        if (chosen != NO_ID)
            self->flags.at[row] = (uint8_t)chosen;
        if (had_cursor && !found && key == cursor_key) {
            cursor = row;
            found = true;
        }
    }
    if (!self->list.rows.count)
        return;
    /* The line's id is void, but its kind and depth can be kept. */
    const TrackRow *row = &self->list.rows.at[cursor];
    self->line = (Line){ LINE_LEGEND, NO_ID, 0, 0 };
    if (found && line.kind == LINE_FRAMES)
        self->line = (Line){ LINE_FRAMES, row->id, line.depth, 0 };
    if (!found)
        self->y = INT16_MAX;
    timeline_show_rows(self, cursor);
}

static bool is_selected(const Timeline *self, const TrackRow *row)
{
    const Scope *scope = &self->browser->tree->scope;
    if (scope->all_threads || row->section < SECTION_PROCESS)
        return true;
    return (row->kind == ROW_THREAD ? scope_thread(scope, row->id) : scope_track(scope, row->id))
        .count;
}

void timeline_apply_scope(Timeline *self)
{
    uint32_t cursor = self->shown.at[self->at], first_selected = NO_ID;
    for (uint32_t row = 0; row < self->list.rows.count; row++) {
        const TrackRow *info = &self->list.rows.at[row];
        const bool selected = info->kind == ROW_HEADING || is_selected(self, info);
        self->flags.at[row] &= (uint8_t)~ROW_UNSELECTED;
        self->flags.at[row] |= selected ? 0 : ROW_UNSELECTED;
        if (selected && info->kind == ROW_THREAD && first_selected == NO_ID)
            first_selected = row;
    }
    if (self->flags.at[cursor] & ROW_UNSELECTED && first_selected != NO_ID)
        cursor = first_selected;
    timeline_show_rows(self, cursor);
}

void timeline_set_flag(Timeline *self, uint32_t row, unsigned flag, bool on)
{
    uint8_t *flags = &self->flags.at[row];
    *flags = (uint8_t)(on ? *flags | flag : *flags & ~flag);
    map_put(&self->choices, self->list.rows.at[row].key, 0, *flags & (ROW_FOLDED | ROW_PINNED));
}

bool timeline_row_matches(const Timeline *self, uint32_t row, const char *text)
{
    Buffer name = { 0 };
    track_list_name(&self->list, &self->list.rows.at[row], true, &name);
    const bool matches = *text && strcasestr(buffer_string(&name), text);
    buffer_free(&name);
    return matches;
}

/* Appends a heading and its members, if any of them passes. One that the filter names itself is
 * shown even if the heading is folded. */
static void show_section(Timeline *self, uint32_t heading, uint32_t cursor)
{
    const char *filter = buffer_string(&self->filter);
    const bool all_match = !*filter || timeline_row_matches(self, heading, filter);
    const bool open = !(self->flags.at[heading] & ROW_FOLDED) || !all_match;
    bool wanted = heading == cursor;
    column_push(&self->shown, heading);
    for (uint32_t row = heading + 1; row <= heading + self->list.rows.at[heading].members; row++) {
        const bool passes = !(self->flags.at[row] & ROW_UNSELECTED) &&
                            (all_match || timeline_row_matches(self, row, filter));
        if (self->flags.at[row] & ROW_PINNED || (!passes && row != cursor))
            continue;
        wanted = true;
        if (open)
            column_push(&self->shown, row);
    }
    self->shown.count -= !wanted;
}

void timeline_show_rows(Timeline *self, uint32_t row)
{
    const TrackRow *rows = self->list.rows.at;
    if (rows[row].heading != NO_ID && !(self->flags.at[row] & ROW_PINNED) &&
        self->flags.at[rows[row].heading] & ROW_FOLDED)
        timeline_set_flag(self, rows[row].heading, ROW_FOLDED, false);

    IdColumn before = self->shown;
    self->shown = (IdColumn){ 0 };
    for (uint32_t i = 0; i < self->list.rows.count; i++)
        if (self->flags.at[i] & ROW_PINNED)
            column_push(&self->shown, i);
    self->pinned = self->shown.count;
    for (uint32_t i = 0; i < self->list.rows.count; i += 1 + rows[i].members) {
        if (rows[i].kind == ROW_HEADING)
            show_section(self, i, row);
        else if (!(self->flags.at[i] & ROW_PINNED) && (!self->filter.count || i == row))
            column_push(&self->shown, i);
    }
    for (self->at = 0; self->shown.at[self->at] != row;)
        self->at++;
    self->anchor = self->at;
    if (before.count != self->shown.count ||
        memcmp(before.at, self->shown.at, before.count * sizeof *before.at) != 0)
        self->screen.count = 0;
    column_free(&before);

    Walker walker = walker_at(self, self->at, self->line);
    self->line = walker.spot.line;
    column_free(&walker.lines);
}

static bool hides_idle(const Timeline *self)
{
    return !self->shows_idle && !self->filter.count && self->list.rows.count > FEW_ROWS;
}

void timeline_find_idle(Timeline *self)
{
    const Interval window = self->time.window;
    if (!hides_idle(self) ||
        (window.start == self->idle_window.start && window.end == self->idle_window.end))
        return;
    self->idle_window = window;
    track_list_find_idle(&self->list, time_ruler_axis(&self->time), self->idle.at);
}

/* The cursor's process stays, and a process that stays keeps its main thread. */
bool timeline_skips(const Timeline *self, size_t at)
{
    if (!hides_idle(self) || at < self->pinned || at == self->at)
        return false;
    const uint32_t row = self->shown.at[at], cursor = self->shown.at[self->at];
    const TrackRow *info = &self->list.rows.at[row];
    const uint32_t heading = info->heading == NO_ID ? row : info->heading;
    if (self->idle.at[heading] && heading != cursor &&
        heading != self->list.rows.at[cursor].heading)
        return true;
    const bool is_main = info->kind == ROW_THREAD && info->section == SECTION_PROCESS &&
                         task_is_main_thread(self->list.trace, info->id);
    return row != heading && self->idle.at[row] && !is_main;
}

size_t timeline_neighbour(const Timeline *self, size_t at, int direction)
{
    do
        at += (size_t)direction;
    while (at < self->shown.count && timeline_skips(self, at));
    return at;
}

static void enter_row(Walker *walker, size_t at)
{
    const Timeline *self = walker->timeline;
    const LineRequest request = {
        .tree = self->browser->tree,
        .axis = time_ruler_axis(&self->time),
        .folded = self->flags.at[self->shown.at[at]] & ROW_FOLDED,
        .room = (uint32_t)MAX(self->height - LINES_ABOVE_STACKS, LEAST_STACK_LINES),
        .keep = at == self->at ? &self->line : NULL,
    };
    track_lines(&self->list, timeline_row(self, at), &request, &walker->lines);
    walker->spot.at = at;
}

static void stand_on(Walker *walker, size_t index)
{
    walker->spot.index = index;
    walker->spot.line = walker->lines.at[index];
}

Walker walker_at(const Timeline *self, size_t at, Line line)
{
    Walker walker = { .timeline = self };
    enter_row(&walker, at);
    size_t index = walker.lines.count - 1;
    while (index > 0 && !line_equal(walker.lines.at[index], line))
        index--;
    stand_on(&walker, index);
    return walker;
}

bool walker_step(Walker *walker, int direction)
{
    const Timeline *self = walker->timeline;
    const size_t index = walker->spot.index + (size_t)direction;
    if (index < walker->lines.count) {
        stand_on(walker, index);
        return true;
    }
    const size_t at = timeline_neighbour(self, walker->spot.at, direction);
    if (at >= self->shown.count)
        return false;
    enter_row(walker, at);
    stand_on(walker, direction > 0 ? 0 : walker->lines.count - 1);
    return true;
}

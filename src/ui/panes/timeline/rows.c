/* Folds and pins go by the keys of rows, so that they outlast the trace. */
#include "ui/panes/timeline/rows.h"

#include "analysis/task_names.h"
#include "analysis/timeline/tree_rows.h"
#include "base/alloc.h"
#include "base/utf8.h"

/* Up to this many, headings start open. Of more processes, or of several ranks, only the first is
 * open; unless there are only samples, which take a line a thread. */
enum { FEW_PROCESSES = 8, FEW_CPUS = 16, FEW_TRACKS = 4, FEW_SAMPLED = 16, FEW_ROWS = 16 };

enum { ROW_FOLDED = 1 << 0, ROW_PINNED = 1 << 1, ROW_UNSELECTED = 1 << 2 };

struct RowSet {
    TrackList list;
    int widest_label;
    size_t processes;
    int32_t first_rank; /* or -1 */
    ByteColumn flags;   /* by row */
    Map choices;        /* the flags that the user set, by the row's key */
    Buffer filter;
    Expression *expression; /* the filter as one, or NULL */

    IdColumn shown;
    IdColumn position; /* in `shown`, by row */
    uint32_t current, anchor;

    ByteColumn idle; /* by row */
    Interval idle_window;
    bool shows_idle;
};

RowSet *rows_new(void)
{
    RowSet *self = ALLOC(RowSet, 1);
    self->current = NO_ID;
    return self;
}

void rows_free(RowSet *self)
{
    track_list_free(&self->list);
    column_free(&self->flags);
    map_free(&self->choices);
    buffer_free(&self->filter);
    expression_free(self->expression);
    column_free(&self->shown);
    column_free(&self->position);
    column_free(&self->idle);
    free(self);
}

const TrackList *rows_tracks(const RowSet *self)
{
    return &self->list;
}

const TrackRow *rows_at(const RowSet *self, uint32_t row)
{
    return &self->list.rows.at[row];
}

int rows_widest_label(const RowSet *self)
{
    return self->widest_label;
}

bool rows_are_crowded(const RowSet *self)
{
    const Trace *trace = self->list.trace;
    return self->processes > FEW_PROCESSES && trace->slices.ts.count + trace->states.ts.count > 0;
}

bool rows_name_has(const RowSet *self, uint32_t row, const char *text, const Expression *expression)
{
    Buffer name = { 0 };
    track_list_name(&self->list, &self->list.rows.at[row], true, &name);
    const bool matches = *text && (strcasestr(buffer_string(&name), text) ||
                                   expression_is_in(expression, buffer_text(&name)));
    buffer_free(&name);
    return matches;
}

/* ---- Choices ---- */

static bool is_rank(const Trace *trace, ProcessId process)
{
    return process != NO_ID && trace->processes.at[process].rank >= 0;
}

static bool starts_folded(const RowSet *self, const TrackRow *row, size_t processes_before)
{
    const TrackList *list = &self->list;
    if (row->kind == ROW_SLICES)
        return list->trace->tracks.at[row->id].kind == TRACK_EXPECTED_FRAMES &&
               list->next_copy.at[row->id] != NO_ID;
    if (row->kind != ROW_HEADING)
        return false;
    switch (row->section) {
    case SECTION_PROCESS:
        return processes_before > 0 &&
               (rows_are_crowded(self) ||
                (row->members > 1 && is_rank(list->trace, row->id) &&
                 list->trace->processes.at[row->id].rank != self->first_rank));
    case SECTION_TREE: return false;
    case SECTION_CPUS: return row->members > FEW_CPUS;
    case SECTION_KERNEL: return true;
    default: return row->members > FEW_TRACKS && row->members + 1 < list->rows.count;
    }
}

/* However far down a process tree goes, its critical path and its use of the CPUs stay in sight. */
static uint8_t first_flags(const RowSet *self, const TrackRow *row, bool is_folded)
{
    if (self->list.steps.tree.nodes.count && (row->kind == ROW_PATH || row->kind == ROW_USAGE))
        return ROW_PINNED | ROW_FOLDED;
    return is_folded ? ROW_FOLDED : 0;
}

static bool is_process(const TrackRow *row)
{
    return row->kind == ROW_HEADING && row->section == SECTION_PROCESS;
}

/* Stacks are tall, so of a few sampled threads only the busiest starts open, and of many none.
 * Returns that one, or else the first thread or its folded heading, as the place for the cursor;
 * but in a process tree its root. */
static uint32_t choose_folds(RowSet *self)
{
    const TrackList *list = &self->list;
    size_t before = 0;
    self->processes = 0;
    self->first_rank = -1;
    for (size_t i = 0; i < list->rows.count; i++) {
        const TrackRow *row = &list->rows.at[i];
        self->processes += is_process(row);
        if (self->first_rank < 0 && is_process(row) && is_rank(list->trace, row->id))
            self->first_rank = list->trace->processes.at[row->id].rank;
    }

    uint32_t start = NO_ID, most_samples = 0;
    for (uint32_t row = 0; row < list->rows.count; row++) {
        const TrackRow *info = &list->rows.at[row];
        const Series samples =
            track_list_samples(list, info->kind == ROW_THREAD ? info->id : NO_ID);
        const uint32_t count = samples.end - samples.first;
        column_push(&self->flags,
                    first_flags(self, info, count || starts_folded(self, info, before)));
        before += is_process(info);
        if (info->kind == ROW_THREAD && before <= 1 && (start == NO_ID || count > most_samples)) {
            start = row;
            most_samples = count;
        }
    }
    if (most_samples && list->trace->metrics.at[list->metric].run_count <= FEW_SAMPLED)
        self->flags.at[start] = 0;
    if (list->steps.tree.nodes.count)
        return track_list_find(list, ROW_LIFE, 0);
    if (start == NO_ID)
        return 0;
    const uint32_t heading = list->rows.at[start].heading;
    return self->flags.at[heading] && !most_samples ? heading : start;
}

void rows_make_room(RowSet *self, int lines)
{
    for (uint32_t row = 0; row < self->current; row++) {
        const TrackRow *info = &self->list.rows.at[row];
        if (info->kind == ROW_HEADING && info->section == SECTION_CPUS &&
            info->members > (uint32_t)lines / 3 && row + info->members < self->current)
            rows_fold(self, row, true);
    }
}

static int measure_labels(const TrackList *list)
{
    enum { MEASURED = 256, AROUND_NAME = 4, NARROWEST = 17, WIDEST = 32 };
    Buffer name = { 0 };
    size_t widest = NARROWEST;
    for (size_t row = 0; row < MIN(list->rows.count, MEASURED); row++) {
        buffer_cut(&name, 0);
        track_list_name(list, &list->rows.at[row], true, &name);
        const int indent = tree_rows_indent(list, &list->rows.at[row]);
        widest = MAX(widest, utf8_width(buffer_text(&name)) + AROUND_NAME + (size_t)indent);
    }
    buffer_free(&name);
    return (int)MIN(widest, WIDEST);
}

uint32_t rows_list(RowSet *self, const Trace *trace, MetricId metric)
{
    const bool had_current = self->current != NO_ID;
    const uint64_t current_key = had_current ? rows_at(self, self->current)->key : 0;
    track_list_free(&self->list);
    self->list = track_list_new(trace, metric);
    self->flags.count = self->shown.count = 0;
    self->current = NO_ID;
    self->widest_label = measure_labels(&self->list);
    self->idle_window = (Interval){ 0 };
    column_resize(&self->idle, self->list.rows.count);
    column_resize(&self->position, self->list.rows.count);

    const uint32_t start = choose_folds(self);
    uint32_t same = NO_ID;
    for (uint32_t row = 0; row < self->list.rows.count; row++) {
        const uint64_t key = self->list.rows.at[row].key;
        const uint32_t chosen = map_get(&self->choices, key, 0);
        if (chosen != NO_ID)
            self->flags.at[row] = (uint8_t)chosen;
        if (had_current && same == NO_ID && key == current_key)
            same = row;
    }
    return same == NO_ID && self->list.rows.count ? start : same;
}

static bool is_selected(const Scope *scope, const TrackRow *row)
{
    if (scope->all_threads || row->section < SECTION_PROCESS)
        return true;
    return (row->kind == ROW_THREAD ? scope_thread(scope, row->id) : scope_track(scope, row->id))
        .count;
}

uint32_t rows_apply_scope(RowSet *self, const Scope *scope)
{
    uint32_t first_selected = NO_ID;
    for (uint32_t row = 0; row < self->list.rows.count; row++) {
        const TrackRow *info = &self->list.rows.at[row];
        const bool selected = info->kind == ROW_HEADING || is_selected(scope, info);
        self->flags.at[row] &= (uint8_t)~ROW_UNSELECTED;
        self->flags.at[row] |= selected ? 0 : ROW_UNSELECTED;
        if (selected && info->kind == ROW_THREAD && first_selected == NO_ID)
            first_selected = row;
    }
    const bool leaves = self->flags.at[self->current] & ROW_UNSELECTED && first_selected != NO_ID;
    return leaves ? first_selected : self->current;
}

uint32_t rows_set_filter(RowSet *self, const char *text, Expression *taken_over)
{
    uint32_t row = *text ? 0 : self->current;
    while (*text && row < self->list.rows.count && !rows_name_has(self, row, text, taken_over))
        row++;
    expression_free(row == self->list.rows.count ? taken_over : self->expression);
    if (row == self->list.rows.count)
        return NO_ID;
    self->expression = taken_over;
    buffer_cut(&self->filter, 0);
    buffer_add(&self->filter, text_of(text));
    if (*text && rows_at(self, row)->kind == ROW_HEADING)
        rows_fold(self, row, false);
    return row;
}

Text rows_filter(const RowSet *self)
{
    return buffer_text(&self->filter);
}

static void set_flag(RowSet *self, uint32_t row, unsigned flag, bool on)
{
    uint8_t *flags = &self->flags.at[row];
    *flags = (uint8_t)(on ? *flags | flag : *flags & ~flag);
    map_put(&self->choices, self->list.rows.at[row].key, 0, *flags & (ROW_FOLDED | ROW_PINNED));
}

void rows_fold(RowSet *self, uint32_t row, bool fold)
{
    set_flag(self, row, ROW_FOLDED, fold);
}

void rows_pin(RowSet *self, uint32_t row, bool pin)
{
    set_flag(self, row, ROW_PINNED, pin);
}

bool rows_is_folded(const RowSet *self, uint32_t row)
{
    return self->flags.at[row] & ROW_FOLDED;
}

bool rows_is_pinned(const RowSet *self, uint32_t row)
{
    return self->flags.at[row] & ROW_PINNED;
}

bool rows_is_left_out(const RowSet *self, uint32_t heading)
{
    const uint32_t members = self->list.rows.at[heading].members;
    for (uint32_t row = heading + 1; row <= heading + members; row++)
        if (!(self->flags.at[row] & ROW_UNSELECTED))
            return false;
    return members;
}

/* ---- The rows that are shown ---- */

/* Appends a heading and its members, if any of them passes. One that the filter names itself is
 * shown even if the heading is folded. */
static void show_section(RowSet *self, uint32_t heading, uint32_t cursor)
{
    const char *filter = buffer_string(&self->filter);
    const bool all_match = !*filter || rows_name_has(self, heading, filter, self->expression);
    const bool open = !(self->flags.at[heading] & ROW_FOLDED) || !all_match;
    bool wanted = heading == cursor;
    column_push(&self->shown, heading);
    for (uint32_t row = heading + 1; row <= heading + self->list.rows.at[heading].members; row++) {
        const bool passes = !(self->flags.at[row] & ROW_UNSELECTED) &&
                            (all_match || rows_name_has(self, row, filter, self->expression));
        if (self->flags.at[row] & ROW_PINNED || (!passes && row != cursor))
            continue;
        wanted = true;
        if (open)
            column_push(&self->shown, row);
        if (all_match && self->flags.at[row] & ROW_FOLDED)
            row += tree_rows_below(&self->list, row);
    }
    self->shown.count -= !wanted;
}

bool rows_show(RowSet *self, uint32_t row)
{
    const TrackRow *rows = self->list.rows.at;
    if (rows[row].heading != NO_ID && !(self->flags.at[row] & ROW_PINNED) &&
        self->flags.at[rows[row].heading] & ROW_FOLDED)
        rows_fold(self, rows[row].heading, false);
    for (uint32_t above = row; (above = tree_rows_parent(&self->list, above)) != NO_ID;)
        if (rows_is_folded(self, above))
            rows_fold(self, above, false);

    IdColumn before = self->shown;
    self->shown = (IdColumn){ 0 };
    for (uint32_t i = 0; i < self->list.rows.count; i++)
        if (self->flags.at[i] & ROW_PINNED)
            column_push(&self->shown, i);
    for (uint32_t i = 0; i < self->list.rows.count; i += 1 + rows[i].members) {
        if (rows[i].kind == ROW_HEADING)
            show_section(self, i, row);
        else if (!(self->flags.at[i] & ROW_PINNED) && (!self->filter.count || i == row))
            column_push(&self->shown, i);
    }
    for (uint32_t at = 0; at < self->shown.count; at++)
        self->position.at[self->shown.at[at]] = at;
    self->current = self->anchor = row;
    const bool changed = before.count != self->shown.count ||
                         memcmp(before.at, self->shown.at, before.count * sizeof *before.at) != 0;
    column_free(&before);
    return changed;
}

uint32_t rows_current(const RowSet *self)
{
    return self->current;
}

void rows_stand_on(RowSet *self, uint32_t row)
{
    self->current = row;
}

static bool hides_idle(const RowSet *self)
{
    return !self->shows_idle && !self->filter.count;
}

void rows_find_idle(RowSet *self, TimeAxis axis)
{
    if (!hides_idle(self) ||
        (axis.start == self->idle_window.start && axis.end == self->idle_window.end))
        return;
    self->idle_window = (Interval){ axis.start, axis.end };
    track_list_find_idle(&self->list, axis, self->idle.at);
    tree_rows_find_idle(&self->list, axis, self->idle.at);
}

bool rows_toggle_idle(RowSet *self)
{
    return self->shows_idle = !self->shows_idle;
}

/* The cursor's process stays, and a process that stays keeps its main thread. */
static bool is_skipped(const RowSet *self, uint32_t row)
{
    if (!hides_idle(self) || rows_is_pinned(self, row) || row == self->current)
        return false;
    const TrackRow *info = rows_at(self, row);
    if (self->list.rows.count <= FEW_ROWS)
        return info->kind == ROW_COUNTER && self->idle.at[row];
    const uint32_t heading = info->heading == NO_ID ? row : info->heading;
    if (self->idle.at[heading] && heading != self->current &&
        heading != rows_at(self, self->current)->heading)
        return true;
    const bool is_main = info->kind == ROW_THREAD && info->section == SECTION_PROCESS &&
                         task_is_main_thread(self->list.trace, info->id);
    return row != heading && self->idle.at[row] && !is_main;
}

size_t rows_idle_under(const RowSet *self, uint32_t heading)
{
    size_t count = 0;
    for (size_t at = self->position.at[heading] + 1;
         at < self->shown.count && rows_at(self, self->shown.at[at])->heading == heading; at++)
        count += is_skipped(self, self->shown.at[at]);
    return count;
}

static uint32_t step_from(const RowSet *self, size_t at, int direction)
{
    do
        at += (size_t)direction;
    while (at < self->shown.count && is_skipped(self, self->shown.at[at]));
    return at < self->shown.count ? self->shown.at[at] : NO_ID;
}

uint32_t rows_first(const RowSet *self)
{
    return self->shown.at[0];
}

uint32_t rows_last(const RowSet *self)
{
    return step_from(self, self->shown.count, -1);
}

uint32_t rows_next(const RowSet *self, uint32_t row, int direction)
{
    return step_from(self, self->position.at[row], direction);
}

/* ---- The range ---- */

void rows_set_anchor(RowSet *self)
{
    self->anchor = self->current;
}

bool rows_left_anchor(const RowSet *self)
{
    return self->current != self->anchor;
}

bool rows_in_range(const RowSet *self, uint32_t row)
{
    const uint32_t a = self->position.at[self->anchor], b = self->position.at[self->current];
    return self->position.at[row] >= MIN(a, b) && self->position.at[row] <= MAX(a, b);
}

/* A heading that is folded, or alone in the range, stands for its members. */
IdColumn rows_range_threads(const RowSet *self)
{
    const size_t thread_count = self->list.trace->threads.count;
    bool *chosen = ALLOC(bool, thread_count);
    for (size_t at = 0; at < self->shown.count; at++) {
        const uint32_t row = self->shown.at[at];
        const TrackRow *info = rows_at(self, row);
        const bool whole = rows_is_folded(self, row) || !rows_left_anchor(self);
        for (uint32_t i = 0; rows_in_range(self, row) && i <= (whole ? info->members : 0); i++)
            if (info[i].thread != NO_ID)
                chosen[info[i].thread] = true;
    }
    IdColumn threads = { 0 };
    for (ThreadId thread = 0; thread < thread_count; thread++)
        if (chosen[thread])
            column_push(&threads, thread);
    free(chosen);
    return threads;
}

/* Draws the strip: a row of bars for each row of threads, and the stack under the cursor. */
#include "ui/panes/strip/strip.h"

#include <math.h>

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "symbols/names.h"
#include "ui/widgets/task_label.h"

enum {
    TALLEST_ROW = 4,
    TALL_PANE = 12,
    TALL_STACK_LINES = 3,
    LEAST_FRAMES = 3,
    FRAME_CELLS = 32,
    PROCESS_CELLS = 24
};

/* From an event loop that answers to one that has not for LONGEST_LAG milliseconds. */
static const Colour LAG_COLOURS[] = { 97, 132, 167, 160 };
static const float LONGEST_LAG = 1000, NOTICED_LAG = 50;

/* Processes keep clear of those. */
static const Colour CALM_COLOURS[] = { 73, 143, 110, 179, 109, 144 };

/* Less than this, of what fills the row, of work does not hide a wait, nor of a wait any work. */
static const float SLIGHT = 0.125f;

/* The highlight, where it is less than this share of a cell. */
static const Colour PALE_HIGHLIGHT = 71;
static const float MOSTLY = 0.5f;

/* ---- Coverage, which is computed in the background ---- */

typedef struct {
    StripSight sight;
    ByteColumn marks;
    Coverage *cells;
} CoverageWork;

static void run_coverage(void *data, const CallTree *tree, const Progress *progress)
{
    CoverageWork *work = data;
    work->cells = coverage_of(tree, &work->marks, work->sight.axis, &work->sight.list, progress);
    column_free(&work->marks);
}

static void release_coverage(void *data)
{
    CoverageWork *work = data;
    thread_rows_free(&work->sight.list);
    column_free(&work->marks);
    free(work->cells);
}

static const JobType COVERAGE_JOB = { sizeof(CoverageWork), run_coverage, NULL, release_coverage };

static void request_coverage(Pane *pane)
{
    Strip *strip = pane->state;
    const ByteColumn *marks = browser_marks(pane->browser);
    if (!strip->coverage_is_due || !marks || strip->metric == NO_ID)
        return;
    CoverageWork work = { .sight.axis = strip->drawn.axis };
    work.sight.list = thread_rows_part(&strip->drawn.list, 0, strip->drawn.list.rows.count);
    column_append(&work.marks, marks->at, marks->count);
    job_start(&strip->coverage, pane, &COVERAGE_JOB, &work);
    strip->coverage_is_due = false;
}

/* The last result may be for another sight. What it knows of this one is used until the next result
 * comes, so that the colours do not blink. */
static const Coverage *covered_row(const CoverageWork *work, const ThreadRows *list, size_t index)
{
    for (size_t row = 0; work && row < work->sight.list.rows.count; row++)
        if (*thread_rows_members(&work->sight.list, row) == *thread_rows_members(list, index) &&
            work->sight.list.rows.at[row].count == list->rows.at[index].count)
            return work->cells + row * (size_t)work->sight.axis.cells;
    return NULL;
}

static Coverage covered_cell(const CoverageWork *work, const Coverage *row, int64_t ts)
{
    const int cell = row ? time_axis_cell(work->sight.axis, ts) : -1;
    return cell >= 0 && cell < work->sight.axis.cells ? row[cell] : (Coverage){ .kept = 1 };
}

/* ---- Bars ---- */

/* A row may stand for hundreds of threads, so those that stay in sight keep their cells. */
static void look_at(Strip *strip, const Trace *trace, size_t count)
{
    const TimeAxis axis = time_ruler_axis(&strip->time);
    StripSight *drawn = &strip->drawn;
    const bool same_time = axis.start == drawn->axis.start && axis.end == drawn->axis.end &&
                           axis.cells == drawn->axis.cells;
    const size_t known = same_time ? drawn->list.rows.count : 0, width = (size_t)axis.cells;
    if (same_time && count == known && strip->scroll.top == strip->drawn_top)
        return;

    thread_rows_free(&drawn->list);
    *drawn = (StripSight){ axis, thread_rows_part(&strip->list, strip->scroll.top, count) };
    Effort *cells = ALLOC(Effort, count * width);
    for (size_t row = 0; row < count; row++) {
        const size_t old = strip->scroll.top + row - strip->drawn_top;
        if (old < known)
            memcpy(cells + row * width, strip->cells + old * width, width * sizeof *cells);
        else
            effort_of(trace, strip->metric, thread_rows_members(&drawn->list, row),
                      drawn->list.rows.at[row].count, axis, cells + row * width);
    }
    free(strip->cells);
    strip->cells = cells;
    strip->drawn_top = strip->scroll.top;
    strip->coverage_is_due = true;
}

/* The threads that fill a row: as many as were ever seen at once, since those that share it may
 * have lived one after another. */
static float full_effort(const Effort *cells, int count)
{
    float most = 1;
    for (int cell = 0; cell < count; cell++)
        most = MAX(most, cells[cell].work + cells[cell].wait);
    return most;
}

static Style process_style(const Strip *strip, Surface surface, const Trace *trace, ThreadId thread)
{
    const ProcessId process = task_process(trace, thread);
    if (!surface.theme->colours || process == task_process(trace, strip_leader(strip, 0)))
        return surface_style(surface, ROLE_GRAPH);
    const uint64_t key = task_process_key(trace, process);
    return style_ink(trace->facts.has_lag && surface.theme->colours > 8
                         ? CALM_COLOURS[key % COUNT_OF(CALM_COLOURS)]
                         : theme_colour_of_number(surface.theme, key));
}

static Style bar_style(Surface surface, Style own, Effort effort, Coverage coverage)
{
    const bool rich = surface.theme->colours > 8;
    if (coverage.marked > 0)
        return rich && coverage.marked < MOSTLY ? style_ink(PALE_HIGHLIGHT)
                                                : surface_style(surface, ROLE_HIGHLIGHT);
    if (effort.lag < NOTICED_LAG)
        return own;
    if (!rich)
        return surface.theme->colours ? surface_style(surface, ROLE_WORSE) : PLAIN;
    const size_t last = COUNT_OF(LAG_COLOURS) - 1;
    return style_ink(LAG_COLOURS[lroundf(MIN(effort.lag / LONGEST_LAG, 1) * (float)last)]);
}

/* Green would say that the thread ran. */
static Style wait_style(Surface surface, Style own, Effort effort, Coverage coverage)
{
    if (coverage.marked > 0)
        return surface_style(surface, ROLE_WARM);
    return effort.lag < NOTICED_LAG ? surface_style(surface, ROLE_SLEEPING)
                                    : bar_style(surface, own, effort, coverage);
}

/* While regions are chosen their shade tells what is selected, and the colours help to choose. */
static bool is_lit(const Pane *pane, size_t index, int cell)
{
    const Strip *strip = pane->state;
    const Scope *scope = &pane->browser->tree->scope;
    const int64_t start = time_axis_edge(strip->drawn.axis, cell);
    const int64_t end = time_axis_edge(strip->drawn.axis, cell + 1);
    if (strip->time.draft.active || strip->time.regions.count)
        return true;
    const ThreadId *threads = thread_rows_members(&strip->drawn.list, index);
    if (*threads == NO_ID)
        return scope->all_threads && start < scope->bounds.end && end > scope->bounds.start;
    for (size_t i = 0; i < strip->drawn.list.rows.at[index].count; i++)
        if (intervals_touch(scope_thread(scope, threads[i]), start, end))
            return true;
    return false;
}

static void draw_bars(const Pane *pane, Surface row, size_t index)
{
    const Strip *strip = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    const TimeAxis axis = strip->drawn.axis;
    const CoverageWork *work = strip->coverage.result;
    const Coverage *covered = covered_row(work, &strip->drawn.list, index);
    const Effort *cells = strip->cells + index * (size_t)axis.cells;
    const float scale = full_effort(cells, axis.cells);
    const Style faint = surface_style(row, ROLE_FAINT);
    const Style own =
        process_style(strip, row, trace, *thread_rows_members(&strip->drawn.list, index));

    for (int cell = 0; cell < axis.cells; cell++) {
        const Effort effort = cells[cell];
        if (effort.work + effort.wait <= 0)
            continue;
        const Coverage coverage = covered_cell(work, covered, time_axis_middle(axis, cell));
        const bool waits =
            effort.work <= 0 || (effort.work < SLIGHT * scale && effort.wait >= SLIGHT * scale);
        const Style style = is_lit(pane, index, cell)
                                ? (waits ? wait_style : bar_style)(row, own, effort, coverage)
                                : faint;
        const int x = strip->time.margin + cell, bottom = row.height - 1;
        const int eighths = MAX((int)lroundf(effort.work / scale * (float)(8 * row.height - 1)), 1);
        if (effort.has_events && coverage.kept <= 0)
            surface_put(row, x, bottom, faint, U'·');
        else if (waits)
            surface_put(row, x, bottom, style,
                        effort.wait * coverage.marked >= MOSTLY * scale ? U'▒' : U'╍');
        else
            for (int line = 0; line * 8 < eighths; line++)
                surface_put(row, x, bottom - line, style, glyph_rising(eighths - 8 * line));
    }
}

/* ---- Labels ---- */

/* A bracket in the process's colour holds its threads together. */
static uint32_t bracket_of(const Strip *strip, const Trace *trace, size_t row)
{
    const ProcessId process = task_process(trace, strip_leader(strip, row));
    const bool above = row > 0 && task_process(trace, strip_leader(strip, row - 1)) == process;
    const bool below = row + 1 < strip->list.rows.count &&
                       task_process(trace, strip_leader(strip, row + 1)) == process;
    return above ? (below ? U'│' : U'└') : (below ? U'┌' : ' ');
}

/* A process is named on the first of its rows. */
static void draw_process(const Strip *strip, const Trace *trace, Surface line, size_t index)
{
    const ProcessId process = task_process(trace, strip_leader(strip, index));
    if (index > strip->scroll.top && task_process(trace, strip_leader(strip, index - 1)) == process)
        return;
    Buffer name = { 0 };
    task_name_process(&name, trace, process, false);
    task_label_draw(line, 1, 0, strip->process_cells - 1,
                    process_style(strip, line, trace, strip_leader(strip, index)),
                    buffer_text(&name));
    buffer_free(&name);
}

static void draw_label(const Pane *pane, Surface row, size_t index)
{
    const Strip *strip = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    const Scope *scope = &pane->browser->tree->scope;
    const ThreadId thread = strip_leader(strip, index);
    const Surface line = surface_part(row, 0, row.height - 1, strip->time.margin - 1, 1);
    const int x = strip->process_cells, width = line.width - x - 1;
    if (x)
        draw_process(strip, trace, line, index);
    surface_put(line, x, 0, process_style(strip, row, trace, thread),
                bracket_of(strip, trace, index));

    Buffer name = { 0 };
    const bool selected = thread == NO_ID ? scope->all_threads : scope_thread(scope, thread).count;
    Buffer times = { 0 };
    if (strip->list.rows.at[index].count > 1)
        buffer_printf(&times, " ×%u", strip->list.rows.at[index].count);
    thread_rows_name(&name, trace, &strip->list, index, x > 0);
    const int end =
        task_label_draw(line, x + 1, 0, width - (int)utf8_width(buffer_text(&times)),
                        selected ? PLAIN : surface_style(row, ROLE_FAINT), buffer_text(&name));
    surface_text(line, end, 0, surface_style(row, ROLE_FAINT), buffer_text(&times));
    buffer_free(&times);
    buffer_free(&name);
}

/* ---- The stack under the cursor ---- */

static void describe_stack(Buffer *text, const Profile *profile, StackId stack, size_t room)
{
    const Trace *trace = profile->trace;
    const size_t cells = MIN(MAX(room / LEAST_FRAMES, 1), (size_t)FRAME_CELLS);
    /* A character may take several bytes. */
    for (bool first = true; stack != EMPTY_STACK && text->count < 2 * room;
         stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        if (trace->locations.at[location].flags & LOCATION_HIDDEN)
            continue;
        const FunctionId function = symbols_function_of(profile->symbols, location);
        buffer_add(text, first ? TEXT("") : TEXT(" ‹ "));
        name_shorten(text, symbols_function(profile->symbols, function)->name, cells, "…");
        first = false;
    }
}

static void draw_stack(const Pane *pane, Surface lines)
{
    const Strip *strip = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    const Interval cell = time_ruler_cell_time(&strip->time);
    const Place place = strip_event(strip, trace);
    const Style faint = surface_style(lines, ROLE_FAINT);

    Buffer text = { 0 };
    const Figure when = units_time(strip->time.cursor - trace->facts.start, cell.end - cell.start);
    buffer_printf(&text, "%s  ", when.text);
    Buffer process = { 0 };
    task_name_process(&process, trace, task_process(trace, strip_thread(strip, trace)), false);
    name_shorten(&text, buffer_text(&process), (size_t)MAX(lines.width / 6, 1), "…");
    buffer_free(&process);
    if (place.kind == PLACE_SAMPLE && trace->samples.state.at[place.id] == SAMPLE_WAIT)
        buffer_printf(&text, "  waited %s in",
                      units_duration(trace->samples.weight.at[place.id]).text);
    if (place.kind == PLACE_SAMPLE && trace->samples.lag.count)
        buffer_printf(&text, "  lag %.0f ms", (double)trace->samples.lag.at[place.id]);
    const int x = surface_fit(lines, 1, 0, lines.width / 2, faint, buffer_text(&text)) + 2;

    buffer_cut(&text, 0);
    const Surface rest = surface_part(lines, x, 0, lines.width - x, lines.height);
    if (place.kind == PLACE_SAMPLE || place.kind == PLACE_SLICE) {
        const IdColumn *stacks =
            place.kind == PLACE_SAMPLE ? &trace->samples.stack : &trace->index.slice_stack;
        describe_stack(&text, pane->browser->profile, stacks->at[place.id],
                       (size_t)rest.width * (size_t)rest.height);
    }
    if (rest.height > 1)
        surface_wrap(rest, 0, PLAIN, buffer_text(&text));
    else
        surface_fit(rest, 0, 0, rest.width, PLAIN, buffer_text(&text));
    buffer_free(&text);
}

/* ---- The pane ---- */

static int stack_lines_of(const Pane *pane)
{
    const int height = pane_height(pane);
    return !pane_has_focus(pane) || height < 2 ? 0 : height >= TALL_PANE ? TALL_STACK_LINES : 1;
}

/* Divides the pane, and gives the number of rows that are in sight. */
static size_t fit(Pane *pane, int width)
{
    Strip *strip = pane->state;
    const bool tall = pane_height(pane) >= TALL_PANE;
    const int height = pane_height(pane) - stack_lines_of(pane);
    const int spare = (int)((size_t)height / strip->list.rows.count);
    strip->row_height = tall ? MAX(MIN(spare, TALLEST_ROW), 1) : 1;
    strip->process_cells = tall && strip->many_processes ? MIN(width / 6, PROCESS_CELLS) : 0;
    time_ruler_fit(&strip->time, width - strip->process_cells, strip->widest_name);
    strip->time.margin += strip->process_cells;
    scroll_fit(&strip->scroll, MAX(height / strip->row_height, 1));
    return MIN(strip->list.rows.count - strip->scroll.top, (size_t)(height / strip->row_height));
}

void strip_draw_title(Pane *pane, Surface rest)
{
    Strip *strip = pane->state;
    if (!strip->list.rows.count)
        return;
    const size_t unseen = strip->list.rows.count - fit(pane, rest.left + rest.width);
    time_ruler_draw(&strip->time, rest, pane_has_focus(pane));
    if (unseen)
        surface_print(rest, 0, 0, surface_style(rest, ROLE_FAINT), "+%zu ", unseen);
}

static void draw_overlays(const Pane *pane, Surface row, size_t index)
{
    const Strip *strip = pane->state;
    const size_t cursor = strip->scroll.cursor;
    const bool in_draft =
        index >= MIN(cursor, strip->anchor_row) && index <= MAX(cursor, strip->anchor_row);
    for (int y = 0; y < row.height; y++) {
        time_ruler_shade(&strip->time, row, y, strip_leader(strip, index), in_draft);
        if (index != cursor || !pane_has_focus(pane))
            continue;
        const Style style = pane_cursor_style(pane);
        surface_tint(row, strip->time.margin + time_ruler_cell(&strip->time), y, 1, style);
        if (y == row.height - 1)
            surface_tint(row, 1, y, strip->time.margin - 2, style);
    }
}

void strip_draw(Pane *pane, Surface surface)
{
    Strip *strip = pane->state;
    const int stack_lines = stack_lines_of(pane), height = surface.height - stack_lines;
    if (height <= 0 || !strip->list.rows.count)
        return;
    const size_t count = fit(pane, surface.width), top = strip->scroll.top;
    look_at(strip, pane->browser->profile->trace, count);
    request_coverage(pane);

    for (size_t i = 0; i < count; i++) {
        const Surface row =
            surface_part(surface, 0, (int)i * strip->row_height, surface.width, strip->row_height);
        draw_label(pane, row, top + i);
        draw_bars(pane, row, i);
        draw_overlays(pane, row, top + i);
    }
    if (stack_lines)
        draw_stack(pane, surface_part(surface, 0, height, surface.width, stack_lines));
}

/* Draws the lines that are in sight, their labels and the cursor. */
#include "ui/panes/timeline/paint/painter.h"

#include "analysis/task_names.h"
#include "analysis/timeline/tree_rows.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/widgets/task_label.h"

/* ---- Labels ---- */

static bool hides_lines(const RowSet *rows, uint32_t id)
{
    const TrackRow *row = rows_at(rows, id);
    if (row_is_of_tree(row))
        return rows_is_folded(rows, id) && tree_rows_below(rows_tracks(rows), id);
    const TrackId track = track_list_first_track(rows_tracks(rows), row);
    const Series samples =
        track_list_samples(rows_tracks(rows), row->kind == ROW_THREAD ? row->id : NO_ID);
    return rows_is_folded(rows, id) &&
           (samples.first < samples.end || row->kind != ROW_THREAD || track != NO_ID);
}

/* The column of a row's name. Its fold marker stands two before. */
static int indent_of(const Painter *painter)
{
    const TrackRow *row = rows_at(painter->scene.rows, painter->spot.row);
    if (row_is_of_tree(row))
        return 3 + tree_rows_indent(rows_tracks(painter->scene.rows), row);
    const TrackId track = track_list_first_track(rows_tracks(painter->scene.rows), row);
    const bool under_thread = row->thread != NO_ID && row->kind != ROW_THREAD &&
                              painter->trace->tracks.at[row->id].kind != TRACK_PAINT;
    const bool under_device =
        track != NO_ID && painter->trace->tracks.at[track].kind == TRACK_STREAM;
    return row->kind == ROW_HEADING ? 2 : 3 + (under_thread || under_device);
}

static bool repeats_heading(const Painter *painter, Text name)
{
    const TrackRow *row = rows_at(painter->scene.rows, painter->spot.row);
    return row->kind == ROW_THREAD && row->section == SECTION_PROCESS &&
           !rows_is_pinned(painter->scene.rows, painter->spot.row) &&
           task_is_main_thread(painter->trace, row->id) &&
           text_equal(name,
                      task_process_label(painter->trace, task_process(painter->trace, row->id)));
}

static void draw_label(const Painter *painter, Surface line)
{
    const Scene scene = painter->scene;
    const uint32_t id = painter->spot.row;
    const TrackList *list = rows_tracks(scene.rows);
    const TrackRow *row = rows_at(scene.rows, id);
    const bool folded = hides_lines(scene.rows, id), heading = row->kind == ROW_HEADING;
    const Style faint = surface_style(line, ROLE_FAINT);
    const Surface label =
        heading && !folded ? line : surface_part(line, 0, 0, scene.time->margin - 1, 1);
    const int indent = indent_of(painter);
    if (rows_is_pinned(scene.rows, id))
        surface_put(label, 0, 0, surface_style(line, ROLE_MARK), U'•');
    else if (paints_critical_step(painter))
        surface_put(label, 0, 0, surface_style(line, ROLE_WARM), '*');
    if (folded || heading)
        surface_put(label, indent - 2, 0, faint, folded ? U'▸' : U'▾');

    Buffer name = { 0 };
    track_list_name(list, row, true, &name);
    if (utf8_width(buffer_text(&name)) + (size_t)indent > (size_t)label.width) {
        buffer_cut(&name, 0);
        track_list_name(list, row, false, &name);
    }
    if (utf8_width(buffer_text(&name)) + (size_t)indent > (size_t)label.width &&
        repeats_heading(painter, buffer_text(&name))) {
        buffer_cut(&name, 0);
        buffer_add(&name, TEXT("main thread"));
    }
    int end =
        task_label_draw(label, indent, 0, label.width - indent,
                        heading ? surface_style(line, ROLE_STRONG) : PLAIN, buffer_text(&name));
    buffer_free(&name);
    const size_t skipped = heading && !folded ? rows_idle_under(scene.rows, id) : 0;
    if (heading && !folded && rows_is_left_out(scene.rows, id))
        end = surface_print(label, end, 0, faint, "  outside the selection");
    else if (skipped && row->section == SECTION_TREE)
        end = surface_print(label, end, 0, faint, "  %zu more: shorter, or outside the window",
                            skipped);
    else if (skipped)
        end = surface_print(label, end, 0, faint, "  %zu idle row%s hidden", skipped,
                            skipped == 1 ? "" : "s");
    if (heading && !folded)
        surface_fill(label, end + 1, 0, label.width, painter_process_style(painter), U'─');
}

/* Below its name, a bracket holds the lines of a row together. */
static void draw_bracket(const Painter *painter, Surface margin, int y)
{
    const Sight sight = painter->sight;
    const Line line = painter->spot.line;
    const bool ends = y + 1 < sight.count && sight.at[y + 1].row != painter->spot.row;
    const int x = surface_put(margin, indent_of(painter), 0, painter_process_style(painter),
                              ends ? U'└' : U'│');
    if (line.kind == LINE_FRAMES && line.depth && sight.at[y - 1].line.kind == LINE_SAMPLES)
        surface_print(margin, x, 0, surface_style(margin, ROLE_FAINT), "↑ %u caller%s", line.depth,
                      line.depth == 1 ? "" : "s");
    else if (ends && !line.height)
        surface_fill(margin, x, 0, margin.width, surface_style(margin, ROLE_BORDER), U'┈');
}

/* ---- Lines ---- */

static void paint_graph(Painter *painter, Surface surface, int y)
{
    const Line line = painter->spot.line;
    const int margin = painter->scene.time->margin;
    const Surface graph =
        surface_part(surface, margin, y, painter->axis.cells, (int)(line.height - line.depth));
    buffer_cut(&painter->label, 0);
    (line.kind == LINE_COUNTER  ? paint_counter
     : line.kind == LINE_DEVICE ? paint_device
                                : paint_usage)(painter, graph);
    if (graph.height > 1)
        surface_fit_right(surface, 0, y + 1, margin - 1, surface_style(surface, ROLE_FAINT),
                          buffer_text(&painter->label));
}

static void paint_line(Painter *painter, Surface surface, int y, bool starts_row)
{
    const Scene scene = painter->scene;
    const Line line = painter->spot.line;
    painter->row = surface_part(surface, scene.time->margin, y, painter->axis.cells, 1);
    painter->series = line_series(rows_tracks(scene.rows), line);
    if (line.height && !starts_row)
        return;
    if (line.kind != LINE_FRAMES && line.kind != LINE_LEAVES)
        series_cells(&painter->series, painter->axis, painter->cells);
    switch (line.kind) {
    case LINE_HEADING:
        if (rows_is_folded(scene.rows, painter->spot.row))
            paint_heading(painter);
        break;
    case LINE_USAGE:
    case LINE_DEVICE:
    case LINE_COUNTER: paint_graph(painter, surface, y); break;
    case LINE_PATH: paint_path(painter); break;
    case LINE_LIFE: paint_life(painter); break;
    case LINE_CPU: paint_cpu(painter); break;
    case LINE_STATES: paint_states(painter); break;
    case LINE_SLICES: paint_slices(painter); break;
    case LINE_SAMPLES: paint_sample_states(painter); break;
    case LINE_FRAMES:
    case LINE_LEAVES: paint_frames(painter); break;
    case LINE_LEGEND: paint_legend(painter); break;
    }
}

/* Marks the cells of the current event, which keep their colour, and the cursor's own. */
static void draw_cursor(const Painter *painter, Surface surface, int y)
{
    const Scene scene = painter->scene;
    const Place place = track_cursor_place(scene.cursor);
    const Style style = pane_cursor_style(scene.pane);
    const int cell = time_ruler_cell(scene.time), margin = scene.time->margin;
    const Interval time = place_time(painter->trace, place);
    int from = cell, to = cell + 1;
    if (place.kind != PLACE_NONE && place.kind < PLACE_COUNTER) {
        const uint32_t position = series_find(&painter->series, place.id);
        const bool by_time = place.kind == PLACE_SAMPLE || place.kind == PLACE_STATE;
        for (int other = 0; other < painter->axis.cells; other++) {
            const int64_t middle = time_axis_middle(painter->axis, other);
            if (by_time ? middle >= time.start && middle < time.end
                        : position != NO_ID && painter->cells[other].peak == position) {
                from = MIN(from, other);
                to = MAX(to, other + 1);
            }
        }
    }
    const Style reverse = style_with(PLAIN, STYLE_REVERSE);
    if (surface.theme->colours) {
        surface_tint(surface, margin + from, y, to - from,
                     style_with(PLAIN, STYLE_BOLD | STYLE_UNDERLINE));
        surface_tint(surface, margin + cell, y, 1,
                     to - from == 1 && place_is_event(place) ? reverse : style);
    } else {
        surface_tint(surface, margin + from, y, to - from, style_with(style, STYLE_BOLD));
        surface_tint(surface, margin + cell, y, 1, reverse);
    }
}

static void draw_line(Painter *painter, Surface surface, int y)
{
    const Scene scene = painter->scene;
    const Sight sight = painter->sight;
    const ScreenLine spot = painter->spot = sight.at[y];
    const bool starts_row = y == 0 || sight.at[y - 1].row != spot.row;
    paint_line(painter, surface, y, starts_row);
    if (starts_row)
        draw_label(painter, surface_part(surface, 0, y, surface.width, 1));
    else
        draw_bracket(painter, surface_part(surface, 0, y, scene.time->margin - 1, 1), y);
    if (painter->browser->search.count)
        browser_tint_matches(painter->browser, surface, y);
    if (starts_row && spot.row == rows_current(scene.rows))
        surface_tint(surface, 0, y, scene.time->margin - 1, pane_cursor_style(scene.pane));
    if (y == sight.cursor)
        draw_cursor(painter, surface, y);
    else
        time_ruler_draw_guide(scene.time, surface, y);
}

void paint_sight(Scene scene, Sight sight, Surface surface)
{
    Painter painter = {
        .scene = scene,
        .sight = sight,
        .browser = scene.pane->browser,
        .trace = scene.pane->browser->profile->trace,
        .axis = time_ruler_axis(scene.time),
        .cells = ALLOC(Stretch, (size_t)scene.time->cells),
        .stacks = ALLOC(StackColumn, (size_t)scene.time->cells),
        .stacks_of = NO_ID,
    };
    for (int y = sight.count - 1; y >= 0; y--)
        draw_line(&painter, surface, y);
    for (int y = 0; y < sight.count; y++)
        time_ruler_shade(scene.time, surface, y, rows_at(scene.rows, sight.at[y].row)->thread,
                         rows_in_range(scene.rows, sight.at[y].row));
    free(painter.cells);
    free(painter.stacks);
    buffer_free(&painter.label);
}

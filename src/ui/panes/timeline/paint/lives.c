/* The lines of a process tree: a bar for each process's life, and the critical path. */
#include "ui/panes/timeline/paint/painter.h"

#include "analysis/task_names.h"
#include "analysis/timeline/tree_rows.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "ui/widgets/slice_look.h"

typedef struct {
    int from, to; /* cells */
    ProcessId process;
} Bar;

static const Steps *steps_of(const Painter *painter)
{
    return &rows_tracks(painter->scene.rows)->steps;
}

/* The runs of a program share a colour. */
static Style style_of(const Painter *painter, Bar bar, bool is_solid)
{
    const Theme *theme = painter->row.theme;
    if (!painter_selects(painter, NO_ID, bar.from) &&
        !painter_selects(painter, NO_ID, bar.to - 1) &&
        !painter_selects(painter, NO_ID, (bar.from + bar.to) / 2))
        return surface_style(painter->row, ROLE_FAINT);
    if (!theme->colours)
        return PLAIN;
    const Colour colour =
        theme_colour_of_name(theme, task_process_name(painter->trace, bar.process));
    return is_solid ? theme_block(theme, colour) : style_ink(colour);
}

/* Returns whether the whole label is in it. */
static bool draw_solid(const Painter *painter, Bar bar)
{
    const Style style = style_of(painter, bar, true);
    const Text label = buffer_text(&painter->label);
    const int inside = bar.to - bar.from - 1;
    if (!inside) {
        surface_put(painter->row, bar.from, 0, style_of(painter, bar, false), U'▉');
        return false;
    }
    surface_fill(painter->row, bar.from, 0, inside + 1, style,
                 style.paper == DEFAULT_COLOUR ? '_' : ' ');
    surface_put(painter->row, bar.from, 0, style, U'▏');
    const bool fits = utf8_width(label) <= (size_t)inside;
    if (fits)
        surface_text(painter->row, bar.from + 1, 0, style, label);
    return fits;
}

/* False if neither side has room. */
static bool draw_caption(const Painter *painter, Bar bar)
{
    const Text label = buffer_text(&painter->label);
    const int width = (int)utf8_width(label);
    const int x = bar.to + 1 + width <= painter->axis.cells ? bar.to + 1 : bar.from - 1 - width;
    if (x >= 0)
        surface_text(painter->row, x, 0, surface_style(painter->row, ROLE_FAINT), label);
    return x >= 0;
}

static void draw_part_of_label(const Painter *painter, Bar bar, Text label)
{
    if (label_fits(label, bar.to - bar.from - 1))
        surface_fit(painter->row, bar.from + 1, 0, bar.to - bar.from - 1,
                    style_of(painter, bar, true), label);
}

/* A process that mostly waits for its children is a mere line above them. */
void paint_life(Painter *painter)
{
    const ProcessNode *node = &steps_of(painter)->tree.nodes.at[painter->spot.line.id];
    const StepTimes *times = &steps_of(painter)->times.at[painter->spot.line.id];
    const TimeAxis axis = painter->axis;
    if (node->end < axis.start || node->start >= axis.end)
        return;
    Bar bar = { MAX(time_axis_cell(axis, node->start), 0), .process = node->process };
    bar.to = MAX(MIN(time_axis_cell(axis, node->end - 1) + 1, axis.cells), bar.from + 1);
    const Figure length = units_duration(node->end - node->start);
    buffer_cut(&painter->label, 0);
    if (times->alone < interval_length(times->life) / 2) {
        surface_fill(painter->row, bar.from, 0, bar.to - bar.from, style_of(painter, bar, false),
                     U'─');
        buffer_add(&painter->label, text_of(length.text));
        draw_caption(painter, bar);
    } else {
        task_name_process(&painter->label, painter->trace, node->process, false);
        buffer_printf(&painter->label, "  %s", length.text);
        if (!draw_solid(painter, bar) && !draw_caption(painter, bar))
            draw_part_of_label(painter, bar, buffer_text(&painter->label));
    }
    if (!node->has_ended)
        surface_put(painter->row, bar.to - 1, 0, style_of(painter, bar, false), U'»');
}

static const PathPiece *piece_at(const Painter *painter, int cell)
{
    const Interval time = { time_axis_edge(painter->axis, cell),
                            time_axis_edge(painter->axis, cell + 1) };
    return tree_rows_piece(rows_tracks(painter->scene.rows), time);
}

/* Where a label is too long for its bar, what follows the program says more than the program. */
static Text telling_part(Text label)
{
    const size_t blank = text_find_char(label, ' ');
    const Text rest = blank == TEXT_NOT_FOUND ? label : text_from(label, blank + 1);
    return text_starts(rest, "-") || is_digit(rest.size ? rest.at[0] : '0') ? label : rest;
}

void paint_path(Painter *painter)
{
    const int64_t cell = (painter->axis.end - painter->axis.start) / painter->axis.cells;
    for (Bar bar = { 0 }; bar.from < painter->axis.cells; bar.from = bar.to) {
        const PathPiece *piece = piece_at(painter, bar.from);
        bar.to = bar.from + 1;
        if (!piece)
            continue;
        while (bar.to < painter->axis.cells && piece_at(painter, bar.to) == piece)
            bar.to++;
        bar.process = steps_of(painter)->tree.nodes.at[piece->node].process;
        buffer_cut(&painter->label, 0);
        task_name_process(&painter->label, painter->trace, bar.process, false);
        if (interval_length(piece->time) < cell / 2)
            surface_put(painter->row, bar.from, 0, style_of(painter, bar, false), U'▒');
        else if (!draw_solid(painter, bar))
            draw_part_of_label(painter, bar, telling_part(buffer_text(&painter->label)));
    }
}

bool paints_critical_step(const Painter *painter)
{
    const TrackRow *row = rows_at(painter->scene.rows, painter->spot.row);
    if (row->kind != ROW_LIFE)
        return false;
    const StepTimes *times = &steps_of(painter)->times.at[row->id];
    return times->critical > interval_length(times->life) / 4;
}

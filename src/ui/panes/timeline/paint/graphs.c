/* The lines of the timeline that have no boxes: states, counters, utilisation and folded headings.
 */
#include "ui/panes/timeline/paint/painter.h"

#include <math.h>

#include "analysis/task_names.h"
#include "analysis/timeline/activity.h"
#include "analysis/timeline/counters.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/counter_units.h"
#include "model/index_keys.h"
#include "model/units.h"
#include "ui/widgets/state_look.h"

enum { RANGE_COLOUR = 110 };

/* A thread that is awake for less of a cell than this gets a short mark there. */
static const float BRIEFLY = 0.25f;

void paint_states(Painter *painter)
{
    const Style faint = surface_style(painter->row, ROLE_FAINT);
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        const Stretch stretch = painter->cells[cell];
        if (stretch.peak == NO_ID)
            continue;
        const uint32_t row = series_row(&painter->series, stretch.peak);
        const StateClass which = task_state_class(painter->trace->states.state.at[row]);
        const StateLook look = state_look(painter->row.theme, which);
        const bool selected = painter_selects(painter, painter->spot.line.id, cell);
        surface_put(painter->row, cell, 0, selected ? look.style : faint,
                    stretch.busy < BRIEFLY ? look.brief_glyph : look.glyph);
    }
}

/* Once a sample is wider than a cell, a tick shows where it was taken. */
void paint_sample_states(Painter *painter)
{
    const Series *series = &painter->series;
    const TimeAxis axis = painter->axis;
    const bool single = series->interval >= 2 * ((axis.end - axis.start) / axis.cells);
    for (int cell = 0; cell < axis.cells; cell++) {
        const uint32_t row =
            activity_typical_sample(series, painter->cells[cell], time_axis_middle(axis, cell));
        if (row == NO_ID)
            continue;
        const StateLook look =
            state_look_of_sample(painter->row.theme, painter->trace->samples.state.at[row]);
        const CallTree *tree = painter->browser->tree;
        const bool selected =
            painter_selects(painter, painter->spot.line.id, cell) &&
            scope_has_sample(&tree->scope, row) &&
            call_tree_stack_node(tree, painter->trace->samples.stack.at[row]) != NO_ID;
        const bool starts =
            series_start(series, painter->cells[cell].end - 1) >= time_axis_edge(axis, cell);
        surface_put(painter->row, cell, 0,
                    selected ? look.style : surface_style(painter->row, ROLE_FAINT),
                    single && starts ? U'●' : look.glyph);
    }
}

/* One part of a column, which lies on the parts before it. */
typedef struct {
    double top; /* from 0 to 1 */
    Style style;
} Layer;

/* A cell has two colours: its glyph's, for the layer at its foot, and behind that the next one. */
static void draw_column(Surface graph, int x, const Layer *layers, size_t count)
{
    const int full = 8 * graph.height;
    const int total = MAX((int)lround(layers[count - 1].top * (full - 1)), 1);
    for (int foot = 0; foot < total; foot += 8) {
        const bool filled = total >= foot + 8;
        const double probe = filled ? foot + 0.5 : (foot + total) / 2.0;
        size_t low = 0, high = count - 1;
        while (low < high && layers[low].top * (full - 1) < probe)
            low++;
        while (high > low && layers[high - 1].top * (full - 1) >= foot + 7.5)
            high--;
        Style style = layers[low].style;
        int eighths = total - foot;
        if (filled && high > low && graph.theme->colours > 8) {
            eighths = MAX((int)lround(layers[low].top * (full - 1)) - foot, 1);
            style.paper = layers[high].style.ink;
        }
        surface_put(graph, x, graph.height - 1 - foot / 8, style, glyph_rising(eighths));
    }
}

Style painter_process_style(const Painter *painter)
{
    const RowSet *rows = painter->scene.rows;
    const TrackRow *row = rows_at(rows, painter->spot.row);
    const Theme *theme = painter->row.theme;
    if (row->heading != NO_ID)
        row = rows_at(rows, row->heading);
    if (row->kind != ROW_HEADING || row->id == NO_ID || !theme->colours)
        return surface_style(painter->row, ROLE_GRAPH);
    return style_ink(theme_colour_of_number(theme, task_process_key(painter->trace, row->id)));
}

void paint_heading(Painter *painter)
{
    const RowSet *rows = painter->scene.rows;
    const TrackRow *row = rows_at(rows, painter->spot.row);
    float *busy = ALLOC(float, (size_t)painter->axis.cells);
    track_list_summarise(rows_tracks(rows), painter->spot.row, painter->axis, busy);

    float scale = row->section == SECTION_CPUS ? (float)row->members : 1;
    for (int cell = 0; cell < painter->axis.cells; cell++)
        scale = MAX(scale, busy[cell]);
    const Style style = painter_process_style(painter);
    bool is_blank = true;
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        if (busy[cell] > 0)
            draw_column(painter->row, cell, &(Layer){ busy[cell] / scale, style }, 1);
        is_blank &= busy[cell] <= 0;
    }
    if (is_blank)
        surface_print(painter->row, 0, 0, surface_style(painter->row, ROLE_FAINT), "%u track%s",
                      row->members, row->members == 1 ? "" : "s");
    free(busy);
}

static double value_at(const Painter *painter, uint32_t position)
{
    return counter_value(painter->trace, series_row(&painter->series, position));
}

/* The label goes on the line, since such a row has no second one. */
static void paint_flat_counter(Painter *painter, Surface graph)
{
    int x = 0;
    while (x < painter->axis.cells && painter->cells[x].peak == NO_ID)
        x++;
    surface_fill(graph, x, 0, graph.width - x, surface_style(graph, ROLE_GRAPH), U'─');
    surface_print(graph, MIN(x + 1, graph.width - (int)painter->label.count - 2), 0,
                  surface_style(graph, ROLE_FAINT), " %s ", buffer_string(&painter->label));
    buffer_cut(&painter->label, 0);
}

static double power_in(const Painter *painter, int cell)
{
    return energy_milliwatts(counter_energy(&painter->series, time_axis_edge(painter->axis, cell),
                                            time_axis_edge(painter->axis, cell + 1)));
}

/* The label has the energy that was used in the window, and the highest power. */
static void paint_power(Painter *painter, Surface graph)
{
    const TimeAxis axis = painter->axis;
    double most = 0;
    for (int cell = 0; cell < axis.cells; cell++)
        most = MAX(most, power_in(painter, cell));
    counter_print(&painter->label,
                  counter_energy(&painter->series, axis.start, axis.end).microjoules,
                  TEXT(ENERGY_USED_UNIT));
    buffer_add(&painter->label, TEXT(" max "));
    counter_print(&painter->label, most, TEXT("mW"));
    if (series_is_flat(&painter->series, axis)) {
        paint_flat_counter(painter, graph);
        return;
    }
    for (int cell = 0; cell < axis.cells; cell++) {
        const double power = power_in(painter, cell);
        if (power > 0)
            draw_column(graph, cell, &(Layer){ power / most, surface_style(graph, ROLE_GRAPH) }, 1);
    }
}

/* A counter ends with its process, unless it has later values. */
static int64_t counter_end(const Painter *painter)
{
    const ProcessId process = trace_track_process(painter->trace, painter->spot.line.id);
    const int64_t end = process == NO_ID ? NO_NUMBER : painter->trace->processes.at[process].end;
    return end == NO_NUMBER ? INT64_MAX
                            : MAX(end, series_start(&painter->series, painter->series.end - 1));
}

/* A column reaches the highest value in its cell, and is paler above the lowest. */
void paint_counter(Painter *painter, Surface graph)
{
    const Series *series = &painter->series;
    const Stretch all = series_stretch(series, painter->axis.start, painter->axis.end);
    if (all.peak == NO_ID)
        return;
    const TrackId track = painter->spot.line.id;
    if (counter_is_energy(painter->trace, track)) {
        paint_power(painter, graph);
        return;
    }
    const Text unit = trace_text(painter->trace, painter->trace->tracks.at[track].unit);
    const double most = value_at(painter, all.peak);
    if (series_is_flat(series, painter->axis)) {
        counter_print(&painter->label, most, unit);
        paint_flat_counter(painter, graph);
        return;
    }
    const double floor = MIN(value_at(painter, series_trough(series, all)), 0);
    const double range = most / 2 > floor / 2 ? most / 2 - floor / 2 : 1;
    const Style solid = surface_style(graph, ROLE_GRAPH);
    const Style pale = graph.theme->colours > 8 ? style_ink(RANGE_COLOUR) : solid;
    const int64_t end = counter_end(painter);
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        const Stretch stretch = painter->cells[cell];
        if (stretch.peak == NO_ID || time_axis_edge(painter->axis, cell) > end)
            continue;
        const Layer layers[] = {
            { (value_at(painter, series_trough(series, stretch)) / 2 - floor / 2) / range, solid },
            { (value_at(painter, stretch.peak) / 2 - floor / 2) / range, pale },
        };
        draw_column(graph, cell, layers, COUNT_OF(layers));
    }
    if (floor < 0) {
        counter_print_range(&painter->label, floor, most, unit);
    } else {
        buffer_add(&painter->label, TEXT("max "));
        counter_print(&painter->label, most, unit);
    }
}

/* A column is solid as far as the device computed, and pale for its other work. */
void paint_device(Painter *painter, Surface graph)
{
    const Trace *trace = painter->trace;
    const Device *device = devices_find(&trace->devices, painter->spot.line.id);
    const TimeAxis axis = painter->axis;
    const Style solid = surface_style(graph, ROLE_GRAPH);
    const Style pale = graph.theme->colours > 8 ? style_ink(RANGE_COLOUR) : solid;
    for (int cell = 0; cell < axis.cells; cell++) {
        const Layer layers[] = {
            { device_share(trace, device->spans[WORK_COMPUTE], axis, cell), solid },
            { device_share(trace, device->spans[COVER_ALL], axis, cell), pale }
        };
        if (layers[1].top > 0)
            draw_column(graph, cell, layers, COUNT_OF(layers));
    }
    const int64_t busy =
        devices_covered(&trace->devices, device->spans[COVER_ALL], axis.start, axis.end);
    buffer_printf(&painter->label, "%.0f%% busy", 100 * units_share(busy, axis.end - axis.start));
}

void paint_usage(Painter *painter, Surface graph)
{
    Usage *cells = ALLOC(Usage, (size_t)painter->axis.cells);
    usage_add(painter->trace, painter->spot.line.id, painter->axis, cells);
    float scale = 1;
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        float *threads = cells[cell].threads;
        for (SampleState state = 1; state < SAMPLE_STATE_COUNT; state++)
            threads[state] += threads[state - 1];
        scale = MAX(scale, threads[SAMPLE_STATE_COUNT - 1]);
    }
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        const bool selected = painter_selects(painter, NO_ID, cell);
        Layer layers[SAMPLE_STATE_COUNT];
        size_t count = 0;
        for (SampleState state = 0; state < SAMPLE_STATE_COUNT; state++) {
            const double top = cells[cell].threads[state] / scale;
            if (top > (count ? layers[count - 1].top : 0))
                layers[count++] =
                    (Layer){ top, selected ? state_look_of_sample(graph.theme, state).style
                                           : surface_style(graph, ROLE_FAINT) };
        }
        if (count)
            draw_column(graph, cell, layers, count);
    }
    buffer_printf(&painter->label, "max %.0f%%", (double)scale * 100);
    free(cells);
}

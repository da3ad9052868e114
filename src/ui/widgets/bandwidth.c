/* Reads stand above writes, on one scale: the slower of them has only the rows that it reaches. */
#include "ui/widgets/bandwidth.h"

#include <math.h>

#include "analysis/timeline/time_axis.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/units.h"

enum {
    MARGIN = 23,
    LEAST_CELLS = 16,
    ROOM_FOR_RULER = 4,
    TICK_CELLS = 10,
    EIGHTHS = 8,
    FEW_ROWS = 4,
    NEGLIGIBLE = 1000
};

typedef struct {
    const char *key, *label;
    Role role;
    double *rates; /* by cell, in bytes a second */
    double peak;
    int rows;
} Curve;

/* A cell has the highest of its steps, so that the peak is the same at any width. */
static void measure(Curve *curve, const Table *flow, TimeAxis axis)
{
    const size_t column = table_find_column(flow, curve->key), steps = flow->row_count;
    const double seconds = (double)(axis.end - axis.start) / (double)steps / 1e9;
    const size_t cells = (size_t)axis.cells;
    curve->rates = ALLOC(double, cells);
    for (size_t cell = 0; cell < cells; cell++) {
        const size_t first = cell * steps / cells, end = MAX((cell + 1) * steps / cells, first + 1);
        for (size_t step = first; step < end; step++)
            curve->rates[cell] =
                MAX(curve->rates[cell], (double)table_cell(flow, step, column).integer / seconds);
        curve->peak = MAX(curve->peak, curve->rates[cell]);
    }
}

/* Gives the curves their heights, and returns the rate for which one row stands. Where rows are
 * few, a curve that is next to nothing has none. */
static double share_rows(Curve *high, Curve *low, int room)
{
    const double ratio = low->peak / high->peak;
    const bool shows_low = room > FEW_ROWS || ratio * NEGLIGIBLE > 1;
    for (high->rows = room;; high->rows--) {
        low->rows = shows_low ? (int)ceil(ratio * high->rows) : 0;
        if (high->rows + low->rows <= room || high->rows == 1)
            return high->peak / high->rows;
    }
}

static void draw_curve(Surface surface, const Curve *curve, double row_rate)
{
    const Style style = surface_style(surface, curve->role);
    const int x = surface_print(surface, 1, 0, style, "%-5s", curve->label);
    surface_text(surface, x + 1, 0, surface_style(surface, ROLE_FAINT), TEXT("peak"));
    surface_print(surface, x + 6, 0, PLAIN, "%s/s", units_bytes(round_to_int(curve->peak)).text);
    for (int cell = 0; cell < surface.width - MARGIN; cell++) {
        const int eighths = (int)lround(curve->rates[cell] / row_rate * EIGHTHS);
        for (int row = 0; row < curve->rows; row++)
            surface_put(surface, MARGIN + cell, curve->rows - 1 - row, style,
                        glyph_rising(eighths - row * EIGHTHS));
        if (!eighths && curve->rates[cell] > 0)
            surface_put(surface, MARGIN + cell, curve->rows - 1, style, '.');
    }
}

static void draw_ruler(Surface ruler, TimeAxis axis)
{
    surface_fill(ruler, 0, 0, ruler.width, surface_style(ruler, ROLE_BORDER), U'─');
    Buffer label = { 0 };
    time_axis_label(&label, axis.end, time_axis_step(axis, TICK_CELLS));
    const int64_t step = time_axis_step(axis, MAX((int)label.count + 2, TICK_CELLS));
    for (int64_t tick = axis.start / step; tick <= axis.end / step; tick++) {
        const int cell = time_axis_cell(axis, tick * step);
        buffer_cut(&label, 0);
        time_axis_label(&label, tick * step, step);
        if (cell >= 0 && cell + (int)label.count <= axis.cells)
            surface_text(ruler, cell, 0, surface_style(ruler, ROLE_FAINT), buffer_text(&label));
    }
    buffer_free(&label);
}

int bandwidth_draw(Surface surface, const Table *flow)
{
    if (surface.height < 2 || surface.width < MARGIN + LEAST_CELLS)
        return 0;
    const TimeAxis axis =
        time_axis_of(table_value(flow, 0, "start").integer,
                     table_value(flow, flow->row_count - 1, "end").integer, surface.width - MARGIN);
    Curve curves[] = { { "read", "read", .role = ROLE_GRAPH },
                       { "written", "write", .role = ROLE_WARM } };
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        measure(&curves[i], flow, axis);
    const bool has_ruler = surface.height >= ROOM_FOR_RULER;
    const size_t high = curves[1].peak > curves[0].peak;
    const double row_rate = curves[high].peak > 0 ? share_rows(&curves[high], &curves[!high],
                                                               surface.height - has_ruler)
                                                  : 0;
    int y = 0;
    for (Curve *curve = curves; curve < curves + COUNT_OF(curves); curve++) {
        if (curve->rows)
            draw_curve(surface_part(surface, 0, y, surface.width, curve->rows), curve, row_rate);
        y += curve->rows;
        free(curve->rates);
    }
    if (!has_ruler)
        return y;
    surface_print(surface, 1, y, surface_style(surface, ROLE_FAINT), "in steps of %s",
                  units_duration((axis.end - axis.start) / (int64_t)flow->row_count).text);
    draw_ruler(surface_part(surface, MARGIN, y, axis.cells, 1), axis);
    return y + 1;
}

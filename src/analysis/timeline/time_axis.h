/* A span of time divided among the cells of a row, and the moves that change it. */
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

/* `end` is exclusive. No cell is shorter than a nanosecond. */
typedef struct {
    int64_t start, end;
    int cells;
} TimeAxis;

/* The span is lengthened if it has fewer nanoseconds than there are cells, of which there is at
 * least one. */
TimeAxis time_axis_of(int64_t start, int64_t end, int cells);

/* Where a cell begins; `cell` may equal the number of cells. */
static inline int64_t time_axis_edge(TimeAxis axis, int cell)
{
    const int64_t span = axis.end - axis.start;
    return axis.start + span / axis.cells * cell + span % axis.cells * cell / axis.cells;
}

static inline int64_t time_axis_middle(TimeAxis axis, int cell)
{
    const int64_t edge = time_axis_edge(axis, cell);
    return edge + (time_axis_edge(axis, cell + 1) - edge) / 2;
}

/* The cell that holds a time: -1 before the axis, and the number of cells after it. */
int time_axis_cell(TimeAxis axis, int64_t ts);

/* These keep the result within `bounds`. Zooming multiplies the span and leaves `pivot` in place.
 */
TimeAxis time_axis_zoom(TimeAxis axis, TimeAxis bounds, double factor, int64_t pivot);
TimeAxis time_axis_move(TimeAxis axis, TimeAxis bounds, int64_t start);

/* The smallest of 1, 2 or 5 times a power of ten nanoseconds that is at least `cells` wide. */
int64_t time_axis_step(TimeAxis axis, int cells);

/* Appends nanoseconds in the largest unit that they fill, exact to a multiple of `step`: "12.35s".
 */
void time_axis_label(Buffer *label, int64_t ns, int64_t step);

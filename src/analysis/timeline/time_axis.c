/* Arithmetic on time axes, exact at every zoom. */
#include "analysis/timeline/time_axis.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/numbers.h"

TimeAxis time_axis_of(int64_t start, int64_t end, int cells)
{
    cells = MAX(cells, 1);
    return (TimeAxis){ start, MAX(end, start + cells), cells };
}

int time_axis_cell(TimeAxis axis, int64_t ts)
{
    if (ts < axis.start)
        return -1;
    if (ts >= axis.end)
        return axis.cells;
    int cell = (int)((double)(ts - axis.start) / (double)(axis.end - axis.start) * axis.cells);
    while (cell > 0 && time_axis_edge(axis, cell) > ts)
        cell--;
    while (time_axis_edge(axis, cell + 1) <= ts)
        cell++;
    return cell;
}

TimeAxis time_axis_move(TimeAxis axis, TimeAxis bounds, int64_t start)
{
    const int64_t span = MIN(axis.end - axis.start, bounds.end - bounds.start);
    start = MAX(MIN(start, bounds.end - span), bounds.start);
    return time_axis_of(start, start + span, axis.cells);
}

TimeAxis time_axis_zoom(TimeAxis axis, TimeAxis bounds, double factor, int64_t pivot)
{
    const double old_span = (double)(axis.end - axis.start);
    const int64_t span = MAX(round_to_int(old_span * factor), axis.cells);
    if (span >= bounds.end - bounds.start)
        return time_axis_of(bounds.start, bounds.end, axis.cells);
    pivot = MAX(MIN(pivot, axis.end - 1), axis.start);
    const int64_t before = round_to_int((double)(pivot - axis.start) / old_span * (double)span);
    const TimeAxis resized = { 0, span, axis.cells };
    return time_axis_move(resized, bounds,
                          pivot - MIN(before, MIN(span - 1, pivot - bounds.start)));
}

int64_t time_axis_step(TimeAxis axis, int cells)
{
    const double least = (double)(axis.end - axis.start) / axis.cells * cells;
    int64_t power = 1;
    while ((double)power * 5 < least && power <= INT64_MAX / 50)
        power *= 10;
    return (double)power >= least ? power : (double)power * 2 >= least ? power * 2 : power * 5;
}

void time_axis_label(Buffer *label, int64_t ns, int64_t step)
{
    static const struct {
        uint64_t size;
        const char *name;
    } UNITS[] = { { 1000000000, "s" }, { 1000000, "ms" }, { 1000, "us" }, { 1, "ns" } };

    const uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    size_t unit = 0;
    while (size && size < UNITS[unit].size)
        unit++;
    buffer_printf(label, "%s%" PRIu64, ns < 0 ? "-" : "", size / UNITS[unit].size);
    for (uint64_t place = UNITS[unit].size; size && place > 1 && place > (uint64_t)step;) {
        if (place == UNITS[unit].size)
            buffer_add_char(label, '.');
        place /= 10;
        buffer_add_char(label, (char)('0' + size / place % 10));
    }
    buffer_add(label, text_of(UNITS[unit].name));
}

#include "analysis/timeline/counters.h"

#include <math.h>

#include "analysis/calls/sums.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/counter_units.h"
#include "model/heap_builder.h"
#include "model/index_keys.h"
#include "model/units.h"

#define MICRO_UNITS ENERGY_USED_UNIT " uA uAh uV"

enum { LONGEST_UNIT = 4 };

static Text unit_of(const Trace *trace, TrackId track)
{
    return trace_text(trace, trace->tracks.at[track].unit);
}

static TrackId heap_track(const Trace *trace, ThreadId thread)
{
    if (thread == NO_ID || !heap_is_summed(trace))
        return NO_ID;
    for (TrackId track = 0; track < trace->tracks.count; track++)
        if (trace->tracks.at[track].process == trace->threads.at[thread].process &&
            text_is(trace_text(trace, trace->tracks.at[track].name), HEAP_COUNTER))
            return track;
    return NO_ID;
}

static double highest_in(const Series *series, int64_t start, int64_t end)
{
    const uint32_t peak = series_stretch(series, start, end).peak;
    return peak == NO_ID ? 0 : counter_value(series->trace, series_row(series, peak));
}

bool counter_heap_levels(const Trace *trace, ThreadId thread, TimeAxis axis, float *levels)
{
    const TrackId track = heap_track(trace, thread);
    if (track == NO_ID)
        return false;
    const Series sizes = series_of_counter(trace, track);
    const double most = MAX(highest_in(&sizes, trace->facts.start, trace->facts.end + 1), 1);
    for (int cell = 0; cell < axis.cells; cell++) {
        const double size =
            highest_in(&sizes, time_axis_edge(axis, cell), time_axis_edge(axis, cell + 1));
        levels[cell] = (float)MIN(MAX(size / most, 0), 1);
    }
    return true;
}

bool counter_is_energy(const Trace *trace, TrackId track)
{
    return text_is(unit_of(trace, track), ENERGY_USED_UNIT);
}

const char *counter_topic(const Trace *trace, TrackId track)
{
    const Text unit = unit_of(trace, track);
    return text_is(unit, "bytes")                   ? "memory"
           : text_is_among(unit, MICRO_UNITS " mW") ? "power"
                                                    : "";
}

/* `ts` lies between the first reading and the last. */
static double total_at(const Series *series, int64_t ts)
{
    const uint32_t before = series_seek(series, ts + 1) - 1;
    const int64_t since = series_start(series, before);
    const double value = counter_value(series->trace, series_row(series, before));
    if (since == ts)
        return value;
    const double rise = counter_value(series->trace, series_row(series, before + 1)) - value;
    return value + rise * units_share(ts - since, series_start(series, before + 1) - since);
}

Energy counter_energy(const Series *series, int64_t start, int64_t end)
{
    if (series->first == series->end)
        return (Energy){ 0 };
    start = MAX(start, series_start(series, series->first));
    end = MIN(end, series_start(series, series->end - 1));
    if (start >= end)
        return (Energy){ 0 };
    /* A total falls only when it is reset. */
    return (Energy){ fmax(total_at(series, end) - total_at(series, start), 0), end - start };
}

static Figure figure_of(double value, Text unit)
{
    if (text_is(unit, "bytes"))
        return units_bytes(round_to_int(value));
    if (text_is_among(unit, MICRO_UNITS " kHz"))
        value /= 1000;
    if (fabs(value) >= 100 || value == round(value))
        return units_short_count(round_to_int(value));
    return units_real(value);
}

void counter_print(Buffer *text, double value, Text unit)
{
    buffer_add(text, text_of(figure_of(value, unit).text));
    if (text_is_among(unit, MICRO_UNITS))
        buffer_printf(text, " m%.*s", TEXT_ARG(text_from(unit, 1)));
    else if (text_is(unit, "kHz"))
        buffer_add(text, TEXT(" MHz"));
    else if (unit.size && unit.size <= LONGEST_UNIT)
        buffer_printf(text, " %.*s", TEXT_ARG(unit));
}

void counter_print_range(Buffer *text, double least, double most, Text unit)
{
    buffer_printf(text, "%s..", figure_of(least, unit).text);
    counter_print(text, most, unit);
}

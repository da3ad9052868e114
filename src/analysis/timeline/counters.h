/* What the values of a counter stand for. */
#pragma once

#include "analysis/timeline/series.h"
#include "base/buffer.h"

/* Whether it is a running total of energy, which is shown as power. */
bool counter_is_energy(const Trace *trace, TrackId track);

/* "memory", "power", or "" if its unit does not tell. */
const char *counter_topic(const Trace *trace, TrackId track);

/* For a heap profile that has only sums, whose samples say nothing about time: fills a level from 0
 * to 1 for each cell with the size of the thread's heap. False for any other trace. */
bool counter_heap_levels(const Trace *trace, ThreadId thread, TimeAxis axis, float *levels);

/* What a total of energy rose by in some time, if it rose evenly from each reading to the next. */
typedef struct {
    double microjoules;
    int64_t time; /* as much as lies between the first reading and the last */
} Energy;

Energy counter_energy(const Series *series, int64_t start, int64_t end);

static inline double energy_milliwatts(Energy energy)
{
    return energy.time ? energy.microjoules * 1e6 / (double)energy.time : 0;
}

/* Appends a value in few cells, as in "13.1 mA". */
void counter_print(Buffer *text, double value, Text unit);

/* The same for two, as in "-91.2..13.1 mA". */
void counter_print_range(Buffer *text, double least, double most, Text unit);

/* One line of a timeline: events in time order that do not overlap, such as the slices of one track
 * and depth. Each cell of an axis costs a logarithmic query, however many events it holds. */
#pragma once

#include "analysis/timeline/time_axis.h"

typedef enum {
    SERIES_NONE,
    SERIES_SLICES,
    SERIES_SAMPLES,
    SERIES_SCHED,
    SERIES_STATES,
    SERIES_COUNTER,
} SeriesKind;

/* Events are named by position, from `first` and below `end`. A zeroed Series is empty. */
typedef struct {
    const Trace *trace;
    SeriesKind kind;
    uint32_t first, end;
    const RowGroups *groups; /* NULL where a position is the row itself */
    const IntColumn *ts;
    int64_t interval; /* for how long a sample stands */
} Series;

/* The trace must be indexed. A depth that the track does not reach gives an empty series. */
Series series_of_lane(const Trace *trace, TrackId track, uint32_t depth);
Series series_of_cpu(const Trace *trace, uint32_t cpu);
Series series_of_states(const Trace *trace, ThreadId thread);
Series series_of_counter(const Trace *trace, TrackId track);
Series series_of_run(const Trace *trace, const SampleRun *run, int64_t interval);

/* The usual time between a metric's samples on a busy thread: as recorded, or else estimated. */
int64_t series_sample_interval(const Trace *trace, MetricId metric);

/* The event's row in its table. */
static inline uint32_t series_row(const Series *series, uint32_t position)
{
    return series->groups ? series->groups->rows.at[position] : position;
}

static inline int64_t series_start(const Series *series, uint32_t position)
{
    return series->ts->at[series_row(series, position)];
}

/* Where the event ends in views. A sample reaches the next one unless some were missed between
 * them; a counter's value holds until it changes. */
int64_t series_end(const Series *series, uint32_t position);

/* The first position that starts at or after `ts`, or `end`. */
uint32_t series_seek(const Series *series, int64_t ts);

/* These give NO_ID if there is none: the position of a row; the event in progress at `ts`; and that
 * or else the closest one. */
uint32_t series_find(const Series *series, uint32_t row);
uint32_t series_at(const Series *series, int64_t ts);
uint32_t series_nearest(const Series *series, int64_t ts);

/* What a stretch of time holds. An idle CPU and a sleeping thread do not count as busy, and are
 * the peak only if nothing else happened. */
typedef struct {
    uint32_t first, end; /* the events that touch it */
    uint32_t peak;       /* the longest there, deepest sample or highest value; NO_ID if empty */
    float busy;          /* the share that its events cover; estimated for many samples */
} Stretch;

Stretch series_stretch(const Series *series, int64_t start, int64_t end);

/* The same for each cell of the axis. */
void series_cells(const Series *series, TimeAxis axis, Stretch *cells);

/* The position of one of so many probes, which are no more than the events. Their steps are uneven,
 * so as not to fall in with a period of the events. */
uint32_t stretch_probe(Stretch stretch, uint64_t index, uint64_t probes);

/* How long the slices from position `from` and below `to` last together. */
int64_t series_sum(const Series *series, uint32_t from, uint32_t to);

/* Whether any event touches the axis. */
bool series_touches(const Series *series, TimeAxis axis);

/* Whether a counter has at most one value along the axis. */
bool series_is_flat(const Series *series, TimeAxis axis);

/* The position of a counter's lowest value in a stretch that is not empty. */
uint32_t series_trough(const Series *series, Stretch stretch);

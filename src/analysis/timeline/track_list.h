/* The rows of the timeline: every CPU, thread and track that has events, under headings. */
#pragma once

#include "analysis/steps/steps.h"
#include "analysis/timeline/series.h"

typedef enum {
    ROW_HEADING, /* `id` is the ProcessId, in SECTION_PROCESS */
    ROW_USAGE,   /* all sampled threads together */
    ROW_PATH,    /* the critical path of a process tree */
    ROW_LIFE,    /* `id` is a node of that tree */
    ROW_CPU,
    ROW_THREAD, /* its states, its own slices and its samples */
    ROW_SLICES, /* `id` is a track, which stands for its copies too */
    ROW_COUNTER,
    ROW_DEVICE, /* how busy it was; `id` is its track */
} RowKind;

/* In the order in which they are shown. */
typedef enum {
    SECTION_TOP, /* has no heading */
    SECTION_TREE,
    SECTION_CPUS,
    SECTION_CPU_TRACKS,
    SECTION_GLOBAL,
    SECTION_PROCESS,
    SECTION_KERNEL, /* the processes that kthreadd started */
} Section;

typedef struct {
    RowKind kind;
    Section section;
    uint32_t id;
    ThreadId thread;  /* to which it belongs, or NO_ID */
    uint32_t heading; /* the row above it that is one, or NO_ID */
    uint32_t members; /* the rows that follow a heading */
    uint64_t key;     /* the same whenever the input is read */
} TrackRow;

typedef struct {
    const Trace *trace;
    MetricId metric; /* whose samples threads show, or NO_ID */
    int64_t interval;
    Steps steps;
    COLUMN(TrackRow) rows;
    IdColumn next_copy; /* by track; NO_ID after the last */
} TrackList;

/* Threads show the samples of `metric` if it has any, else those of the first metric that does. */
TrackList track_list_new(const Trace *trace, MetricId metric);
void track_list_free(TrackList *list);
MetricId track_list_sample_metric(const Trace *trace, MetricId metric);

/* The first thread under a heading, which in a process is its main thread; or else the heading. */
uint32_t track_list_first_thread(const TrackList *list, uint32_t heading);

/* These search linearly, and give NO_ID if there is no such row. */
uint32_t track_list_find(const TrackList *list, RowKind kind, uint32_t id);
uint32_t track_list_find_track(const TrackList *list, TrackId track);
uint32_t track_list_find_process(const TrackList *list, ProcessId process);

Series track_list_samples(const TrackList *list, ThreadId thread);

/* The first track of a row's slices, or NO_ID. */
TrackId track_list_first_track(const TrackList *list, const TrackRow *row);

/* Appends the file's own bytes. */
void track_list_name(const TrackList *list, const TrackRow *row, bool numbered, Buffer *name);

/* Adds to each cell how many of a heading's rows were busy in it; with devices, how many computed.
 * Any event gives more than 0. */
void track_list_summarise(const TrackList *list, uint32_t heading, TimeAxis axis, float *cells);

/* The share of a cell that a device's spans cover. Any of them gives more than 0. */
float device_share(const Trace *trace, RowRange spans, TimeAxis axis, int cell);

/* Sets a byte for each row: whether nothing happens on it along the axis. CPUs always have
 * something to show, and so has a counter with a value other than 0. A process is idle if its
 * threads are and no counter of it changes. */
void track_list_find_idle(const TrackList *list, TimeAxis axis, uint8_t *idle);

/* How many threads were in each state, on average. */
typedef struct {
    float threads[SAMPLE_STATE_COUNT];
} Usage;

/* Adds the samples of a metric to each cell. */
void usage_add(const Trace *trace, MetricId metric, TimeAxis axis, Usage *cells);

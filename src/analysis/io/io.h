/* I/O by operation, file, host, process, transfer size and time. */
#pragma once

#include "analysis/io/io_calls.h"
#include "analysis/selection/slice_choice.h"

typedef enum {
    IO_BY_OPERATION,
    IO_BY_FILE,
    IO_BY_HOST,
    IO_BY_RANK, /* by process, whether or not it has a rank */
    IO_BY_SIZE,
    IO_BY_TIME,
    IO_GROUPINGS,
} IoGrouping;

enum { IO_SIZE_BINS = 12, IO_QUARTILES = 5, IO_FLOW_STEPS = 1024 };

typedef COLUMN(Interval) IntervalColumn;

/* A call that the selection cuts gives the selected part of its time and of its bytes. */
typedef struct {
    uint32_t id; /* the StringId of an operation or host; a ProcessId; the number of a bin */
    Text name;   /* of an operation, file or host; empty if it is unknown */
    int64_t calls, failures;
    int64_t read, written;                 /* bytes */
    bool has_results;                      /* without any, `failures` is unknown */
    int64_t unsized_reads, unsized_writes; /* calls that do not say what they moved */
    int64_t duration;                      /* the sum over all calls */
    int64_t busy;                          /* the time in which at least one call ran */
    int64_t unoverlapped;                  /* the part of `busy` without computation */
    int64_t covered;                       /* where the latest call counted in `busy` ended */
    IntervalColumn compute; /* the whole's; and a host's or process's own, which it then goes by */
} IoGroup;

typedef struct {
    IoClass kind;
    IoSizing sizing;
    int64_t transfers;
    int64_t mean_size;
    int64_t sizes[IO_QUARTILES]; /* from the least to the largest */
} IoOperation;

/* The bytes that moved in one step of time. */
typedef struct {
    int64_t read, written;
} IoFlow;

typedef struct {
    const Trace *trace;
    IoGroup whole;
    COLUMN(IoGroup) groups[IO_GROUPINGS]; /* in order of appearance, size or time */
    COLUMN(IoOperation) operations;       /* beside groups[IO_BY_OPERATION] */
    Interval time;                        /* that IO_BY_TIME divides */
    int64_t bin_width;
    IoFlow flow[IO_FLOW_STEPS]; /* in the steps of io_flow_step; without summed calls */
    int64_t compute_time;
    int64_t summed_calls; /* those that the tracer summed: they count as not overlapping */
    char *compute_rule;   /* the one that was used */
} IoStats;

/* Whether the trace has any event in a category of I/O. It is quick. */
bool io_present(const Trace *trace);

/* `compute_rule` is a list of globs, with commas, for the names or categories of the slices that
 * are computation; with NULL it is guessed. The trace's time is cut into at most `time_bins` round
 * steps. NULL on cancellation or a wrong selection. */
IoStats *io_stats_new(Profile *profile, const Selection *selection, const char *compute_rule,
                      size_t time_bins, const Progress *progress, Error *error);
void io_stats_free(IoStats *stats);

/* The least size of a bin: 0, then 4 KiB and each fourth power of two up to 4 GiB. */
static inline int64_t io_size_bin_start(size_t bin)
{
    return bin ? INT64_C(1024) << 2 * bin : 0;
}

Interval io_time_bin(const IoStats *stats, size_t bin);

static inline int64_t io_flow_width(const IoStats *stats)
{
    return (stats->time.end - stats->time.start - 1) / IO_FLOW_STEPS + 1;
}

static inline Interval io_flow_step(const IoStats *stats, int64_t step)
{
    const int64_t width = io_flow_width(stats), start = stats->time.start + step * width;
    return (Interval){ start, start + width };
}

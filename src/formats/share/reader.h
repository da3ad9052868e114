/* What the parts of the share reader have in common: the file, and what its ids became. */
#pragma once

#include "formats/common/db_file.h"
#include "formats/share/words.h"
#include "model/tables.h"

typedef struct {
    DbFile file;
    Builder *builder;
    Trace *trace;
    uint32_t version;
    HostId host;         /* for a process that names none */
    TrackId first_track; /* earlier ones are those of other inputs */
    Map hosts, processes, threads, tracks, arg_sets, slices;
    COLUMN(const StoredColumn *) rest; /* see share_scan_events */
    int first_of_rest;
    StringId default_metric;
    uint64_t orphans; /* events without a time, or without their thread or track */
} ShareReader;

/* In this order. */
void share_read_tasks(ShareReader *reader);
void share_read_args(ShareReader *reader);
void share_read_samples(ShareReader *reader);
void share_read_events(ShareReader *reader);

/* As db_file_scan. `visit` reads the columns that are listed in `own`, adds a row, and has
 * share_read_rest fill in all others that the table's descriptor names. Ids of tracks,
 * stacks and slices, durations and the scheduler's values can only be among `own`. */
void share_scan_events(ShareReader *reader, TraceTable table, const char *own,
                       void (*visit)(void *context), void *context);
void share_read_rest(ShareReader *reader, size_t row);

/* From the start to an end within the limits of time, or UNFINISHED. */
int64_t share_duration(const DbFile *file, int column, int64_t ts);

/* A time, or NO_NUMBER. */
static inline int64_t share_time(const DbFile *file, int column)
{
    const int64_t ts = db_integer(file, column, NO_NUMBER);
    return ts == NO_NUMBER ? ts : time_clamp(ts);
}

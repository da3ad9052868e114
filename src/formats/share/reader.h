/* What the parts of the share reader have in common: the file, and what its ids became. */
#pragma once

#include "formats/share/file.h"
#include "formats/share/words.h"

typedef struct {
    ShareFile file;
    Builder *builder;
    Trace *trace;
    uint32_t version;
    HostId host;         /* for a process that names none */
    TrackId first_track; /* earlier ones are those of other inputs */
    Map hosts, processes, threads, tracks, arg_sets;
    StringId default_metric;
    uint64_t orphans; /* events without a time, or without their thread or track */
} ShareReader;

/* In this order. */
void share_read_tasks(ShareReader *reader);
void share_read_args(ShareReader *reader);
void share_read_samples(ShareReader *reader);
void share_read_events(ShareReader *reader);

/* A time, or NO_NUMBER. */
static inline int64_t share_time(const ShareFile *file, int column)
{
    const int64_t ts = share_integer(file, column, NO_NUMBER);
    return ts == NO_NUMBER ? ts : time_clamp(ts);
}

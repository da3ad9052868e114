/* Writes a perf.data file that `perf report` reads too. It can be read at any moment: until it is
 * finished, its header says that the records go on to the end of the file. */
#pragma once

#include "base/compressor.h"
#include "record/binaries.h"
#include "record/event_set.h"

typedef struct {
    const OpenEvent *event;
    Buffer ids;
} StoredEvent;

/* Start with the first five fields. None of them is freed with the writer. */
typedef struct {
    int fd;
    const EventSet *events;
    Binaries *binaries;
    const char *const *command; /* ends with NULL; may be NULL */
    Compressor *compressor;     /* may be NULL */

    COLUMN(StoredEvent) stored; /* the events that the file names: all but tracepoints */
    uint64_t data_offset;
    uint64_t size;       /* of the file so far */
    uint64_t plain_size; /* of the records before compression */
    Buffer packed;
} PerfWriter;

/* All fail with errno set. */
bool perf_writer_begin(PerfWriter *writer);
bool perf_writer_add(PerfWriter *writer, Text records);

/* Says that every CPU's buffer has been emptied once more, which lets perf sort as it reads. */
bool perf_writer_end_round(PerfWriter *writer);
bool perf_writer_finish(PerfWriter *writer);
void perf_writer_free(PerfWriter *writer);

/* writer_features.c */

/* The most bytes of records that one compressed record holds. */
enum { COMPRESSED_SLICE = 60 << 10 };

/* Appends the table of sections and the sections, for the end of the file. Returns their mask. */
uint64_t perf_writer_features(const PerfWriter *writer, Buffer *out);

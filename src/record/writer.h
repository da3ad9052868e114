/* Writes a perf.data file that `perf report` reads too. It can be read at any moment: until it is
 * finished, its header says that the records go on to the end of the file. */
#pragma once

#include "base/compressor.h"
#include "base/map.h"
#include "base/string_pool.h"
#include "record/event_set.h"

/* A file that some process mapped. The kernel gives either its build id or its inode. */
typedef struct {
    StringId path;
    StringId build_id;
    uint64_t inode;
} MappedFile;

/* Start with the first four fields. None of them is freed with the writer. */
typedef struct {
    int fd;
    const EventSet *events;
    const char *const *command; /* ends with NULL; may be NULL */
    Compressor *compressor;     /* may be NULL */

    uint64_t data_offset;
    uint64_t size;       /* of the file so far */
    uint64_t plain_size; /* of the records before compression */
    StringPool *strings;
    Map known_files;
    COLUMN(MappedFile) files;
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

/* What a perf.data file says about its recording. In a file this precedes and follows the records;
 * from a pipe it comes in records of its own. */
#pragma once

#include "formats/perf/events.h"
#include "formats/perf/records.h"
#include "formats/perf/simpleperf_files.h"
#include "model/task_state.h"

/* Start with `{ .builder = ... }`. */
typedef struct {
    Builder *builder;
    bool big_endian;
    bool is_tracepane;
    bool is_simpleperf;
    bool is_directory;  /* the samples are in other files */
    bool is_incomplete; /* a warning has already said so */
    PerfExtent data;
    PerfEvents events;
    Arch arch;
    StringId host;
    StringId release;
    Map build_ids; /* both the path and the id are strings */
    StringId kernel_build_id;
    Map event_names; /* by config and type */
    Buffer tracing_data;
    SimpleperfFiles files;
} PerfHeader;

/* `stream` must be seekable, and outlive the header. */
bool perf_header_read(PerfHeader *header, const Stream *stream, Error *error);

/* Learns from a record that belongs to the header, and ignores any other. */
void perf_header_record(PerfHeader *header, const PerfRecord *record);

/* After the last record: names and declares the events. */
void perf_header_finish(PerfHeader *header);
void perf_header_free(PerfHeader *header);

/* features.c */

/* Whether perf_header_feature has a use for that section. */
bool perf_header_wants(uint64_t feature);

/* False if the section is damaged. */
bool perf_header_feature(PerfHeader *header, uint64_t feature, Cursor section);
void perf_header_build_id(PerfHeader *header, const PerfRecord *record);

/* The bytes in hexadecimal. */
StringId perf_build_id(Builder *builder, Text bytes);

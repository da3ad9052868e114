/* What the parts of the Gecko reader share. */
#pragma once

#include "formats/gecko/table.h"

typedef struct {
    uint64_t start, end, offset;
    ObjectId object;
} GeckoLibrary;

typedef COLUMN(GeckoLibrary) GeckoLibraries;

typedef struct {
    Input *input;
    Builder *builder;
    double interval;     /* milliseconds */
    double cpu_delta_ns; /* the unit of threadCPUDelta, or 0 if that is no time */
    IdColumn categories; /* their names */
    Map indexed_fields;  /* (marker type, key) of each field that is an index of a string */
    uint64_t bad_indexes, bad_numbers;
    ByteColumn packed;
    Buffer scratch;

    /* Of the process being read. */
    double shift; /* milliseconds from the first process's start to its own */
    GeckoLibraries libraries;
} GeckoReader;

/* The tables that samples and markers refer to, by the file's own indexes. */
typedef struct {
    IdColumn strings;
    IdColumn stacks;
} GeckoTables;

typedef struct {
    ThreadId id;
    bool timed;
    int64_t first, last; /* the times of its samples, if `timed` */
    float peak_lag;      /* of the latest sample, while the lag is growing */
    bool has_answered;   /* its event loop has been seen to run */
    size_t first_row;    /* of its samples */
    TrackId marker_track;
} GeckoThread;

typedef struct {
    StackId stack;
    double time, lag; /* milliseconds, or NaN */
    double weight;    /* NaN means one sample */
    double cpu_delta;
    Text weight_type;
} GeckoSample;

/* A number, which may be in quotes. Anything else but null is counted, and gives NaN or
 * `otherwise` as null does. */
double gecko_real(GeckoReader *reader, Text value);
int64_t gecko_int(GeckoReader *reader, Text value, int64_t otherwise);

/* The id at a position in a list, or `otherwise` if the index is null, negative or out of range. */
uint32_t gecko_lookup(GeckoReader *reader, const IdColumn *ids, Text index, uint32_t otherwise);
IdColumn gecko_read_strings(GeckoReader *reader, Text array);
int64_t gecko_nanoseconds(const GeckoReader *reader, double milliseconds);

/* location.c */
GeckoLibraries gecko_read_libraries(GeckoReader *reader, Text libs, ObjectKind kind);
Location gecko_parse_location(GeckoReader *reader, Text text);
/* The line number in a cell, or `otherwise` if it holds none. */
uint32_t gecko_line(Text cell, uint32_t otherwise);

/* stacks.c. `holder` is a thread or a profile's `shared`; the strings must have been read. */
void gecko_read_raw_stacks(GeckoReader *reader, Text holder, GeckoTables *tables);
void gecko_read_processed_stacks(GeckoReader *reader, Text holder, const IdColumn *sources,
                                 GeckoTables *tables);

/* samples.c */
GeckoThread gecko_new_thread(GeckoReader *reader, ProcessId process, int64_t tid, StringId name);

/* To be called after its samples, and before those of another thread. */
void gecko_end_samples(GeckoReader *reader, const GeckoThread *thread);
TrackId gecko_marker_track(GeckoReader *reader, GeckoThread *thread);
void gecko_add_sample(GeckoReader *reader, GeckoThread *thread, const GeckoSample *sample);
void gecko_read_sample_table(GeckoReader *reader, GeckoThread *thread, Text samples,
                             const IdColumn *stacks);

/* Samples that each list their frames. `symbols` maps the keys of a saved profile to locations. */
void gecko_read_sample_list(GeckoReader *reader, GeckoThread *thread, Text samples,
                            const Map *symbols);

/* markers.c */
void gecko_read_markers(GeckoReader *reader, GeckoThread *thread, Text markers,
                        const IdColumn *strings);

/* marker_data.c. Each process has the schemas of its own markers. */
void gecko_read_marker_schemas(GeckoReader *reader, Text meta);
ArgsId gecko_marker_args(GeckoReader *reader, Text data, const IdColumn *strings);

/* meta.c */
void gecko_read_meta(GeckoReader *reader, Text meta);
void gecko_read_counters(GeckoReader *reader, Text counters, ProcessId process);

/* The records of a perf.data file, one by one, with compression and splitting undone. */
#pragma once

#include "base/cursor.h"
#include "base/stream.h"
#include "formats/perf/layout.h"

typedef struct {
    uint32_t type;
    uint16_t misc;
    Text whole;  /* with its header */
    Cursor body; /* for tracing data, this includes the payload that follows the record */
} PerfRecord;

/* A run of records in a file. */
typedef struct {
    const Stream *stream;
    uint64_t offset;
    uint64_t size;
} PerfExtent;

typedef COLUMN(PerfExtent) PerfExtents;

/* Bytes from `at` to the end of `bytes` have not been consumed yet. */
typedef struct {
    ByteColumn bytes;
    size_t at;
} PerfWindow;

/* Start with `{ .parts = ..., .big_endian = ... }`. */
typedef struct {
    const PerfExtents *parts;
    bool big_endian;

    bool repacked;        /* some record so far was compressed or split */
    PerfExtent stored;    /* where the latest record lies, unless `repacked` */
    uint64_t passed;      /* bytes of the parts so far */
    uint64_t unread;      /* bytes given up because they were not records */
    uint64_t unread_from; /* where that first happened */
    Error codec_error;    /* empty, or why compressed records are missing */
    bool refused;         /* they expand too far, so the records ended there */

    size_t part;
    uint64_t consumed; /* of the part */
    PerfWindow plain, inflated;
    unsigned brevity; /* by how many bits the next read is shorter */
    Codec *codec;
    Text compressed;   /* in `plain` */
    uint64_t expanded; /* bytes, in all parts */
    bool codec_has_more;
    Buffer joined;
} PerfRecords;

/* The record is valid until the next call. */
bool perf_records_next(PerfRecords *records, PerfRecord *record);
void perf_records_free(PerfRecords *records);

/* What is left of the part, from the next record on. Empty once the records are `repacked`. */
PerfExtent perf_records_rest(const PerfRecords *records);

/* Passes over whole records at the start of that. */
void perf_records_skip(PerfRecords *records, uint64_t size);

static inline bool perf_record_is_switch(const PerfRecord *record)
{
    return record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
}

/* The size that a record's header claims. */
static inline size_t perf_record_header(Cursor header, PerfRecord *record)
{
    record->type = cursor_u32(&header);
    record->misc = cursor_u16(&header);
    const size_t size = cursor_u16(&header);
    return record->type > RECORD_SIMPLEPERF ? (size_t)record->misc << 16 | size : size;
}

/* Takes a record off `bytes`, unless they do not begin with a whole one. */
static inline bool perf_record_take(Cursor *bytes, PerfRecord *record)
{
    const size_t size = perf_record_header(*bytes, record);
    if (size < RECORD_HEADER_SIZE || size > cursor_left(bytes))
        return false;
    record->whole = (Text){ (const char *)bytes->at, size };
    record->body = (Cursor){ bytes->at + RECORD_HEADER_SIZE, bytes->at + size, bytes->swapped, 0 };
    bytes->at += size;
    return true;
}

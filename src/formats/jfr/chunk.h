/* One chunk of a Flight Recorder file at a time: its records, its pools, and the values in them. */
#pragma once

#include "base/stream.h"
#include "formats/jfr/schema.h"

#define JFR_MAGIC TEXT("FLR\0")

/* Start zeroed. */
typedef struct {
    Buffer bytes;
    JfrSchema schema; /* an earlier chunk's, if this one has lost its own */
    Map constants;    /* by key and type: offsets in `bytes` */
    uint32_t string_type;
    uint64_t start, start_ticks, ticks_a_second;
    unsigned major;
    bool has_header;
    bool is_whole;      /* else it is cut off, or was still being written */
    uint64_t malformed; /* records, in all chunks so far */
} JfrChunk;

/* Replaces the chunk with the next. False if the stream does not go on with one that is readable.
 */
bool jfr_chunk_read(JfrChunk *chunk, Stream *stream);
void jfr_chunk_free(JfrChunk *chunk);

/* A zeroed value is null. */
typedef struct {
    const JfrField *field;
    const uint8_t *at;
} JfrValue;

typedef struct {
    JfrValue of[JFR_FIELD_NAMES];
} JfrObject;

typedef struct {
    uint64_t type_id;
    Cursor body;
} JfrRecord;

Cursor jfr_records(const JfrChunk *chunk);
bool jfr_next_record(Cursor *records, JfrRecord *record);

/* Takes a value of that type off `bytes`. If it is malformed, all its fields are null. */
bool jfr_take_object(const JfrChunk *chunk, uint32_t type, Cursor *bytes, JfrObject *object);

/* These follow keys into the pools, and give null fields, 0 or nothing for a value of another kind.
 * A type with only one field stands for that field's text. */
bool jfr_object(const JfrChunk *chunk, JfrValue value, JfrObject *object);
uint64_t jfr_number(const JfrChunk *chunk, JfrValue value);
void jfr_add_text(const JfrChunk *chunk, JfrValue value, Buffer *out);

/* What tells a value from all others in the chunk: the offset of its bytes, or NO_ID for null. */
uint32_t jfr_identity(const JfrChunk *chunk, JfrValue value);

/* The objects of an array, for jfr_take_object. Returns their number. */
uint64_t jfr_items(const JfrChunk *chunk, JfrValue value, Cursor *items);

/* Nanoseconds, and nanoseconds since 1970; both from 0 to TIME_LIMIT. */
int64_t jfr_duration(const JfrChunk *chunk, JfrValue ticks);
int64_t jfr_time(const JfrChunk *chunk, JfrValue ticks);

/* What can be made of a TrackEvent on any core, before its interned names are known. */
#pragma once

#include "base/alloc.h"
#include "base/column.h"
#include "base/wire.h"

enum {
    FIELD_TIME_DELTA_US = 1,
    FIELD_THREAD_TIME_DELTA_US = 2,
    FIELD_CATEGORY_IID = 3,
    FIELD_ANNOTATION = 4,
    FIELD_TASK = 5,
    FIELD_LEGACY = 6,
    FIELD_TYPE = 9,
    FIELD_NAME_IID = 10,
    FIELD_TRACK = 11,
    FIELD_EXTRA_VALUE = 12,
    FIELD_TIME_US = 16,
    FIELD_THREAD_TIME_US = 17,
    FIELD_LOG = 21,
    FIELD_CATEGORY = 22,
    FIELD_NAME = 23,
    FIELD_VALUE = 30,
    FIELD_EXTRA_TRACK = 31,
    FIELD_SOURCE = 33,
    FIELD_SOURCE_IID = 34,
    FIELD_OLD_FLOW = 36,
    FIELD_OLD_LAST_FLOW = 42,
    FIELD_DOUBLE_VALUE = 44,
    FIELD_EXTRA_DOUBLE_TRACK = 45,
    FIELD_EXTRA_DOUBLE_VALUE = 46,
    FIELD_FLOW = 47,
    FIELD_LAST_FLOW = 48,
};

/* A field of a TrackEvent. For an annotation that is only an interned name and a plain value,
 * `field` is that value. */
typedef struct {
    WireField field;
    uint64_t annotation; /* the iid of that name, or 0 */
} EventField;

typedef COLUMN(EventField) EventFields;

/* The two fields that are all that most TrackEvents have, and how many others there are. */
typedef struct {
    uint64_t name_iid;
    uint32_t field_count; /* in Piece.fields, after those of the packets before */
    uint16_t type;
    bool has_more;     /* than plain annotations, or is malformed */
    bool is_malformed; /* after those fields */
} EventGist;

/* If the field's annotation is a plain one, puts its name and value in place of its bytes. */
bool annotation_skim(EventField *field);

/* Fills in a zeroed `gist`, and appends the TrackEvent's other fields. */
static inline void track_event_skim(Text bytes, EventGist *gist, EventFields *fields)
{
    Cursor message = wire_message(bytes);
    for (WireField field; wire_take(&message, FIELD_TYPE, WIRE_VARINT, &field) ||
                          wire_take(&message, FIELD_NAME_IID, WIRE_VARINT, &field) ||
                          wire_take(&message, FIELD_ANNOTATION, WIRE_BYTES, &field) ||
                          wire_next(&message, &field);) {
        if (field.number == FIELD_TYPE) {
            gist->type = (uint16_t)MIN((uint32_t)field.value, UINT16_MAX);
        } else if (field.number == FIELD_NAME_IID) {
            gist->name_iid = field.value;
        } else {
            column_push(fields, (EventField){ field, 0 });
            gist->field_count++;
            if (field.number != FIELD_ANNOTATION || !annotation_skim(column_last(fields)))
                gist->has_more = true;
        }
    }
    if (message.failed)
        gist->has_more = gist->is_malformed = true;
}

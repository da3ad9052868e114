/* Where the fields lie in each kind of event, which differs from kernel to kernel. */
#pragma once

#include "base/arena.h"
#include "formats/ftrace/named_events.h"
#include "formats/perf/tracepoints.h"

typedef enum {
    PLACED_HERE,
    PLACED_TO_END,   /* it has no size, and fills the event */
    PLACED_ABSOLUTE, /* it holds an offset and a size: __data_loc */
    PLACED_RELATIVE, /* the same, from the field's end: __rel_loc */
} Placement;

typedef struct {
    Text name;
    RawField place;
    uint8_t placement;
    uint8_t item_size; /* of an array's numbers; else 0 */
    bool is_signed, is_text;
} LayoutField;

enum { WANTED_FIELDS = 7 };

typedef struct {
    Text name;
    const LayoutField *fields; /* but for the common ones */
    size_t field_count;
    LayoutField tid, flags;

    /* Left to whoever decodes such events. */
    const struct EventDecoding *decoding;
    LayoutField wanted[WANTED_FIELDS];
    uint64_t least_size; /* of an event that has those */
} EventLayout;

enum { STATE_BITS = 16 };

/* A zeroed one is empty. */
typedef struct {
    COLUMN(EventLayout) list;
    IdColumn by_id; /* plus one */
    Arena arena;
    TaskState states[STATE_BITS]; /* what each bit of sched_switch's prev_state stands for */
    bool has_states;
} EventLayouts;

void event_layouts_add(EventLayouts *layouts, Text format);
void event_layouts_free(EventLayouts *layouts);

/* NULL if the file has no format for the event. */
static inline const EventLayout *event_layout_of(const EventLayouts *layouts, Cursor event)
{
    const uint16_t id = cursor_u16(&event);
    const uint32_t row = id < layouts->by_id.count ? layouts->by_id.at[id] : 0;
    return row ? &layouts->list.at[row - 1] : NULL;
}

/* NULL if there is none. */
const LayoutField *event_layout_field(const EventLayout *layout, Text name);

/* The bytes of a field; `failed` if they lie outside the event. */
Cursor layout_field_bytes(const LayoutField *field, Cursor event);

/* Takes a number of that size off `bytes`. Of a size that no number has, it is 0. */
static inline int64_t layout_take_number(Cursor *bytes, uint32_t size, bool is_signed)
{
    switch (size) {
    case 1: return is_signed ? (int64_t)(int8_t)cursor_u8(bytes) : cursor_u8(bytes);
    case 2: return is_signed ? (int64_t)(int16_t)cursor_u16(bytes) : cursor_u16(bytes);
    case 4: return is_signed ? (int64_t)(int32_t)cursor_u32(bytes) : cursor_u32(bytes);
    case 8: return (int64_t)cursor_u64(bytes);
    default: return 0;
    }
}

/* These give 0 or nothing for a field that lies outside the event. */

static inline int64_t layout_number(const LayoutField *field, Cursor event)
{
    cursor_skip(&event, field->place.offset);
    return layout_take_number(&event, field->place.size, field->is_signed);
}

Text layout_text(const LayoutField *field, Cursor event);

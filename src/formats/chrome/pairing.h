/* Events that mean something only beside others: begins, ends and the hops of flows. A file may
 * give them in any order, so they wait here until it ends. A zeroed Pairing is empty. */
#pragma once

#include "model/builder.h"

typedef enum {
    MARK_BEGIN,
    MARK_END,
    MARK_ASYNC_BEGIN,
    MARK_ASYNC_END,
    MARK_ASYNC_INSTANT,
    MARK_FLOW,
} MarkKind;

enum {
    HOP_ARRIVES = 1 << 0,
    HOP_LEAVES = 1 << 1,
    HOP_CLOSES = 1 << 2, /* nothing else can arrive from where this did */
};

typedef struct {
    union {
        int64_t thread_ts; /* of a begin or end; or NO_NUMBER */
        uint64_t cookie;   /* which async operation or flow it belongs to */
    };
    uint32_t place; /* a track; for a flow, what `binding` says */
    StringId name, category;
    ArgsId args;
    uint8_t kind;    /* MarkKind */
    uint8_t binding; /* FlowBinding */
    uint8_t hop;
} Mark;

typedef struct {
    IntColumn ts;
    COLUMN(Mark) marks;
} Pairing;

static inline void pairing_add(Pairing *pairing, int64_t ts, const Mark *mark)
{
    column_push(&pairing->ts, ts);
    column_push(&pairing->marks, *mark);
}

/* Gives everything to the builder in time order, and leaves `pairing` empty. */
void pairing_finish(Pairing *pairing, Builder *builder, unsigned jobs);

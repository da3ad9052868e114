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
};

/* Where the id of an async operation holds. A plain one is global, but processes that count their
 * ids alike are common, so it means the process's own operation if there is one. */
typedef enum { ID_PLAIN, ID_LOCAL, ID_GLOBAL } IdScope;

typedef struct {
    union {
        int64_t thread_ts; /* of a begin or end; or NO_NUMBER */
        uint64_t cookie;   /* which async operation or flow it belongs to */
    };
    uint32_t place; /* a track; if async, a process; for a flow, what `binding` says */
    StringId name, category;
    ArgsId args;
    uint8_t kind;    /* MarkKind */
    uint8_t binding; /* FlowBinding */
    uint8_t hop;
    uint8_t scope; /* IdScope */
} Mark;

typedef struct {
    IntColumn ts;
    COLUMN(Mark) marks;
    COLUMN(uint64_t) carried_flows; /* by mark, for the async ones that have a hop: its cookie */
} Pairing;

/* The caller fills in the mark. To make it elsewhere and copy it would take twice as long. */
static inline Mark *pairing_add(Pairing *pairing, int64_t ts)
{
    column_push(&pairing->ts, ts);
    column_reserve(&pairing->marks, pairing->marks.count + 1);
    return &pairing->marks.at[pairing->marks.count++];
}

/* The rows in the order in which they happened, or none if they are in it. The caller frees them.
 */
IdColumn pairing_order(const Pairing *pairing, size_t tracks, unsigned jobs);

/* Gives everything to the builder in time order, and leaves `pairing` empty. */
void pairing_finish(Pairing *pairing, Builder *builder, unsigned jobs);

/* The events of one stretch of a trace-event file, decoded without knowing what came before. */
#pragma once

#include "base/alloc.h"
#include "base/arena.h"
#include "model/builder.h"

typedef enum {
    PHASE_COMPLETE = 'X',
    PHASE_BEGIN = 'B',
    PHASE_END = 'E',
    PHASE_INSTANT = 'i',
    PHASE_ASYNC_BEGIN = 'b',
    PHASE_ASYNC_END = 'e',
    PHASE_ASYNC_INSTANT = 'n',
    PHASE_OLD_BEGIN = 'S', /* these three are async too, but do not nest */
    PHASE_OLD_END = 'F',
    PHASE_OLD_STEP = 'T',
    PHASE_FLOW_START = 's',
    PHASE_FLOW_STEP = 't',
    PHASE_FLOW_END = 'f',
    PHASE_COUNTER = 'C',
    PHASE_METADATA = 'M',
    PHASE_SAMPLE = 'P',
    PHASE_AGGREGATE = 'A', /* DFTracer's sum of calls, which has no letter in a file */
    PHASE_OTHER = '?',
    PHASE_MISSING = 0,
} Phase;

enum {
    EVENT_HAS_TS = 1 << 0,
    EVENT_HAS_DUR = 1 << 1,
    EVENT_HAS_TID = 1 << 2,
    EVENT_HAS_THREAD_TS = 1 << 3,
    EVENT_HAS_THREAD_DUR = 1 << 4,
    EVENT_HAS_ARGS = 1 << 5,
    EVENT_WHOLE_TS = 1 << 6,  /* `ts` was too large for thousandths, and is in whole units */
    EVENT_NAMED_PID = 1 << 7, /* `pid` is a StringId */
    EVENT_NAMED_TID = 1 << 8,
    EVENT_HASHED_HOST = 1 << 9,
    EVENT_LOCAL_ID = 1 << 10,
    EVENT_GLOBAL_ID = 1 << 11,
    EVENT_PROCESS_SCOPE = 1 << 12,
    EVENT_GLOBAL_SCOPE = 1 << 13,
    EVENT_BINDS_ENCLOSING = 1 << 14,
    EVENT_FLOW_IN = 1 << 15,
    EVENT_FLOW_OUT = 1 << 16,
    EVENT_HAS_FRAME = 1 << 17,
    EVENT_BAD_DUR = 1 << 18,
};

/* Times are thousandths of the file's unit, and so nanoseconds unless a process names another. */
typedef struct {
    int64_t ts, dur;
    int64_t thread_ts, thread_dur;
    int64_t pid, tid;
    union {
        uint64_t id;   /* a hash of the id and its scope, or of a sample's frame */
        double value;  /* of a counter: each series is an event of its own */
        int64_t calls; /* of an aggregate */
    };
    uint32_t flags;
    uint32_t args_offset; /* in Batch.args */
    uint64_t flow_id;     /* a hash of `bind_id` */
    Text raw_args;        /* of metadata and samples; in the decoded or the repaired text */
    StringId name, category;
    StringId host;        /* DFTracer: its name or its hash */
    uint32_t rows_before; /* how many of Batch.rows precede it */
    uint16_t references;  /* how many of Batch.references belong to it */
    uint8_t phase;        /* Phase */
} ChromeEvent;

/* Its highest bits are the best. */
static inline uint64_t chrome_task_hash(const ChromeEvent *event)
{
    return ((uint64_t)event->tid + ((uint64_t)event->pid << 20)) * 0x9E3779B97F4A7C15u;
}

typedef enum {
    HASH_FILE,
    HASH_HOST,
    HASH_STRING,
    HASH_COMMAND, /* a HASH_STRING that holds the words of a command line */
} HashKind;

/* An argument that awaits the string for which a DFTracer hash stands at this point of the file. */
typedef struct {
    uint32_t offset; /* of the argument's value, in Batch.args */
    HashKind kind;
    StringId hash;
} HashReference;

/* What many rows have in common: all of their events but times, names and arguments. */
typedef struct {
    int64_t pid, tid;
    StringId host;
    uint32_t flags;
    uint32_t references;

    /* The importer's. */
    TrackId track;
    uint64_t era; /* of the owners, in which `track` holds */
} Origin;

typedef struct {
    size_t count;
    size_t first; /* an offset in the text */
} Faults;

enum { ORIGIN_SLOT_BITS = 10 };

/* Nearly all events of most files are complete ones with nothing special. Those are kept as rows
 * that the builder can almost take as they are, since only one core at a time can hand them over.
 * A row's `track` is an index of `origins`, and its `args` is 0 or counts from 1 in `args`. */
typedef struct {
    COLUMN(SliceRow) rows;
    COLUMN(Origin) origins;
    uint32_t origin_slots[1 << ORIGIN_SLOT_BITS]; /* by hash, an index that is worth trying */
    COLUMN(ChromeEvent) events;                   /* all others */
    COLUMN(HashReference) references;
    ByteColumn args;
    Faults malformed, repaired;
    Arena repaired_text;
    size_t unsupported; /* events of phases that are not shown */
} Batch;

void chrome_batch_clear(Batch *batch);
void chrome_batch_free(Batch *batch);

/* The event that a row stands for. */
ChromeEvent chrome_batch_row_event(const Batch *batch, const SliceRow *row);

/* The blank place of the next event, in which it is put together. Filling it elsewhere and copying
 * it would wait for each of the narrow writes. */
static inline ChromeEvent *chrome_batch_open_event(Batch *batch)
{
    enum { HALF = sizeof(ChromeEvent) / 2 };
    column_reserve(&batch->events, batch->events.count + 1);
    ChromeEvent *event = &batch->events.at[batch->events.count];
    /* All at once would compile to a slow string instruction. */
    memset(event, 0, HALF);
    memset((char *)event + HALF, 0, HALF);
    return event;
}

/* Adds the open event, as it is. */
static inline void chrome_batch_add_event(Batch *batch)
{
    batch->events.at[batch->events.count++].rows_before = (uint32_t)batch->rows.count;
}

static inline uint32_t chrome_batch_origin(Batch *batch, const ChromeEvent *event)
{
    const uint32_t flags = event->flags & ~(uint32_t)EVENT_HAS_ARGS;
    const uint64_t hash = chrome_task_hash(event) >> (64 - ORIGIN_SLOT_BITS);
    uint32_t *slot =
        &batch->origin_slots[(hash + event->references) % COUNT_OF(batch->origin_slots)];
    if (*slot < batch->origins.count) {
        const Origin *known = &batch->origins.at[*slot];
        if (known->tid == event->tid && known->pid == event->pid && known->host == event->host &&
            known->flags == flags && known->references == event->references)
            return *slot;
    }
    *slot = (uint32_t)batch->origins.count;
    column_push(&batch->origins,
                (Origin){ event->pid, event->tid, event->host, flags, event->references, 0, 0 });
    return *slot;
}

/* Adds the open event if it can be a row. */
static inline __attribute__((always_inline)) bool chrome_batch_add_row(Batch *batch,
                                                                       const ChromeEvent *event)
{
    enum {
        NEEDED = EVENT_HAS_TS | EVENT_HAS_DUR,
        ALLOWED =
            EVENT_HAS_TID | EVENT_HAS_ARGS | EVENT_NAMED_PID | EVENT_NAMED_TID | EVENT_HASHED_HOST,
    };
    const uint64_t ts = (uint64_t)event->ts, dur = (uint64_t)event->dur;
    if (event->phase != PHASE_COMPLETE || (event->flags & ~(uint32_t)ALLOWED) != NEEDED ||
        (ts | dur | (ts + dur)) > TIME_LIMIT)
        return false;
    const TrackId origin = chrome_batch_origin(batch, event);
    const ArgsId args = event->args_offset / ARGS_ALIGNMENT + !!(event->flags & EVENT_HAS_ARGS);
    column_push(&batch->rows,
                (SliceRow){ event->ts, event->dur, origin, event->name, event->category, args });
    return true;
}

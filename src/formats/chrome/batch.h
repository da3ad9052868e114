/* The events of one stretch of a trace-event file, decoded without knowing what came before. */
#pragma once

#include "base/arena.h"
#include "model/args.h"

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
    StringId host;       /* DFTracer: its name or its hash */
    uint16_t references; /* how many of Batch.references belong to it */
    uint8_t phase;       /* Phase */
} ChromeEvent;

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

typedef struct {
    size_t count;
    size_t first; /* an offset in the text */
} Faults;

typedef struct {
    COLUMN(ChromeEvent) events;
    COLUMN(HashReference) references;
    ByteColumn args;
    Faults malformed, repaired;
    Arena repaired_text;
    size_t unsupported; /* events of phases that are not shown */
} Batch;

static inline void batch_clear(Batch *batch)
{
    batch->events.count = batch->references.count = batch->args.count = 0;
    batch->malformed.count = batch->repaired.count = batch->unsupported = 0;
    arena_reset(&batch->repaired_text);
}

static inline void batch_free(Batch *batch)
{
    column_free(&batch->events);
    column_free(&batch->references);
    column_free(&batch->args);
    arena_free(&batch->repaired_text);
}

/* Turns the threads and stacks in a chunk's pools into those of the trace. */
#pragma once

#include "formats/jfr/chunk.h"
#include "model/builder.h"

/* Start with the first two fields, and set the process before a thread is asked for. */
typedef struct {
    const JfrChunk *chunk;
    Builder *builder;
    ProcessId process;

    Map threads; /* of all chunks */
    Map known;   /* of this one, by identity and kind */
    COLUMN(Location) methods;
    IdColumn frames;
    Buffer text, name;
} JfrConstants;

/* Call it for each new chunk. */
void jfr_constants_forget(JfrConstants *constants);
void jfr_constants_free(JfrConstants *constants);

StringId jfr_string(JfrConstants *constants, JfrValue value);

/* Events that have none share a nameless thread. */
ThreadId jfr_thread(JfrConstants *constants, JfrValue value);

/* EMPTY_STACK for null. */
StackId jfr_stack(JfrConstants *constants, JfrValue value, bool *is_truncated);

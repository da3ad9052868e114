/* Threads that waited for a lock, and who held it. */
#pragma once

#include "model/trace.h"

typedef struct {
    SliceId slice;
    ThreadId waiter;
    ThreadId owner;         /* NO_ID if unknown */
    const Monitor *monitor; /* NULL for one of the runtime's own locks */
} Contention;

typedef COLUMN(Contention) Contentions;

/* Those that ended, by slice. */
Contentions contentions_find(const Trace *trace);

/* The wait of which the slice, or its parent, is the mark; or NULL. */
const Contention *contention_of(const Trace *trace, const Contentions *contentions, SliceId slice);

/* What the functions of kernels, C libraries and runtimes wait for. Their names come from symbols,
 * after a trace is built, so this role is asked for by name and not left in the trace. */
#pragma once

#include "base/map.h"
#include "base/text.h"

/* The frame by which our recorder marks such a wait, whether or not its functions have names. */
#define GIL_WAIT_NAME "[waiting for the GIL]"

typedef enum {
    AWAITS_NOTHING,

    /* Means of waiting, whose purpose a caller may tell better. */
    AWAITS_EVENT, /* a condition, queue or descriptor, until there is something to do */
    AWAITS_TIME,

    AWAITS_CPU,
    AWAITS_LOCK,
    AWAITS_GIL, /* the lock that lets one thread run Python */
    AWAITS_DISK,
    AWAITS_MESSAGE, /* from a socket: a reply, or the next request */
    AWAITS_PEER,    /* a connection, a name's address, a reply, or room to send */
    AWAITS_CLIENT,
    AWAITS_PROCESS, /* a local one, to answer a call, drain a pipe or let it go on */
    AWAITS_CHILD,
    AWAITS_THREAD, /* its end */
    AWAITS_BARRIER,
    AWAITS_COUNT,
} Awaited;

static inline bool awaited_is_final(Awaited awaited)
{
    return awaited > AWAITS_TIME;
}

/* The caller frees it with map_free. */
Map wait_calls_new(void);

/* `name` is demangled, and may have a signature. */
Awaited wait_calls_find(const Map *calls, Text name);

typedef enum { TRANSFER_NONE, TRANSFER_READ, TRANSFER_WRITE } Transfer;

/* Of the kernel's functions for pipes, and the C library's for any descriptor. */
Transfer wait_call_transfer(Text name);

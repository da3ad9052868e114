/* The waits of a recording, of which only some may have a known stack or cause. */
#pragma once

#include "model/builder.h"

typedef struct {
    StackId stack;     /* EMPTY_STACK if unknown */
    StringId function; /* of the kernel's, that blocked; or 0 */
    TaskState state;
    bool is_known; /* whether anything more than the switch was recorded */
} WaitCause;

/* One wait, or several of like length. With a count of 0 it is only an example for others. */
typedef struct {
    int64_t start, length;
    WaitCause cause;
    ThreadId thread;
    uint32_t count;
    uint32_t unsampled; /* how many of them began with a switch that has no sample */
    uint32_t row;       /* in Trace.states, or NO_ID */
    int16_t cpu;
} Wait;

typedef COLUMN(Wait) WaitList;

/* Waits are of like length if they have the same class. The recorder sums them by it. */
static inline unsigned wait_class(int64_t length)
{
    enum { SHORTEST_BITS = 12 };
    return (unsigned)(64 - __builtin_clzll((uint64_t)length >> SHORTEST_BITS | 1)) / 2;
}

/* Gives each wait of unknown cause that of its thread's latest known wait of like length; before
 * there is one, that of the first. `list` is in time order for each thread. */
void wait_list_borrow(WaitList *list);

/* A NOTE_STACK says where the recorder found a thread by looking into /proc. Its chain, if it has
 * one, is that of the wait around its time. Its body is
 *
 *     u32 state, u32 flags, s64 call, u64 arguments[6], and the channel with a NUL. */
#pragma once

#include "base/cursor.h"

enum { CALL_ARGUMENTS = 6, NO_CALL = -1 };
enum { WHEREABOUTS_DENIED = 1 << 0 }; /* a flag */

typedef struct {
    char state;     /* the kernel's letter: R, S, D, T and so on */
    bool is_denied; /* the recorder may see no more than that */
    int64_t call;   /* the number of its system call on that machine, or NO_CALL */
    uint64_t arguments[CALL_ARGUMENTS];
    char channel[64]; /* in state D, the kernel's function that waits; may be empty */
} Whereabouts;

/* False if the body is too short. */
bool whereabouts_read(Whereabouts *where, Cursor body);

/* What a recording may lack. Only its reader knows whether the recorder could have given that, and
 * how: views name the lack, and add the reader's remedy if there is one. */
#pragma once

typedef enum {
    LACK_SAMPLES,     /* there are too few */
    LACK_STACKS,      /* a sample is one frame */
    LACK_CALLERS,     /* frame pointers skipped some */
    LACK_WAIT_STACKS, /* where a thread stopped */
    LACK_SCHEDULING,
    LACK_WAKERS,
    LACK_BLOCKED_FUNCTIONS,
    LACK_SYSTEM_CALLS,
    LACK_LOCKS, /* only a recorder that looks for them has a remedy */
    LACK_COUNT,
} Lack;

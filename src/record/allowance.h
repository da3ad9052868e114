/* Allows bursts of events, but only so many a second in the long run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* Start with the first two fields. */
typedef struct {
    int64_t burst, rate;
    int64_t paid_until; /* the time by which the events so far are made up for */
} Allowance;

/* How many of the burst are used up. */
static inline int64_t allowance_used(const Allowance *allowance, int64_t now)
{
    return MAX(allowance->paid_until - now, 0) / (1000000000 / allowance->rate);
}

/* Counts one event, unless it is too many. */
static inline bool allowance_take(Allowance *allowance, int64_t now)
{
    const int64_t price = 1000000000 / allowance->rate;
    const int64_t until = MAX(allowance->paid_until, now) + price;
    if (until - now > allowance->burst * price)
        return false;
    allowance->paid_until = until;
    return true;
}

/* The latest end in each block of a sequence of intervals, as a tree of maxima. With it, a search
 * for the intervals that end after some time skips all the blocks that hold none. */
#pragma once

#include "base/column.h"

enum { REACH_BLOCK = 16 };

typedef struct {
    uint32_t positions; /* the length of the sequence */
    IntColumn tree;     /* node n has the children 2n and 2n + 1; empty until it is built */
} Reach;

typedef int64_t ReachEnd(const void *context, uint32_t position);

void reach_build(Reach *reach, ReachEnd *end, const void *context);
void reach_free(Reach *reach);

/* The first position from `position` on whose block has an end of at least `time`; if there is
 * none, `positions`. */
uint32_t reach_next(const Reach *reach, uint32_t position, int64_t time);

/* A pass over a table on all cores. Each takes a portion of the rows, and reads it in sequence.
 */
#pragma once

#include <stddef.h>

#include "base/workers.h"

/* Portions begin at multiples of this. */
enum { PORTION_GRAIN = 2048 };

typedef struct {
    size_t rows;
    size_t count; /* at least 1, and at most MAX_JOBS */
    unsigned jobs;
} Portions;

typedef struct {
    size_t index;
    size_t first, end;
} Portion;

/* At most one for each job. There are fewer where starting a thread would not pay, or a result of
 * `tallies` entries for each portion, which one core then has to add up. */
Portions portions_of(size_t rows, size_t tallies, unsigned jobs);

/* The same, but a few for each job, so that a core that is slow or late holds up the others less.
 */
Portions portions_fine(size_t rows, size_t tallies, unsigned jobs);

Portion portions_at(Portions portions, size_t index);

typedef void PortionTask(void *context, Portion portion);

void portions_run(Portions portions, PortionTask *task, void *context);

#include "base/portions.h"

#include "base/alloc.h"

enum { FEWEST_ROWS = 8 * PORTION_GRAIN, ROWS_PER_TALLY = 8, FINE_PER_JOB = 8 };

Portions portions_of(size_t rows, size_t tallies, unsigned jobs)
{
    const size_t worthwhile = rows / MAX(FEWEST_ROWS, ROWS_PER_TALLY * tallies);
    return (Portions){ rows, MAX(MIN(worthwhile, MIN(jobs, MAX_JOBS)), 1), jobs };
}

Portions portions_fine(size_t rows, size_t tallies, unsigned jobs)
{
    const size_t cheap = portions_of(rows / FINE_PER_JOB, tallies, FINE_PER_JOB * jobs).count;
    Portions portions = portions_of(rows, tallies, jobs);
    portions.count = jobs > 1 ? MAX(portions.count, cheap / jobs * jobs) : 1;
    return portions;
}

static size_t start_of(Portions portions, size_t index)
{
    return index == portions.count
               ? portions.rows
               : portions.rows / PORTION_GRAIN * index / portions.count * PORTION_GRAIN;
}

Portion portions_at(Portions portions, size_t index)
{
    return (Portion){ index, start_of(portions, index), start_of(portions, index + 1) };
}

typedef struct {
    Portions portions;
    PortionTask *task;
    void *context;
} Pass;

static void run_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Pass *pass = context;
    pass->task(pass->context, portions_at(pass->portions, index));
}

void portions_run(Portions portions, PortionTask *task, void *context)
{
    workers_run(portions.jobs, portions.count, run_one, &(Pass){ portions, task, context });
}

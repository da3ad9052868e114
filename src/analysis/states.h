/* How long each thread spent in each class of scheduler state. */
#pragma once

#include "analysis/selection/scope.h"
#include "base/progress.h"
#include "model/task_state.h"

/* Where a row of Trace.states ends in views. */
int64_t state_end(const Trace *trace, uint32_t row);

typedef struct {
    ThreadId thread;
    int64_t time[STATE_CLASS_COUNT];
    int64_t io_wait;           /* the part of the blocked time that was for I/O */
    int64_t runs;              /* times that it was given a CPU */
    int64_t longest_wait;      /* for a CPU, as far as it is selected */
    uint32_t longest_wait_row; /* in Trace.states, or NO_ID */
} ThreadTimes;

typedef COLUMN(ThreadTimes) StateTimes;

/* One entry for each thread that has a state in the scope, by ThreadId. A choice of CPUs applies to
 * running time only. The caller frees the result, which is incomplete after a cancellation. */
StateTimes state_times(const Scope *scope, unsigned jobs, const Progress *progress);

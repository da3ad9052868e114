/* The scheduler's events once their threads are known. Nothing else in a replay depends on what
 * comes of them, so the Player only notes them, and another core makes the rows. */
#pragma once

#include <pthread.h>

#include "model/sched_builder.h"

typedef COLUMN(SchedStep) SchedStepList;

/* Start with `builder.trace`, `era` and `lock`. */
typedef struct {
    SchedStepList noted;
    pthread_mutex_t lock;
    SchedStepList handed_over; /* under the lock */
    SchedStepList taken;
    KernelEra era;
    SchedBuilder builder;
} SchedSteps;

/* Adds a step, whose other fields are zero. */
static inline SchedStep *sched_steps_note(SchedSteps *steps, SchedStepKind kind, int64_t ts,
                                          ThreadId thread)
{
    column_reserve(&steps->noted, steps->noted.count + 1);
    SchedStep *step = &steps->noted.at[steps->noted.count++];
    *step = (SchedStep){ .ts = ts, .thread = thread, .kind = (uint8_t)kind };
    return step;
}

/* Whoever notes steps hands them over now and then. One other thread may meanwhile take those. */
void sched_steps_hand_over(SchedSteps *steps);
void sched_steps_take(SchedSteps *steps);

void sched_steps_free(SchedSteps *steps);

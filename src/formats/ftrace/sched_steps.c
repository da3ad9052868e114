#include "formats/ftrace/sched_steps.h"

/* Appends one list to another, and leaves the first empty. */
static void move_steps(SchedSteps *steps, SchedStepList *from, SchedStepList *to)
{
    pthread_mutex_lock(&steps->lock);
    if (to->count) {
        column_append(to, from->at, from->count);
    } else {
        const SchedStepList spare = *to;
        *to = *from;
        *from = spare;
    }
    from->count = 0;
    pthread_mutex_unlock(&steps->lock);
}

void sched_steps_hand_over(SchedSteps *steps)
{
    move_steps(steps, &steps->noted, &steps->handed_over);
}

void sched_steps_take(SchedSteps *steps)
{
    move_steps(steps, &steps->handed_over, &steps->taken);
    sched_builder_steps(&steps->builder, steps->taken.at, steps->taken.count, steps->era);
    steps->taken.count = 0;
}

void sched_steps_free(SchedSteps *steps)
{
    column_free(&steps->noted);
    column_free(&steps->handed_over);
    column_free(&steps->taken);
    pthread_mutex_destroy(&steps->lock);
    sched_builder_free(&steps->builder);
}

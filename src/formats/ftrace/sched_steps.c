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

static void take_step(SchedBuilder *builder, KernelEra era, const SchedStep *step)
{
    switch (step->kind) {
    case SCHED_LEAVE:
        sched_builder_leave(builder, step->ts, step->cpu, step->thread,
                            step->flag ? task_state_from_kernel(step->state, era) : step->state);
        break;
    case SCHED_SWITCH:
        sched_builder_leave(builder, step->ts, step->cpu, step->other,
                            task_state_from_kernel(step->state, era));
        __attribute__((fallthrough));
    case SCHED_ENTER:
        sched_builder_enter(builder, step->ts, step->cpu, step->thread, step->priority);
        break;
    case SCHED_WAKE:
        if (step->flag)
            sched_builder_interrupt(builder, step->ts, step->thread, step->other);
        else
            sched_builder_wake(builder, step->ts, step->thread, step->other);
        break;
    case SCHED_BLOCK: sched_builder_blocked(builder, step->thread, step->other, step->flag); break;
    }
}

/* Works on copies, since the original shares its cache lines with what the Player writes. */
void sched_steps_take(SchedSteps *steps)
{
    move_steps(steps, &steps->handed_over, &steps->taken);
    const SchedStepList taken = steps->taken;
    const KernelEra era = steps->era;
    SchedBuilder builder = steps->builder;
    for (size_t i = 0; i < taken.count; i++)
        take_step(&builder, era, &taken.at[i]);
    steps->builder = builder;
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

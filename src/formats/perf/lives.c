/* Time on the CPU is weighed as the walk goes. Waits are listed, and weighed once all are known. */
#include "formats/perf/lives.h"

#include "base/alloc.h"
#include "formats/perf/wait_list.h"
#include "model/sched_builder.h"
#include "model/task_state.h"

/* Time that has no samples is laid down in pieces, so that a range gets its part. */
enum { SHORTEST_PIECE = 10 * 1000 * 1000, MOST_PIECES = 64 };

enum { MOST_MISSED_TICKS = 20 };

typedef enum { LIFE_UNSEEN, LIFE_RUNNABLE_AT_START, LIFE_RUNNING, LIFE_WAITING, LIFE_OVER } Stage;

typedef struct {
    Stage stage;
    int16_t cpu;
    uint32_t wait;   /* while it is waiting */
    WaitCause cause; /* of the wait that is about to begin */
    uint32_t stops;  /* samples of switches that no wait has been set against yet */

    int64_t since;                  /* it has been running since the last move, at this time */
    int64_t sums_end, summed_waits; /* what is left of a stretch whose switches were summed */
    int64_t unweighed;              /* time on the CPU that no sample stands for yet */
    int64_t credit;                 /* time that the clock has seen, and no sample stands for yet */
    const Move *last_sample;
} Life;

typedef struct {
    const Waits *waits;
    Builder *builder;
    SchedBuilder sched;
    MetricId wall, off_cpu;
    Life *lives;
    WaitList list;
    int64_t start;
    int64_t period; /* of a clock that hides some mode; else 0 */
} Account;

static StackId mark(Account *self, const char *name)
{
    return builder_stack(self->builder, EMPTY_STACK, builder_mark(self->builder, text_of(name)));
}

static ThreadId id_of(const Account *self, const Life *life)
{
    return (ThreadId)(life - self->lives);
}

/* ---- On the CPU ---- */

static void weigh(Account *self, Life *life, int64_t weight, StackId stack, SampleState state)
{
    if (weight <= 0)
        return;
    life->unweighed -= weight;
    builder_sample(self->builder, &(Sample){ .ts = life->since,
                                             .weight = weight,
                                             .metric = self->wall,
                                             .thread = id_of(self, life),
                                             .stack = stack,
                                             .cpu = life->cpu,
                                             .state = state });
}

static void weigh_hidden(Account *self, Life *life, int64_t weight)
{
    if (weight <= 0)
        return;
    if (!self->waits->hides_kernel) {
        weigh(self, life, weight, mark(self, "[user mode, not sampled]"), SAMPLE_USER);
        return;
    }
    const Location kernel = { .name = builder_string(self->builder, TEXT("[kernel, not sampled]")),
                              .flags = LOCATION_MARK | LOCATION_KERNEL };
    const LocationId location = builder_location(self->builder, &kernel);
    weigh(self, life, weight, builder_stack(self->builder, EMPTY_STACK, location), SAMPLE_KERNEL);
}

/* Where waits were summed, they are taken to be spread evenly. */
static int64_t time_run(Life *life, int64_t now)
{
    const int64_t passed = now - life->since, left = life->sums_end - life->since;
    const int64_t waited =
        passed >= left ? life->summed_waits
                       : (int64_t)((double)life->summed_waits * (double)passed / (double)left);
    life->summed_waits -= waited;
    return passed - waited;
}

/* A clock ticks once a period of running, so a tick that is overdue fell into the hidden mode. */
static void run_until(Account *self, Life *life, int64_t now)
{
    const int64_t piece = MAX((now - life->since) / MOST_PIECES, SHORTEST_PIECE);
    while (life->since < now) {
        const int64_t next = MIN(life->since + piece, now);
        life->unweighed += time_run(life, next);
        life->since = next;
        const int64_t overdue = life->unweighed - life->credit - self->period;
        if (self->period && overdue >= self->period)
            weigh_hidden(self, life, overdue);
    }
}

/* A tick stands for the time since the one before, unless many between them are missing. */
static void weigh_seen(Account *self, Life *life)
{
    const Move *sample = life->last_sample;
    const int64_t weight = self->period ? MIN(life->credit, life->unweighed) : life->unweighed;
    life->credit -= MIN(weight, life->credit);
    int64_t seen = sample ? weight : 0;
    if (sample && sample->kind == MOVE_TICK && weight / MOST_MISSED_TICKS > sample->weight)
        seen = sample->weight;
    if (weight > seen)
        weigh(self, life, weight - seen, mark(self, "[not sampled]"), SAMPLE_USER);
    if (sample)
        weigh(self, life, seen, sample->stack, sample->sample_state);
}

/* ---- Off the CPU ---- */

static Wait *add_wait(Account *self, Life *life, int64_t now, WaitCause cause, uint32_t count)
{
    const uint32_t sampled = MIN(life->stops, count);
    life->stops -= sampled;
    builder_next_id(self->list.count, "waits");
    column_push(&self->list, (Wait){ .start = now,
                                     .cause = cause,
                                     .thread = id_of(self, life),
                                     .count = count,
                                     .unsampled = count - sampled,
                                     .row = NO_ID,
                                     .cpu = life->cpu });
    return column_last(&self->list);
}

static void leave(Account *self, const Life *life, Wait *wait)
{
    sched_builder_leave(&self->sched, wait->start, life->cpu, wait->thread, wait->cause.state);
    wait->row = (uint32_t)self->builder->trace->states.ts.count - 1;
}

/* The switch knows best whether the thread was preempted. */
static WaitCause take_cause(Life *life, TaskState state)
{
    WaitCause cause = life->cause;
    if (!cause.state || state & TASK_PREEMPTED)
        cause.state = state;
    life->cause = (WaitCause){ 0 };
    return cause;
}

static Wait *begin_wait(Account *self, Life *life, int64_t now, WaitCause cause)
{
    life->stage = LIFE_WAITING;
    life->wait = (uint32_t)self->list.count;
    return add_wait(self, life, now, cause, 1);
}

/* One that no recorded switch began. */
static void assume_wait(Account *self, Life *life, int64_t now, WaitCause cause)
{
    Wait *wait = begin_wait(self, life, now, cause);
    wait->unsampled = 0;
    life->cpu = NO_CPU;
    leave(self, life, wait);
}

static void end_wait(Account *self, Life *life, int64_t now)
{
    Wait *wait = &self->list.at[life->wait];
    wait->length = now - wait->start;
    life->since = now;
}

static void add_sum(Account *self, Life *life, const Move *move, int64_t now)
{
    Wait *wait = add_wait(self, life, now, (WaitCause){ .state = move->task_state }, move->count);
    wait->length = move->weight;
    leave(self, life, wait);
    sched_builder_enter(&self->sched, now + move->weight, NO_CPU, move->thread, NO_PRIORITY);
}

static void learn_cause(WaitCause *cause, const Move *move)
{
    if (cause->stack == EMPTY_STACK)
        cause->stack = move->stack;
    if (move->task_state != TASK_UNKNOWN && !cause->function)
        cause->state = move->task_state;
    cause->is_known = true;
}

/* ---- The walk ---- */

static void enter(Account *self, Life *life, int64_t now, int16_t cpu)
{
    sched_builder_enter(&self->sched, now, cpu, id_of(self, life), NO_PRIORITY);
    life->stage = LIFE_RUNNING;
    life->since = now;
    life->cpu = cpu;
}

/* The thread is on that CPU now, whatever was known of it. */
static void see_running(Account *self, Life *life, int64_t now, int16_t cpu)
{
    if (life->stage == LIFE_WAITING) {
        end_wait(self, life, now);
        enter(self, life, now, cpu);
    } else if (life->stage != LIFE_RUNNING) {
        enter(self, life, self->waits->has_span ? self->start : now, cpu);
    }
    run_until(self, life, now);
}

static void switch_in(Account *self, Life *life, int64_t now, int16_t cpu)
{
    if (life->stage == LIFE_RUNNING)
        assume_wait(self, life, life->since, (WaitCause){ .state = TASK_UNKNOWN });
    else if (life->stage == LIFE_RUNNABLE_AT_START)
        assume_wait(self, life, self->start, (WaitCause){ .state = TASK_PREEMPTED });
    else if (life->stage == LIFE_UNSEEN && self->waits->has_span)
        assume_wait(self, life, self->start, (WaitCause){ .state = TASK_SLEEPING });
    see_running(self, life, now, cpu);
}

/* Which CPUs it ran on is not known there. */
static void move_to_cpu(Account *self, Life *life, int64_t now, int16_t cpu)
{
    sched_builder_move(&self->sched, now, life->cpu, cpu, id_of(self, life));
    life->cpu = cpu;
}

static void find(Account *self, Life *life, const Move *move, int64_t now)
{
    if (move->task_state == TASK_RUNNABLE) {
        life->stage = life->stage == LIFE_UNSEEN ? LIFE_RUNNABLE_AT_START : life->stage;
        return;
    }
    if (life->stage == LIFE_UNSEEN)
        assume_wait(self, life, self->start, (WaitCause){ .state = TASK_SLEEPING });
    if (life->stage == LIFE_WAITING && !(self->list.at[life->wait].cause.state & TASK_PREEMPTED))
        learn_cause(&self->list.at[life->wait].cause, move);
    else if (now < life->sums_end)
        learn_cause(&life->cause, move);
}

/* What is left of the time on the CPU lies before a last wait, not after it. */
static void close_life(Account *self, Life *life, int64_t now)
{
    if (life->stage != LIFE_WAITING)
        see_running(self, life, now, life->cpu);
    weigh_seen(self, life);
    weigh_hidden(self, life, life->unweighed);
    if (life->stage == LIFE_WAITING)
        end_wait(self, life, now);
}

static void end_life(Account *self, Life *life, int64_t now)
{
    close_life(self, life, now);
    sched_builder_leave(&self->sched, now, life->stage == LIFE_RUNNING ? life->cpu : NO_CPU,
                        id_of(self, life), TASK_EXITED);
    *life = (Life){ .stage = LIFE_OVER };
}

/* A thread that calls exec takes over the number of its leader, who has exited, and leaves its own
 * without a word. */
static void revive(Account *self, Life *life, int64_t now, int16_t cpu)
{
    const Trace *trace = self->builder->trace;
    const ProcessId process = trace->threads.at[id_of(self, life)].process;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].process == process && self->lives[id].stage == LIFE_RUNNING &&
            trace->threads.at[id].end == NO_NUMBER)
            end_life(self, &self->lives[id], self->lives[id].since);
    enter(self, life, now, cpu);
}

static void follow_running(Account *self, Life *life, const Move *move, int64_t now)
{
    see_running(self, life, now, move->cpu);
    if (move->kind == MOVE_TICK || move->kind == MOVE_USER_TIME)
        life->credit = MIN(life->credit + move->weight, TIME_LIMIT);
    switch ((MoveKind)move->kind) {
    case MOVE_TICK:
    case MOVE_SAMPLE:
        life->last_sample = move;
        weigh_seen(self, life);
        break;
    case MOVE_STOP:
        life->cause = (WaitCause){ 0 };
        learn_cause(&life->cause, move);
        life->stops++;
        break;
    case MOVE_OUT:
        leave(self, life, begin_wait(self, life, now, take_cause(life, move->task_state)));
        break;
    case MOVE_SUMS:
        life->sums_end = now + move->length;
        life->summed_waits = move->weight;
        move_to_cpu(self, life, now, NO_CPU);
        break;
    case MOVE_SUM: add_sum(self, life, move, now); break;
    case MOVE_SUMS_END:
        life->cause = (WaitCause){ 0 };
        move_to_cpu(self, life, now, move->cpu);
        break;
    default: break;
    }
}

static void wake(Account *self, const Move *move, int64_t now)
{
    if (move->other == NO_ID || self->lives[move->other].stage != LIFE_WAITING)
        return;
    if (move->kind == MOVE_WAKE)
        sched_builder_wake(&self->sched, now, move->other, move->thread);
    else
        sched_builder_interrupt(&self->sched, now, move->other, move->thread);
}

static void follow(Account *self, Life *life, const Move *move, int64_t now)
{
    switch ((MoveKind)move->kind) {
    case MOVE_IN: switch_in(self, life, now, move->cpu); break;
    case MOVE_FOUND: find(self, life, move, now); break;
    case MOVE_EXIT: end_life(self, life, now); break;
    case MOVE_BIRTH:
        if (life->stage == LIFE_UNSEEN) {
            begin_wait(self, life, now, (WaitCause){ .state = TASK_RUNNABLE })->unsampled = 0;
            sched_builder_wake(&self->sched, now, move->thread, move->other);
        }
        break;
    case MOVE_BLOCKED:
        life->cause.state = move->task_state;
        life->cause.function = move->function;
        break;
    case MOVE_EXAMPLE:
        add_wait(self, life, now, take_cause(life, move->task_state), 0)->length = move->weight;
        break;
    case MOVE_WAIT: break;
    default: follow_running(self, life, move, now); break;
    }
}

static void walk(Account *self, const Move *move, int64_t now)
{
    Life *life = &self->lives[move->thread];
    if (move->kind == MOVE_WAKE || move->kind == MOVE_INTERRUPT) {
        wake(self, move, now);
    } else if (move->thread != IDLE_THREAD) {
        if (life->stage == LIFE_OVER && (move->kind == MOVE_TICK || move->kind == MOVE_SAMPLE))
            revive(self, life, now, move->cpu);
        if (life->stage != LIFE_OVER)
            follow(self, life, move, now);
    }
}

/* ---- The waits' weights ---- */

static const char *name_of_state(TaskState state)
{
    switch (task_state_class(state)) {
    case STATE_RUNNABLE: return state & TASK_PREEMPTED ? "[preempted]" : "[not yet started]";
    case STATE_BLOCKED: return "[blocked]";
    case STATE_SLEEPING: return "[sleeping]";
    default: return "[records lost]";
    }
}

static void weigh_wait(Account *self, const Wait *wait)
{
    const WaitCause *cause = &wait->cause;
    if (wait->row != NO_ID) {
        ThreadStates *states = &self->builder->trace->states;
        states->state.at[wait->row] = cause->state;
        states->detail.at[wait->row] =
            cause->function && !(cause->state & TASK_PREEMPTED) ? cause->function : NO_ID;
    }
    Sample sample = {
        .ts = wait->start,
        .weight = wait->length,
        .repeats = wait->count - 1,
        .metric = self->wall,
        .thread = wait->thread,
        .stack = cause->stack ? cause->stack : mark(self, name_of_state(cause->state)),
        .cpu = wait->cpu,
        .state = SAMPLE_WAIT,
    };
    builder_sample(self->builder, &sample);
    sample.metric = self->off_cpu;
    builder_sample(self->builder, &sample);
    if (self->waits->stops && wait->unsampled) {
        sample.metric = *self->waits->stops;
        sample.weight = wait->unsampled;
        sample.repeats = wait->unsampled - 1;
        sample.state = SAMPLE_KERNEL;
        builder_sample(self->builder, &sample);
    }
}

void lives_account(const Waits *waits, IdColumn order, Builder *builder, MetricId wall,
                   MetricId off_cpu)
{
    if (!order.count)
        return;
    const int64_t first = waits->times.at[order.at[0]],
                  last = waits->times.at[*column_last(&order)];
    const int64_t start = waits->has_span ? MIN(first, waits->start) : first;
    const int64_t end = MAX(last, waits->end);
    const size_t threads = builder->trace->threads.count;
    Account self = { .waits = waits,
                     .builder = builder,
                     .sched.trace = builder->trace,
                     .wall = wall,
                     .off_cpu = off_cpu,
                     .lives = ALLOC(Life, threads),
                     .start = start,
                     .period = waits->hidden_period };
    for (size_t i = 0; i < threads; i++)
        self.lives[i].cpu = NO_CPU;
    for (size_t i = 0; i < order.count; i++)
        walk(&self, &waits->moves.at[order.at[i]], waits->times.at[order.at[i]]);
    for (Life *life = self.lives; life < self.lives + threads; life++) {
        if (life->stage != LIFE_UNSEEN && life->stage != LIFE_OVER) {
            close_life(&self, life, end);
            facts_include_time(&builder->trace->facts, end, end);
        }
    }

    wait_list_borrow(&self.list);
    for (size_t i = 0; i < self.list.count; i++)
        if (self.list.at[i].count)
            weigh_wait(&self, &self.list.at[i]);
    column_free(&self.list);
    sched_builder_free(&self.sched);
    free(self.lives);
}

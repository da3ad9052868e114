/* Follows each thread on and off the CPU, as far as the moves tell. Where they tell all of it,
 * lives.c does. */
#include "formats/perf/waits.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "formats/perf/lives.h"
#include "model/sched_builder.h"

typedef enum { PLACE_UNKNOWN, PLACE_ON_CPU, PLACE_OFF_CPU } Place;

typedef struct {
    const Move *pending; /* lasts from `since` until the thread is next seen */
    int64_t since;
    int64_t unsampled; /* time on the CPU that no sample stands for yet */
    Place place;
    int16_t cpu;
    TaskState stop_state; /* from the latest stop, for the switch that follows it */
    bool is_followed;     /* its own switches are in the recording */
    bool has_exited;
} ThreadProgress;

typedef struct {
    Builder *builder;
    SchedBuilder sched;
    ThreadProgress *threads;
    bool has[MOVE_KINDS];
    bool has_switches;
    MetricId off_cpu, wall;
    StackId sleeping, preempted; /* for waits that have no stack */
} Walk;

Move waits_move(ThreadId thread, int32_t cpu, MoveKind kind)
{
    return (Move){
        .thread = thread,
        .other = NO_ID,
        .cpu = (int16_t)(cpu < 0 || cpu > MAX_CPU ? NO_CPU : cpu),
        .priority = NO_PRIORITY,
        .task_state = TASK_UNKNOWN,
        .kind = (uint8_t)kind,
    };
}

void waits_add(Waits *waits, int64_t time, const Move *move)
{
    column_push(&waits->moves, *move);
    column_push(&waits->times, time);
}

void waits_add_found(Waits *waits, int64_t time, ThreadId thread, StackId stack, TaskState state)
{
    Move move = waits_move(thread, NO_CPU, MOVE_FOUND);
    move.stack = stack;
    move.task_state = state;
    waits_add(waits, time, &move);
}

static bool is_followed(const Walk *walk, ThreadId thread)
{
    return thread != NO_ID && walk->threads[thread].is_followed;
}

/* Without switch records, a stop is the switch, and names the thread that comes next. */
static bool has_successor(const Walk *walk, const Move *move)
{
    return move->kind == MOVE_STOP && !walk->has_switches && is_followed(walk, move->other);
}

/* ---- The metrics ---- */

static bool is_wait(const Move *move)
{
    return move->kind == MOVE_OUT || move->kind == MOVE_STOP;
}

static void add_sample(Walk *walk, const Move *move, int64_t ts, int64_t weight)
{
    Sample sample = {
        .ts = ts,
        .weight = weight,
        .metric = walk->wall,
        .thread = move->thread,
        .stack = move->stack,
        .cpu = move->cpu,
        .state = move->sample_state,
    };
    if (move->kind == MOVE_OUT)
        sample.stack = move->task_state & TASK_PREEMPTED ? walk->preempted : walk->sleeping;
    if (is_wait(move))
        sample.state = SAMPLE_WAIT;
    builder_sample(walk->builder, &sample);
    if (move->kind != MOVE_TICK && move->kind != MOVE_SAMPLE) {
        sample.metric = walk->off_cpu;
        builder_sample(walk->builder, &sample);
    }
}

static void close_pending(Walk *walk, ThreadProgress *thread, int64_t now)
{
    const Move *move = thread->pending;
    if (!move)
        return;
    thread->pending = NULL;
    int64_t weight = MAX(now - thread->since, 1);
    if (move->kind == MOVE_IN) {
        thread->unsampled = wrapping_add(thread->unsampled, weight);
        return;
    }
    if (move->kind == MOVE_SAMPLE) {
        weight = wrapping_add(weight, thread->unsampled);
        thread->unsampled = 0;
    }
    add_sample(walk, move, thread->since, weight);
}

static bool begins_interval(const Walk *walk, const Move *move)
{
    if (move->kind == MOVE_OUT)
        return !walk->has[MOVE_STOP];
    return move->kind == MOVE_TICK || move->kind == MOVE_SAMPLE || move->kind == MOVE_STOP ||
           move->kind == MOVE_IN;
}

/* A wait lasts from its stop until the thread is next seen on the CPU. Without stops, it starts at
 * the switch. Counters other than clocks say nothing of time, so their samples last until the next
 * too. */
static void weigh(Walk *walk, const Move *move, int64_t now)
{
    ThreadProgress *thread = &walk->threads[move->thread];
    if (move->kind == MOVE_TICK || move->kind == MOVE_WAIT)
        add_sample(walk, move, now, move->weight);
    if (!begins_interval(walk, move))
        return;
    close_pending(walk, thread, now);
    const bool is_measured = move->kind == MOVE_TICK || (walk->has[MOVE_WAIT] && is_wait(move));
    if (!is_measured) {
        thread->pending = move;
        thread->since = now;
    }
}

/* The last switch of a thread that has exited begins no wait. */
static void close_open_waits(Walk *walk, int64_t end)
{
    for (size_t i = 0; i < walk->builder->trace->threads.count; i++) {
        ThreadProgress *thread = &walk->threads[i];
        if (thread->pending && is_wait(thread->pending) && thread->since < end &&
            !thread->has_exited && walk->builder->trace->threads.at[i].tid >= 0 &&
            !(thread->pending->task_state & (TASK_EXITED | TASK_ZOMBIE | TASK_DEAD)))
            close_pending(walk, thread, end);
    }
}

/* ---- The scheduling tables ---- */

static void enter(Walk *walk, ThreadId id, int64_t now, int16_t cpu, int16_t priority)
{
    ThreadProgress *thread = &walk->threads[id];
    sched_builder_enter(&walk->sched, now, cpu, id, priority);
    thread->place = PLACE_ON_CPU;
    thread->cpu = cpu;
    thread->stop_state = TASK_UNKNOWN;
}

static void leave(Walk *walk, ThreadId id, int64_t now, int16_t cpu, TaskState state)
{
    ThreadProgress *thread = &walk->threads[id];
    if (state == TASK_UNKNOWN)
        state = TASK_SLEEPING;
    if (thread->has_exited && !(state & TASK_PREEMPTED))
        state = TASK_EXITED;
    sched_builder_leave(&walk->sched, now, cpu, id, state);
    thread->place = PLACE_OFF_CPU;
}

static void switch_at_stop(Walk *walk, const Move *move, int64_t now)
{
    leave(walk, move->thread, now, move->cpu, move->task_state);
    if (has_successor(walk, move))
        enter(walk, move->other, now, move->cpu, move->priority);
}

static void schedule(Walk *walk, const Move *move, int64_t now)
{
    ThreadProgress *thread = &walk->threads[move->thread];
    switch ((MoveKind)move->kind) {
    case MOVE_TICK:
    case MOVE_SAMPLE:
        if (move->thread != IDLE_THREAD &&
            (walk->has_switches ? thread->place == PLACE_UNKNOWN : thread->place != PLACE_ON_CPU))
            enter(walk, move->thread, now, move->cpu, NO_PRIORITY);
        break;
    case MOVE_STOP:
        thread->stop_state = move->task_state;
        if (!walk->has_switches)
            switch_at_stop(walk, move, now);
        break;
    case MOVE_OUT:
        leave(walk, move->thread, now, move->cpu,
              thread->stop_state != TASK_UNKNOWN ? thread->stop_state : move->task_state);
        thread->stop_state = TASK_UNKNOWN;
        break;
    case MOVE_IN: enter(walk, move->thread, now, move->cpu, NO_PRIORITY); break;
    case MOVE_WAKE:
        if (is_followed(walk, move->other))
            sched_builder_wake(&walk->sched, now, move->other, move->thread);
        break;
    case MOVE_INTERRUPT:
        if (is_followed(walk, move->other))
            sched_builder_interrupt(&walk->sched, now, move->other, move->thread);
        break;
    case MOVE_BIRTH:
        if (thread->is_followed)
            sched_builder_wake(&walk->sched, now, move->thread, move->other);
        break;
    case MOVE_EXIT:
        thread->has_exited = true;
        if (thread->place == PLACE_ON_CPU)
            leave(walk, move->thread, now, thread->cpu, TASK_EXITED);
        break;
    default: break;
    }
}

static StackId marked_stack(Builder *builder, Text name)
{
    return builder_stack(builder, EMPTY_STACK, builder_mark(builder, name));
}

static MetricId derived_metric(Builder *builder, Text name)
{
    const MetricId metric = builder_metric(builder, name, UNIT_NANOSECONDS);
    builder->trace->metrics.at[metric].flags |= METRIC_DERIVED;
    return metric;
}

static void survey(Walk *walk, const Waits *waits)
{
    for (size_t i = 0; i < walk->builder->trace->threads.count; i++)
        walk->threads[i].stop_state = TASK_UNKNOWN;
    for (size_t i = 0; i < waits->moves.count; i++) {
        const Move *move = &waits->moves.at[i];
        walk->has[move->kind] = true;
        if (move->kind == MOVE_STOP || move->kind == MOVE_OUT || move->kind == MOVE_IN)
            walk->threads[move->thread].is_followed = true;
    }
    walk->has_switches = walk->has[MOVE_IN] || walk->has[MOVE_OUT];
}

static void walk_moves(Walk *walk, const Waits *waits, IdColumn order)
{
    const bool has_schedule = walk->has_switches || walk->has[MOVE_STOP];
    if (!walk->has[MOVE_STOP]) {
        walk->sleeping = marked_stack(walk->builder, TEXT("[sleeping]"));
        walk->preempted = marked_stack(walk->builder, TEXT("[preempted]"));
    }
    for (size_t i = 0; i < order.count; i++) {
        const size_t turn = waits->keeps_order ? i : order.at[i];
        const Move *move = &waits->moves.at[turn];
        if (move->thread != IDLE_THREAD)
            weigh(walk, move, waits->times.at[turn]);
        if (has_successor(walk, move) && !waits->keeps_order)
            close_pending(walk, &walk->threads[move->other], waits->times.at[turn]);
        if (has_schedule)
            schedule(walk, &waits->moves.at[order.at[i]], waits->times.at[order.at[i]]);
    }
    if (waits->counts_open_waits)
        close_open_waits(walk, waits->times.at[*column_last(&order)]);
}

/* What a clock that leaves out the kernel has missed, the switches still show. */
static bool tells_whole_lives(const Walk *walk, const Waits *waits)
{
    return waits->has_span || walk->has[MOVE_FOUND] ||
           (waits->hides_kernel && walk->has_switches && walk->has[MOVE_TICK] &&
            !walk->has[MOVE_STOP] && !walk->has[MOVE_WAIT] && waits->counts_open_waits);
}

void waits_finish(Waits *waits, Builder *builder, unsigned jobs)
{
    Walk walk = {
        .builder = builder,
        .sched = { .trace = builder->trace },
        .threads = ALLOC(ThreadProgress, builder->trace->threads.count),
    };
    survey(&walk, waits);
    const bool is_whole = tells_whole_lives(&walk, waits);
    if (is_whole || walk.has_switches || walk.has[MOVE_STOP] || walk.has[MOVE_WAIT]) {
        walk.off_cpu = derived_metric(builder, TEXT("off-cpu"));
        walk.wall = derived_metric(builder, TEXT("wall"));
        IdColumn order = sort_order(waits->times.at, waits->times.count, jobs);
        if (is_whole)
            lives_account(waits, order, builder, walk.wall, walk.off_cpu);
        else
            walk_moves(&walk, waits, order);
        column_free(&order);
    }
    sched_builder_free(&walk.sched);
    free(walk.threads);
    column_free(&waits->moves);
    column_free(&waits->times);
}

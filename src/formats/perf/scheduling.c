/* A tracepoint can name a thread before any sample has shown which one has that number, so those
 * are looked up last. */
#include "formats/perf/scheduling.h"

#include "base/alloc.h"
#include "formats/perf/tracepoints.h"
#include "model/sched_builder.h"

static int64_t period_of_clock(const PerfEvent *clock)
{
    const int64_t rate = (int64_t)MAX(MIN(clock->period, BILLION * UINT64_C(1000)), 1);
    return clock->options & ATTR_FREQUENCY ? MAX(BILLION / rate, 1) : rate;
}

Scheduling scheduling_begin(const PerfMachine *machine, bool has_switches)
{
    const PerfHeader *header = machine->header;
    Scheduling scheduling = {
        .machine = machine,
        .is_recorded = has_switches,
        .era = kernel_era_of(builder_text(header->builder, header->release), KERNEL_SINCE_4_14),
        .waits.keeps_order = header->is_simpleperf,
        .waits.counts_open_waits = !header->is_simpleperf,
    };
    for (size_t i = 0; i < header->events.list.count; i++) {
        const PerfEvent *event = &header->events.list.at[i];
        scheduling.is_recorded |= event->role == ROLE_STOP || event->role == ROLE_WAIT ||
                                  event->options & ATTR_CONTEXT_SWITCH;
        if ((event->role == ROLE_CLOCK || event->role == ROLE_USER_TIME) &&
            event->options & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER)) {
            scheduling.waits.hides_kernel = event->options & ATTR_EXCLUDE_KERNEL;
            scheduling.waits.hidden_period = period_of_clock(event);
        }
        if (event->role == ROLE_STOP)
            scheduling.waits.stops = &event->metric;
    }
    return scheduling;
}

static ThreadId thread_of_kernel_tid(const Scheduling *scheduling, int32_t tid, Moment moment)
{
    const ThreadId known = scheduling->in_namespace && tid
                               ? NO_ID
                               : perf_machine_find_thread(scheduling->machine, tid, moment);
    return known != NO_ID ? known : map_get(&scheduling->by_kernel_tid, (uint32_t)tid, 0);
}

/* A thread's last switch comes after it has lost its tid, which only the tracepoint still has. */
static void identify(Scheduling *scheduling, Move *move, const PerfSample *details, int32_t tid,
                     Moment moment)
{
    if (details->tid < 0) {
        const ThreadId dying = thread_of_kernel_tid(scheduling, tid, moment);
        move->thread = dying != NO_ID ? dying : move->thread;
    } else {
        scheduling->in_namespace |= tid != details->tid;
        map_put(&scheduling->by_kernel_tid, (uint32_t)tid, 0, move->thread);
    }
}

static void read_tracepoint(Scheduling *scheduling, Move *move, const SchedulerFields *fields,
                            const PerfSample *details, Moment moment)
{
    const int32_t own = (int32_t)perf_sample_field(details, fields->own_tid, -1);
    if (own >= 0)
        identify(scheduling, move, details, own, moment);
    const int32_t other = (int32_t)perf_sample_field(details, fields->other_tid, -1);
    if (other >= 0)
        column_push(&scheduling->mentions,
                    (Mention){ scheduling->waits.moves.count, moment, other });

    const int64_t state = perf_sample_field(details, fields->state, -1);
    if (state >= 0)
        move->task_state = task_state_from_kernel((uint64_t)state, scheduling->era);
    move->priority = (int16_t)perf_sample_field(details, fields->other_priority, NO_PRIORITY);
    if (move->kind == MOVE_WAKE &&
        perf_sample_field(details, fields->flags, 0) & TRACEPOINT_IN_INTERRUPT)
        move->kind = MOVE_INTERRUPT;
}

void scheduling_add_sample(Scheduling *scheduling, const PerfEvent *event, const Sample *sample,
                           const PerfSample *details, Moment moment)
{
    static const MoveKind kinds[] = {
        [ROLE_CLOCK] = MOVE_TICK, [ROLE_COUNTER] = MOVE_SAMPLE, [ROLE_STOP] = MOVE_STOP,
        [ROLE_WAKE] = MOVE_WAKE,  [ROLE_WAIT] = MOVE_WAIT,      [ROLE_USER_TIME] = MOVE_USER_TIME,
    };
    if (event->role == ROLE_NONE || sample->ts == NO_NUMBER)
        return;
    Move move = waits_move(sample->thread, sample->cpu, kinds[event->role]);
    move.weight = sample->weight;
    move.stack = sample->stack;
    move.sample_state = (uint8_t)sample->state;
    if (event->role == ROLE_STOP || event->role == ROLE_WAKE)
        read_tracepoint(scheduling, &move, &event->scheduler, details, moment);
    waits_add(&scheduling->waits, sample->ts, &move);
}

void scheduling_add_switch(Scheduling *scheduling, int64_t ts, ThreadId thread, int32_t cpu,
                           uint16_t misc)
{
    Move move = waits_move(thread, cpu, misc & MISC_SWITCH_OUT ? MOVE_OUT : MOVE_IN);
    move.task_state = misc & MISC_SWITCH_PREEMPTED ? TASK_PREEMPTED : TASK_SLEEPING;
    waits_add(&scheduling->waits, ts, &move);
}

static void add_births_and_exits(Scheduling *scheduling)
{
    const PerfMachine *machine = scheduling->machine;
    const Thread *threads = machine->header->builder->trace->threads.at;
    for (size_t i = 0; i < machine->births.count; i++) {
        const Birth birth = machine->births.at[i];
        Move move = waits_move(birth.child, NO_CPU, MOVE_BIRTH);
        move.other = birth.parent;
        if (threads[birth.child].start != NO_NUMBER)
            waits_add(&scheduling->waits, threads[birth.child].start, &move);
    }
    for (size_t i = 0; i < machine->threads.list.count; i++) {
        const History *history = &machine->threads.list.at[i];
        for (size_t k = 0; k < history->count; k++) {
            const Move move = waits_move(history->at[k].id, NO_CPU, MOVE_EXIT);
            if (threads[move.thread].end != NO_NUMBER)
                waits_add(&scheduling->waits, threads[move.thread].end, &move);
        }
    }
}

void scheduling_finish(Scheduling *scheduling, unsigned jobs)
{
    for (size_t i = 0; i < scheduling->mentions.count; i++) {
        const Mention *mention = &scheduling->mentions.at[i];
        scheduling->waits.moves.at[mention->move].other =
            thread_of_kernel_tid(scheduling, mention->tid, mention->moment);
    }
    column_free(&scheduling->mentions);
    map_free(&scheduling->by_kernel_tid);
    if (scheduling->is_recorded)
        add_births_and_exits(scheduling);
    waits_finish(&scheduling->waits, scheduling->machine->header->builder, jobs);
}

/* Turns a scheduler's events into Trace.sched and Trace.states. Calls must come in time order, with
 * times inside TIME_LIMIT. A reader keeps one for each input: `{ .trace = builder->trace }`.
 *
 * Where events were lost, a row in the middle of the trace stays UNFINISHED. Views end such a row
 * where the next one of its CPU or thread begins. */
#pragma once

#include "model/task_state.h"
#include "model/trace.h"

/* Sched.priority where the recording does not give it. */
enum { NO_PRIORITY = INT16_MIN };

typedef struct {
    uint32_t latest;  /* its row in Trace.states, plus one; or 0 */
    uint32_t waiting; /* likewise, the wait that it has not run since */
} SchedThread;

typedef struct {
    Trace *trace;
    IdColumn open_rows; /* by CPU: its row in Trace.sched, plus one; or 0 */
    COLUMN(SchedThread) threads;
    uint64_t mismatches; /* a thread left a CPU that another held: events were lost */
} SchedBuilder;

void sched_builder_free(SchedBuilder *sched);

/* A context switch is a leave and then an enter; either may come alone. With NO_CPU, or a CPU above
 * MAX_CPU, only the thread's state changes. IDLE_THREAD has rows in `sched` but no states. */
void sched_builder_leave(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         TaskState state);
void sched_builder_enter(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         int16_t priority);

/* A thread that runs on is on another CPU from now on. Either may be NO_CPU. */
void sched_builder_move(SchedBuilder *sched, int64_t ts, int32_t from, int32_t to, ThreadId thread);

/* Makes a thread runnable unless it already is, or runs. `waker` may be NO_ID. */
void sched_builder_wake(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId waker);

/* The same, from an interrupt that came while `interrupted` held the CPU. */
void sched_builder_interrupt(SchedBuilder *sched, int64_t ts, ThreadId thread,
                             ThreadId interrupted);

/* Explains the wait that the thread has not run since, if any. `function` may be 0. */
void sched_builder_blocked(SchedBuilder *sched, ThreadId thread, StringId function, bool io_wait);

/* ---- The same in bulk ---- */

typedef enum {
    SCHED_LEAVE,  /* cpu, state; flag: `state` is the kernel's bit mask */
    SCHED_ENTER,  /* cpu, priority */
    SCHED_SWITCH, /* `other` leaves in `state`, a bit mask, and the thread enters */
    SCHED_WAKE,   /* `other` is the waker; flag: in an interrupt */
    SCHED_BLOCK,  /* `other` is the name of a function; flag: for I/O */
} SchedStepKind;

typedef struct {
    int64_t ts;
    ThreadId thread;
    uint32_t other;
    int16_t cpu; /* or NO_CPU */
    uint16_t state;
    int16_t priority;
    uint8_t kind;
    bool flag;
} SchedStep;

void sched_builder_steps(SchedBuilder *sched, const SchedStep *steps, size_t count, KernelEra era);

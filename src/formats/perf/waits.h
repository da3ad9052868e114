/* Time off the CPU. Samples and context switches go in, in any order; out come the metrics
 * `off-cpu` and `wall`, and the scheduling tables. */
#pragma once

#include "model/builder.h"

typedef enum {
    MOVE_TICK,   /* a sample whose weight is time on the CPU */
    MOVE_SAMPLE, /* a sample of some other counter */
    MOVE_STOP,   /* a sample taken as the thread left the CPU, to `other` */
    MOVE_WAIT,   /* a sample whose weight is a wait */
    MOVE_OUT,    /* the two halves of a context switch */
    MOVE_IN,
    MOVE_WAKE,      /* the thread made `other` runnable */
    MOVE_INTERRUPT, /* an interrupt did so, while the thread held the CPU */
    MOVE_BIRTH,     /* `other` started the thread */
    MOVE_EXIT,

    /* The rest come from our own recorder. */
    MOVE_USER_TIME, /* it ran for `weight` in user mode, which a counter's samples stand for */
    MOVE_BLOCKED,   /* the latest stop was in `task_state`, inside the kernel's `function` */
    MOVE_FOUND,     /* it was seen off the CPU */
    MOVE_SUMS,      /* its switches are left out until MOVE_SUMS_END; it waited for `weight` */
    MOVE_SUM,       /* `count` of those waits, of like length, which took `weight` together */
    MOVE_EXAMPLE,   /* the latest stop or finding was of such a wait, of about `weight` */
    MOVE_SUMS_END,
    MOVE_KINDS,
} MoveKind;

typedef struct {
    int64_t weight;
    ThreadId thread;
    union {
        ThreadId other; /* or NO_ID */
        StringId function;
        uint32_t count;
        uint32_t length; /* of MOVE_SUMS: the time until its end */
    };
    StackId stack;
    int16_t cpu;
    int16_t priority;     /* of `other` after a stop, or NO_PRIORITY */
    TaskState task_state; /* in which the thread left, or TASK_UNKNOWN */
    uint8_t sample_state; /* SampleState */
    uint8_t kind;         /* MoveKind */
} Move;

/* A zeroed value has no moves. */
typedef struct {
    COLUMN(Move) moves;
    IntColumn times;
    bool keeps_order;       /* weigh them as they came, like simpleperf, and not by time */
    bool counts_open_waits; /* until the last move; simpleperf drops them */

    bool has_span; /* the recorder has said that it was watching from `start` to `end` */
    int64_t start, end;
    int64_t hidden_period; /* of a clock that leaves out the kernel, or else user mode; or 0 */
    bool hides_kernel;
    const MetricId *stops; /* the metric that counts switches, or NULL */
} Waits;

/* A move about which nothing else is known. */
Move waits_move(ThreadId thread, int32_t cpu, MoveKind kind);

/* `time` is within TIME_LIMIT. */
void waits_add(Waits *waits, int64_t time, const Move *move);

/* At `time` the thread was off the CPU. The wait around that moment gets the state, and the stack
 * unless it has one or this is empty. TASK_RUNNABLE only says that the thread was there. */
void waits_add_found(Waits *waits, int64_t time, ThreadId thread, StackId stack, TaskState state);

/* Adds the results to the builder, and frees the moves. */
void waits_finish(Waits *waits, Builder *builder, unsigned jobs);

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
} MoveKind;

typedef struct {
    int64_t weight;
    ThreadId thread;
    ThreadId other; /* or NO_ID */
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
    bool keeps_order; /* weigh them as they came, like simpleperf, and not by time */
} Waits;

/* A move about which nothing else is known. */
Move waits_move(ThreadId thread, int32_t cpu, MoveKind kind);

/* `time` is within TIME_LIMIT. */
void waits_add(Waits *waits, int64_t time, const Move *move);

/* Adds the results to the builder, and frees the moves. */
void waits_finish(Waits *waits, Builder *builder, unsigned jobs);

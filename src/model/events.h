/* What happened, as tables of equally long columns. Times are nanoseconds on the file's own clock.
 * Every table but Samples is in time order, and a row's position is its id in SQL. */
#pragma once

#include "model/roles.h"

typedef enum {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
    UNIT_BILLIONTHS, /* of a count that has fractions; people are shown the count */
} Unit;

enum { BILLION = 1000000000 };

/* The sizes of a metric's weights add up to no more than this, so that no sum of them overflows,
 * and no difference of two such sums. */
#define WEIGHT_LIMIT ((INT64_C(1) << 62) - 1)

enum {
    METRIC_SLICES = 1 << 0,   /* weighs the slices of the tracks that name it; it has no samples */
    METRIC_DERIVED = 1 << 1,  /* its samples were computed from others, not recorded */
    METRIC_TRACED = 1 << 2,   /* every event was recorded, so few of them are still exact */
    METRIC_MINOR = 1 << 3,    /* the default only if no other has events */
    METRIC_DEVICE = 1 << 4,   /* the time of a device, at the moment and stack of each launch */
    METRIC_UNFOLDED = 1 << 5, /* its samples and stacks were made up to fit the costs of calls */
};

typedef struct {
    int64_t total;
    int64_t count;    /* samples, repeats included, or slices */
    int64_t interval; /* the sampling interval that was asked for, in nanoseconds; or 0 */
    StringId name;
    uint32_t unit; /* Unit */
    uint32_t role; /* MetricRole */
    uint32_t flags;
    uint32_t first_run, run_count; /* in Trace.runs */
} Metric;

/* The first ten are Solaris' microstates. */
typedef enum {
    SAMPLE_USER,
    SAMPLE_KERNEL,
    SAMPLE_TRAP,
    SAMPLE_TEXT_FAULT,
    SAMPLE_DATA_FAULT,
    SAMPLE_KERNEL_FAULT,
    SAMPLE_LOCK,
    SAMPLE_SLEEP,
    SAMPLE_CPU_WAIT,
    SAMPLE_STOPPED,
    SAMPLE_WAIT,
    SAMPLE_TIMED, /* the file says how long the stack was there, but not whether it ran */
    SAMPLE_HYPERVISOR,
    SAMPLE_GUEST_KERNEL,
    SAMPLE_GUEST_USER,
    SAMPLE_STATE_COUNT,
} SampleState;

/* Whether such a sample lasts from its time for `weight` nanoseconds, and is clipped by ranges. */
static inline bool sample_lasts(SampleState state)
{
    return state == SAMPLE_WAIT || state == SAMPLE_TIMED;
}

/* The samples of one metric on one thread, in time order. Runs are sorted by metric, then thread.
 */
typedef struct {
    MetricId metric;
    ThreadId thread;
    uint32_t first, count;
} SampleRun;

typedef struct {
    IntColumn ts;
    IntColumn weight;
    IdColumn stack;
    COLUMN(int16_t) cpu;
    ByteColumn state;
    /* These three are empty if no sample has a value. */
    IntColumn repeats; /* the row stands for this many more samples; `weight` covers them all */
    COLUMN(float) lag; /* milliseconds since the thread's event loop last answered */
    IdColumn args;
} Samples;

enum { MAX_SLICE_DEPTH = UINT16_MAX };

/* A parent comes before its children and contains them, so slices of one track and depth never
 * overlap. Self time is a slice's length less that of its children. */
typedef struct {
    IntColumn ts;
    IntColumn dur; /* 0 for an instant; or UNFINISHED */
    IdColumn track;
    IdColumn name;
    IdColumn category;
    IdColumn parent;
    COLUMN(uint16_t) depth;
    IdColumn args;
    ByteColumn role; /* SliceRole, where name and category do not tell it; else 0, or empty */
    /* The part of `dur` that views leave out, because only the rounding of times puts it past the
     * parent's end or the next slice's start. Empty if no slice has any. */
    COLUMN(uint16_t) overrun;
    /* The thread's CPU clock. Both are empty if no slice has it; a thread_ts of 0 is unknown. */
    IntColumn thread_ts;
    IntColumn thread_dur;
} Slices;

/* A scheduler state is a set of the kernel's letters. No letter is `R`, runnable. */
typedef uint16_t TaskState;
enum {
    TASK_RUNNABLE = 0,
    TASK_SLEEPING = 1 << 0,        /* S */
    TASK_UNINTERRUPTIBLE = 1 << 1, /* D */
    TASK_STOPPED = 1 << 2,         /* T */
    TASK_TRACED = 1 << 3,          /* t */
    TASK_EXITED = 1 << 4,          /* X */
    TASK_ZOMBIE = 1 << 5,          /* Z */
    TASK_PARKED = 1 << 6,          /* P */
    TASK_DEAD = 1 << 7,            /* x */
    TASK_WAKE_KILL = 1 << 8,       /* K */
    TASK_WAKING = 1 << 9,          /* W */
    TASK_NO_LOAD = 1 << 10,        /* N; exactly D with N is spelled I */
    TASK_PREEMPTED = 1 << 11,      /* + */
    TASK_RUNNING = 1 << 12,        /* on a CPU */
    TASK_IO_KNOWN = 1 << 13,       /* the next bit was recorded */
    TASK_IO_WAIT = 1 << 14,
    TASK_UNKNOWN = 1 << 15, /* the end state of a row that did not end */
};

/* Who ran on each CPU. */
typedef struct {
    IntColumn ts;
    IntColumn dur;
    IdColumn thread;
    COLUMN(int16_t) cpu;
    COLUMN(TaskState) end_state;
    COLUMN(int16_t) priority;
} Sched;

typedef struct {
    IntColumn ts;
    IntColumn dur;
    IdColumn thread;
    COLUMN(TaskState) state;
    /* While running, the CPU; while runnable, the waker's ThreadId; else the StringId of the kernel
     * function that blocked. NO_ID if unknown. */
    IdColumn detail;
} ThreadStates;

typedef struct {
    IntColumn ts;
    IdColumn track;
    COLUMN(double) value;
    IdColumn args; /* empty if no value has any */
} Counters;

typedef struct {
    SliceId out, in;
} Flow;

typedef struct {
    int64_t ts;
    ThreadId thread;
    uint32_t priority; /* Android's: 2 verbose to 7 fatal */
    StringId tag;
    StringId message;
} LogLine;

/* Calls that the tracer summed instead of recording each. They count in I/O totals only. */
typedef struct {
    int64_t ts;
    int64_t calls;
    int64_t dur; /* of all together */
    ThreadId thread;
    StringId name;
    StringId category;
    ArgsId args;
} CallSum;

typedef enum {
    LOCK_UNCERTAIN, /* a word that may be a lock or a condition: the stack tells */
    LOCK_MUTEX,
    LOCK_READ_WRITE,
    LOCK_THREAD, /* no lock, but a wait for `holder` to end */
} LockKind;

/* A thread that was found waiting for a lock. These are samples: a long wait has many, and most
 * short ones have none. */
typedef struct {
    int64_t ts;
    int64_t period; /* since the thread was last looked at */
    int64_t address;
    ThreadId thread;
    ThreadId holder;      /* NO_ID if the lock does not say, or the thread is not in the trace */
    StringId name;        /* of the variable; 0 if it is none */
    uint8_t kind;         /* LockKind */
    uint8_t is_abandoned; /* its holder has exited, or was left behind by a fork */
} LockWait;

typedef enum {
    FACT_PACKAGE = 1, /* `number` is its uid */
    FACT_CPU,
    FACT_GPU, /* `name` is that of the track above its own */
    FACT_INTERRUPT,
    FACT_COUNTER,  /* the arguments describe the counters of that name */
    FACT_CLOCK,    /* at the time `number`, the clock of that name showed `value` */
    FACT_METADATA, /* of the recording, for SQL only: `text`, or else `value` */
} SystemFactKind;

/* Of a FACT_CLOCK, by its id in SQL. NULL if there is no such clock. */
static inline const char *clock_name(uint32_t id)
{
    static const char *const names[] = { NULL,        "REALTIME",         "REALTIME_COARSE",
                                         "MONOTONIC", "MONOTONIC_COARSE", "MONOTONIC_RAW",
                                         "BOOTTIME" };
    return id < sizeof names / sizeof *names ? names[id] : NULL;
}

/* Something that a system said of itself. */
typedef struct {
    int64_t number;
    int64_t value;
    StringId name;
    StringId text;
    ArgsId args;
    uint32_t kind;     /* SystemFactKind */
    uint32_t snapshot; /* equal for clocks that were read together */
    uint32_t unused;
} SystemFact;

/* What one stack allocated since the heap's last dump; or, if negative, freed. */
typedef struct {
    int64_t ts;
    int64_t size, count;
    ThreadId thread; /* the main one */
    StackId stack;
    StringId heap;
    uint32_t unused;
} HeapChange;

/* An event as the kernel wrote it, whatever else came of it. These outweigh all other tables, so
 * they are kept only on request. Their times may lie outside the trace's bounds. */
typedef struct {
    int64_t ts;
    ThreadId thread; /* or NO_ID */
    StringId name;
    ArgsId args;
    int16_t cpu;
    uint16_t flags; /* the kernel's common_flags */
} KernelEvent;

/* Counters that the kernel keeps for a process, and reports through one of its threads. They wait
 * for the end of the replay, because only then is it known which process a thread is of. */
#pragma once

#include "formats/ftrace/event.h"
#include "model/builder.h"

typedef struct {
    int64_t ts;
    double value;
    ThreadId thread;
    StringId name;
    bool is_bytes;
} HeldValue;

/* All but `builder` starts as zeros. */
typedef struct {
    Builder *builder;
    COLUMN(HeldValue) values;
    Map owners; /* by address space: a thread that runs in it */
} TaskCounters;

void task_counters_play(TaskCounters *counters, const SystemEvent *event, const TaskValue *value,
                        ThreadId thread);

/* Adds them to the builder, and frees the rest. */
void task_counters_finish(TaskCounters *counters);

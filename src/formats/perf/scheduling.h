/* Turns what a perf.data file says of the scheduler into moves: switch records, the scheduler's
 * tracepoints, forks and exits, and the samples that lie between them. */
#pragma once

#include "formats/perf/machine.h"
#include "formats/perf/sample.h"
#include "formats/perf/waits.h"

/* A move whose other thread is known so far only by the number in a tracepoint. */
typedef struct {
    size_t move;
    Moment moment;
    int32_t tid;
} Mention;

typedef struct {
    const PerfMachine *machine;
    bool is_recorded; /* else samples need not be given */
    KernelEra era;
    Waits waits;
    COLUMN(Mention) mentions;
    Map by_kernel_tid;
    bool in_namespace; /* samples have the tids of a container, and tracepoints the kernel's */
} Scheduling;

Scheduling scheduling_begin(const PerfMachine *machine, bool has_switches);

/* `details` are read only if the event's role is to stop or to wake. */
void scheduling_add_sample(Scheduling *scheduling, const PerfEvent *event, const Sample *sample,
                           const PerfSample *details, Moment moment);

/* `misc` is the switch record's. */
void scheduling_add_switch(Scheduling *scheduling, int64_t ts, ThreadId thread, int32_t cpu,
                           uint16_t misc);

/* As waits_finish. */
void scheduling_finish(Scheduling *scheduling, unsigned jobs);

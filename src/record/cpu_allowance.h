/* How many CPUs the recorded processes may keep busy: those of their affinities together, within
 * the quota of the first one's control group. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* Start with a zeroed one. */
typedef struct {
    cpu_set_t cpus;
    uint32_t quota;
} CpuAllowance;

/* Returns the count so far, or 0 if none is known. */
uint32_t cpu_allowance_add(CpuAllowance *allowance, pid_t pid);

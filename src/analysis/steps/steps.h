/* How a tree of processes spent a stretch of time: what each did, which of them the end waited for,
 * and how many CPUs they left idle. */
#pragma once

#include "analysis/selection/scope.h"
#include "model/process_tree.h"

/* All within the stretch. */
typedef struct {
    Interval life;    /* empty if it lies outside */
    int64_t cpu;      /* on a CPU */
    int64_t busy;     /* on a CPU or waiting for one, with its descendants */
    int64_t alone;    /* with no child alive */
    int64_t critical; /* on the critical path itself, and not through a child */
} StepTimes;

typedef struct {
    Interval time;
    uint32_t node;
} PathPiece;

typedef struct {
    const Trace *trace;
    ProcessTree tree;
    Interval time;           /* the root's part of the stretch */
    COLUMN(StepTimes) times; /* by node */
    COLUMN(PathPiece) path;  /* in time order, and without gaps */

    /* Without scheduling or CPU samples, a process counts as busy while it has no child. */
    bool knows_cpu;
    uint32_t cpus;  /* 0 if unknown */
    double at_once; /* how many were busy, on average */
    double idle;    /* CPUs that none of them wanted, likewise; 0 if unknown */
} Steps;

/* The tree has no nodes if the trace is none. */
Steps steps_new(const Trace *trace, Interval stretch);
void steps_free(Steps *steps);

static inline int64_t interval_length(Interval time)
{
    return time.end - time.start;
}

static inline const Process *steps_process(const Steps *steps, uint32_t node)
{
    return &steps->trace->processes.at[steps->tree.nodes.at[node].process];
}

/* The processes that share a name. */
typedef struct {
    uint32_t longest; /* the node with most time on the path */
    uint32_t runs, critical_runs;
    int64_t cpu, alone, critical;
} Program;

typedef COLUMN(Program) Programs;

/* The one with most time on the path comes first. The caller frees them. */
Programs steps_by_program(const Steps *steps);

/* ---- For steps.c ---- */

void steps_find_path(Steps *steps);

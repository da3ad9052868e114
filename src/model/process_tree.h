/* The processes of a build, a script or a pipeline, as a tree. A reader needs only to give its
 * processes a name, a parent, a start and an end, and if it can a command. */
#pragma once

#include "model/trace.h"

/* The name of a process's counter of resident bytes, and the keys of the settings that say how many
 * CPUs the recorded processes may use, and how many the machine has. */
#define RESIDENT_COUNTER "mem.rss"
#define SETTING_USABLE_CPUS "usable CPUs"
#define SETTING_CPUS "CPUs"

/* Where no CPU time is known: the most steps that ran at once. */
#define SETTING_JOBS "jobs"

typedef struct {
    ProcessId process;
    uint32_t parent; /* a node; NO_ID for the root */
    uint32_t size;   /* its descendants are the nodes that follow, and this counts it too */
    uint32_t depth;
    int64_t start, end; /* within those of the trace */
    bool has_ended;
    bool is_step; /* runs another program than its parent, which a worker or subshell does not */
} ProcessNode;

/* Depth first, with siblings in the order of their starts. */
typedef struct {
    COLUMN(ProcessNode) nodes;
    IdColumn node_of; /* by process; NO_ID outside the tree */
    size_t steps;
} ProcessTree;

/* It has no nodes unless most processes descend from one and began during the recording, and at
 * least two are steps. So one program, a server with workers and a whole system have none; nor has
 * a parallel job, whose ranks stand side by side. */
ProcessTree process_tree_new(const Trace *trace);
void process_tree_free(ProcessTree *tree);

/* NO_ID outside the tree. */
static inline uint32_t process_tree_find(const ProcessTree *tree, ProcessId process)
{
    return process < tree->node_of.count ? tree->node_of.at[process] : NO_ID;
}

/* Names the children of a node `child`. */
#define EACH_CHILD(child, tree, node)                                               \
    for (uint32_t child = (node) + 1; child < (node) + (tree)->nodes.at[node].size; \
         child += (tree)->nodes.at[child].size)

/* How many CPUs its processes could have kept busy; 0 if the trace does not say. */
uint32_t trace_usable_cpus(const Trace *trace);

/* SETTING_JOBS, or 0. */
uint32_t trace_job_count(const Trace *trace);

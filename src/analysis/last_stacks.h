/* Where each thread was at the end of a selection, with like stacks grouped. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "model/task_state.h"

typedef struct {
    ThreadId thread;
    int64_t waited;    /* up to that moment; NO_NUMBER unless its wait lasts until then */
    bool began_before; /* its wait is older than the recording */
} LastPlace;

typedef struct {
    const char *state;   /* "running", "sleeping", "blocked" or "stopped" */
    COLUMN(Frame) lines; /* from the leaf on */
    size_t kernel_count; /* the first so many are the kernel's */
    COLUMN(LastPlace) threads;
} StackGroup;

typedef struct {
    int64_t time;
    COLUMN(StackGroup) groups; /* in the order of their first threads */
} LastStacks;

/* The tree must not be flat, and its metric should be wall time. Threads that have ended by then
 * are left out. Slow. */
LastStacks last_stacks_of(const CallTree *tree);
void last_stacks_free(LastStacks *stacks);

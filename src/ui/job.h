/* Work that a pane does off the input thread. A Job keeps the last finished result, so the pane
 * has something to draw while a newer request runs. The CallTree and Profile that were current at
 * the request stay alive for as long as its work does. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "ui/pane.h"

/* `work` is `size` bytes that hold the request, and then the result too. */
typedef struct {
    size_t size;

    /* On a thread of its own. Runs of one Job never overlap. */
    void (*run)(void *work, const CallTree *tree, const Progress *progress);

    /* On the input thread, when `work` has become the result; the old result is released only
     * afterwards. It is skipped if the request was cancelled or replaced. May be NULL. */
    void (*done)(Pane *pane, void *work);

    /* On the input thread, for every request, even one that never ran. May be NULL. */
    void (*release)(void *work);
} JobType;

typedef struct JobRun JobRun;

/* A zeroed Job is idle. It must not move, so it belongs in a pane's state. */
typedef struct {
    void *result;         /* NULL at first */
    const CallTree *tree; /* from which the result was made */
    JobRun *finished, *running, *waiting;
} Job;

/* Copies `request` (NULL for zeros), and cancels any earlier one. */
void job_start(Job *job, Pane *pane, const JobType *type, const void *request);
void job_cancel(Job *job);
bool job_pending(const Job *job);

/* Cancels, waits for the thread, and releases the result. The Job can be used again. */
void job_free(Job *job);

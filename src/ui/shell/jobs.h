/* The threads of all jobs (ui/job.h), as the event loop sees them. */
#pragma once

#include "ui/browser.h"

typedef struct Jobs Jobs;

/* After this many milliseconds of work the header says so. */
enum { WORKING_DELAY = 50 };

/* A byte is written to `wake_fd` when a job ends. */
Jobs *jobs_new(int wake_fd);

/* Cancels those that run, and waits for them. */
void jobs_stop(Jobs *jobs);
void jobs_free(Jobs *jobs);

/* Delivers the results of those that have ended. */
void jobs_collect(Jobs *jobs);

/* Since when, on terminal_clock, a job that is still wanted has been running or waiting to; or 0.
 */
int64_t jobs_busy_since(Jobs *jobs);

/* Decides whether they are late enough to say so. Returns the milliseconds after which to ask
 * again, or -1. */
int jobs_judge_lateness(Jobs *jobs);
bool jobs_are_late(const Jobs *jobs);

/* A thread for each run of a job. Only `ended` and the progress are shared with it until it ends.
 */
#include "ui/shell/jobs.h"

#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "ui/shell/refresh.h"
#include "ui/term/terminal.h"

struct Jobs {
    COLUMN(JobRun *) runs; /* those that have a thread */
    int wake_fd;
    int64_t busy_since;
    bool late;
};

struct JobRun {
    Job *job;
    Pane *pane;
    const JobType *type;
    void *work;
    Snapshot *snapshot;
    Progress progress;
    pthread_t thread;
    int wake_fd;
    atomic_bool ended;
};

static const CallTree *run_tree(const JobRun *run)
{
    return run->snapshot ? run->snapshot->tree : NULL;
}

static void run_free(JobRun *run)
{
    if (!run)
        return;
    if (run->type->release)
        run->type->release(run->work);
    snapshot_release(run->snapshot);
    free(run->work);
    free(run);
}

static void *run_thread(void *argument)
{
    JobRun *run = argument;
    run->type->run(run->work, run_tree(run), &run->progress);
    run->ended = true;
    (void)!write(run->wake_fd, "", 1);
    return NULL;
}

static void launch_waiting(Job *job)
{
    JobRun *run = job->waiting;
    if (!run || job->running)
        return;
    job->waiting = NULL;
    job->running = run;
    column_push(&run->pane->browser->jobs->runs, run);
    if (pthread_create(&run->thread, NULL, run_thread, run) != 0)
        exhausted("cannot start a thread");
}

static void join(JobRun *run)
{
    Jobs *jobs = run->pane->browser->jobs;
    pthread_join(run->thread, NULL);
    size_t i = 0;
    while (jobs->runs.at[i] != run)
        i++;
    jobs->runs.at[i] = jobs->runs.at[--jobs->runs.count];
    run->job->running = NULL;
}

void job_start(Job *job, Pane *pane, const JobType *type, const void *request)
{
    Jobs *jobs = pane->browser->jobs;
    JobRun *run = ALLOC(JobRun, 1);
    run->job = job;
    run->pane = pane;
    run->type = type;
    run->work = alloc_zeroed(1, type->size);
    run->snapshot = snapshot_hold(refresh_shown(pane->browser));
    run->wake_fd = jobs->wake_fd;
    if (request)
        memcpy(run->work, request, type->size);
    if (!jobs->busy_since)
        jobs->busy_since = terminal_clock();
    job_cancel(job);
    job->waiting = run;
    launch_waiting(job);
}

void job_cancel(Job *job)
{
    if (job->running)
        job->running->progress.cancelled = true;
    run_free(job->waiting);
    job->waiting = NULL;
}

bool job_pending(const Job *job)
{
    return job->waiting || (job->running && !job->running->progress.cancelled);
}

void job_free(Job *job)
{
    job_cancel(job);
    JobRun *run = job->running;
    if (run)
        join(run);
    run_free(run);
    run_free(job->finished);
    *job = (Job){ 0 };
}

static void finish(JobRun *run)
{
    Job *job = run->job;
    join(run);
    if (run->progress.cancelled) {
        run_free(run);
        launch_waiting(job);
        return;
    }
    JobRun *previous = job->finished;
    job->finished = run;
    job->result = run->work;
    job->tree = run_tree(run);
    if (run->type->done)
        run->type->done(run->pane, run->work);
    run_free(previous);
}

void jobs_collect(Jobs *jobs)
{
    /* A callback may start and end other runs, so each search begins afresh. */
    for (size_t i = 0; i < jobs->runs.count; i++) {
        if (jobs->runs.at[i]->ended) {
            finish(jobs->runs.at[i]);
            i = SIZE_MAX;
        }
    }
}

void jobs_stop(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runs.count; i++)
        job_cancel(jobs->runs.at[i]->job);
    while (jobs->runs.count)
        finish(jobs->runs.at[0]);
}

Jobs *jobs_new(int wake_fd)
{
    Jobs *jobs = ALLOC(Jobs, 1);
    jobs->wake_fd = wake_fd;
    return jobs;
}

void jobs_free(Jobs *jobs)
{
    column_free(&jobs->runs);
    free(jobs);
}

int64_t jobs_busy_since(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->runs.count; i++)
        if (job_pending(jobs->runs.at[i]->job))
            return jobs->busy_since;
    return jobs->busy_since = 0;
}

int jobs_judge_lateness(Jobs *jobs)
{
    const int64_t left = jobs->busy_since + WORKING_DELAY - terminal_clock();
    jobs->late = jobs->busy_since && left <= 0;
    return jobs->busy_since && left > 0 ? (int)left : -1;
}

bool jobs_are_late(const Jobs *jobs)
{
    return jobs->late;
}

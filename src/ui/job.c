/* A thread for each run of a job. Only `ended` and the progress are shared with it until it ends.
 */
#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "ui/shell/shell.h"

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
    column_push(&run->pane->browser->shell->runs, run);
    if (pthread_create(&run->thread, NULL, run_thread, run) != 0)
        exhausted("cannot start a thread");
}

static void join(JobRun *run)
{
    Shell *shell = run->pane->browser->shell;
    pthread_join(run->thread, NULL);
    size_t i = 0;
    while (shell->runs.at[i] != run)
        i++;
    shell->runs.at[i] = shell->runs.at[--shell->runs.count];
    run->job->running = NULL;
}

void job_start(Job *job, Pane *pane, const JobType *type, const void *request)
{
    Shell *shell = pane->browser->shell;
    JobRun *run = ALLOC(JobRun, 1);
    run->job = job;
    run->pane = pane;
    run->type = type;
    run->work = alloc_zeroed(1, type->size);
    run->snapshot = snapshot_hold(shell->shown);
    run->wake_fd = terminal_wake_fd(shell->terminal);
    if (request)
        memcpy(run->work, request, type->size);
    if (!shell->busy_since)
        shell->busy_since = terminal_clock();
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

void jobs_collect(Shell *shell)
{
    /* A callback may start and end other runs, so each search begins afresh. */
    for (size_t i = 0; i < shell->runs.count; i++) {
        if (shell->runs.at[i]->ended) {
            finish(shell->runs.at[i]);
            i = SIZE_MAX;
        }
    }
}

void jobs_finish_all(Shell *shell)
{
    for (size_t i = 0; i < shell->runs.count; i++)
        job_cancel(shell->runs.at[i]->job);
    while (shell->runs.count)
        finish(shell->runs.at[0]);
}

bool jobs_busy(const Shell *shell)
{
    for (size_t i = 0; i < shell->runs.count; i++)
        if (job_pending(shell->runs.at[i]->job))
            return true;
    return false;
}

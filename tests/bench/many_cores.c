/* Linked with tracepane, this predicts its time on as many cores as --jobs names, and prints that
 * and the CPU time, in seconds, as the last line of its errors.
 *
 * All tasks run on one thread and are timed, and a clock is set back by what the cores would have
 * done side by side. Starting and joining their threads is done for real. The model knows nothing
 * of memory bandwidth, or of waits for locks in the program or the kernel, so it gives a lower
 * bound. */
#include <stdio.h>
#include <time.h>

#include "base/alloc.h"
#include "base/workers.h"

/* The linker's names for each function, and for what takes its place. */
void real_workers_run(unsigned jobs, size_t count, WorkerTask *task,
                      void *context) __asm__("__real_workers_run");
void timed_workers_run(unsigned jobs, size_t count, WorkerTask *task,
                       void *context) __asm__("__wrap_workers_run");
void timed_pipeline_run(const Pipeline *pipeline, unsigned jobs) __asm__("__wrap_pipeline_run");

static double saved;

static double cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double now(void)
{
    return cpu_time() - saved;
}

/* Sets the clock, forward or back. */
static void go_to(double time)
{
    saved = cpu_time() - time;
}

__attribute__((destructor)) static void print_times(void)
{
    fprintf(stderr, "%.6f %.6f\n", now(), cpu_time());
}

typedef struct {
    unsigned count;
    double free_at[MAX_JOBS];
} Cores;

static void do_nothing(void *context, size_t index, unsigned worker)
{
    (void)context, (void)index, (void)worker;
}

static Cores start_cores(size_t count)
{
    Cores cores = { .count = (unsigned)MAX(count, 1) };
    real_workers_run(cores.count, cores.count, do_nothing, NULL);
    const double start = now();
    for (unsigned core = 0; core < cores.count; core++)
        cores.free_at[core] = start;
    return cores;
}

static unsigned first_free(const Cores *cores)
{
    unsigned first = 0;
    for (unsigned core = 1; core < cores->count; core++)
        first = cores->free_at[core] < cores->free_at[first] ? core : first;
    return first;
}

static void join_cores(const Cores *cores)
{
    double end = 0;
    for (unsigned core = 0; core < cores->count; core++)
        end = MAX(end, cores->free_at[core]);
    go_to(end);
}

void timed_workers_run(unsigned jobs, size_t count, WorkerTask *task, void *context)
{
    Cores cores = start_cores(MIN(jobs, count));
    for (size_t index = 0; index < count; index++) {
        const unsigned core = first_free(&cores);
        go_to(cores.free_at[core]);
        task(context, index, core);
        cores.free_at[core] = now();
    }
    join_cores(&cores);
}

/* Each core has one piece under way, which it fills, decodes and commits. */
void timed_pipeline_run(const Pipeline *pipeline, unsigned jobs)
{
    Cores cores = start_cores(jobs);
    char *pieces = alloc_zeroed(cores.count, pipeline->piece_size);
    size_t filled = 0, committed = 0;
    double filled_at = 0, committed_at = 0;
    for (bool has_more = true, goes_on = true; goes_on && (has_more || committed < filled);) {
        const bool fills = has_more && filled < committed + cores.count;
        const unsigned core = (unsigned)((fills ? filled : committed) % cores.count);
        void *piece = pieces + core * pipeline->piece_size;
        go_to(MAX(cores.free_at[core], fills ? filled_at : committed_at));
        if (!fills) {
            goes_on = pipeline->commit(pipeline->context, piece);
            committed_at = now();
            committed++;
        } else if ((has_more = pipeline->fill(pipeline->context, piece))) {
            filled_at = now();
            filled++;
            pipeline->decode(pipeline->context, piece, core);
        }
        cores.free_at[core] = now();
    }
    join_cores(&cores);
    for (unsigned core = 0; pipeline->release && core < cores.count; core++)
        pipeline->release(pieces + core * pipeline->piece_size);
    free(pieces);
}

#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/alloc.h"

unsigned workers_available(void)
{
    cpu_set_t allowed;
    const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : (unsigned)MIN(cores, MAX_JOBS);
}

typedef struct {
    WorkerTask *task;
    void *context;
    size_t count;
    _Atomic size_t next_index;
    _Atomic unsigned next_worker;
} Crew;

static void *work(void *argument)
{
    Crew *crew = argument;
    const unsigned worker = atomic_fetch_add(&crew->next_worker, 1);
    for (size_t index; (index = atomic_fetch_add(&crew->next_index, 1)) < crew->count;)
        crew->task(crew->context, index, worker);
    return NULL;
}

/* Threads that cannot be started leave their share to the others. */
void workers_run(unsigned jobs, size_t count, WorkerTask *task, void *context)
{
    Crew crew = { .task = task, .context = context, .count = count };
    pthread_t threads[MAX_JOBS];
    const size_t wanted = MIN(MIN(jobs, count), MAX_JOBS);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &crew) == 0)
        started++;
    work(&crew);
    while (started)
        pthread_join(threads[--started], NULL);
}

/* A load is dozens of short passes, and starting threads for each would take longer than the pass
 * on a large machine. So threads stay for a moment, and take a seat in whichever crew has one. */
#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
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

typedef struct Crew {
    WorkerTask *task;
    void *context;
    size_t count;
    _Atomic size_t next_index;

    /* Under the pool's lock. */
    struct Crew *next;
    unsigned seats; /* that are still free */
    unsigned seated, working;
    pthread_cond_t has_finished;
} Crew;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_seats;
    Crew *crews;
    unsigned seats; /* free ones, in all crews */
    unsigned idle;  /* threads, those that are starting included */
} Pool;

#define EMPTY_POOL                                                               \
    {                                                                            \
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_seats = PTHREAD_COND_INITIALIZER \
    }

static Pool pool = EMPTY_POOL;

static void forget_threads(void)
{
    pool = (Pool)EMPTY_POOL;
}

__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}

static void work(Crew *crew, unsigned worker)
{
    for (size_t index; (index = atomic_fetch_add(&crew->next_index, 1)) < crew->count;)
        crew->task(crew->context, index, worker);
}

/* False if none came in time. */
static bool await_seat(void)
{
    enum { PATIENCE_SECONDS = 1 };
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PATIENCE_SECONDS;
    while (!pool.seats && pthread_cond_timedwait(&pool.has_seats, &pool.lock, &limit) == 0)
        continue;
    return pool.seats;
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (await_seat()) {
        Crew *crew = pool.crews;
        while (!crew->seats)
            crew = crew->next;
        crew->seats--;
        pool.seats--;
        pool.idle--;
        crew->working++;
        const unsigned worker = ++crew->seated;
        pthread_mutex_unlock(&pool.lock);
        work(crew, worker);
        pthread_mutex_lock(&pool.lock);
        pool.idle++;
        if (!--crew->working)
            pthread_cond_signal(&crew->has_finished);
    }
    pool.idle--;
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* They outlast the call, so they must take no signal that another thread may come to wait for.
 * Threads that cannot be started leave their share to the others. */
static void start_threads(unsigned count)
{
    static const int faults[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL };
    sigset_t blocked, saved;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    for (pthread_t thread; count && pthread_create(&thread, NULL, serve, NULL) == 0; count--)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_mutex_lock(&pool.lock);
    pool.idle -= count;
    pthread_mutex_unlock(&pool.lock);
}

static void open_crew(Crew *crew)
{
    pthread_mutex_lock(&pool.lock);
    crew->next = pool.crews;
    pool.crews = crew;
    const unsigned seats = crew->seats;
    pool.seats += seats;
    const unsigned missing = pool.seats - MIN(pool.idle, pool.seats);
    const bool needs_most = seats > pool.idle / 2;
    pool.idle += missing;
    pthread_mutex_unlock(&pool.lock);
    if (needs_most)
        pthread_cond_broadcast(&pool.has_seats);
    for (unsigned seat = 0; !needs_most && seat < seats; seat++)
        pthread_cond_signal(&pool.has_seats);
    if (missing)
        start_threads(missing);
}

/* A thread that has not come by now is not waited for. */
static void close_crew(Crew *crew)
{
    pthread_mutex_lock(&pool.lock);
    Crew **link = &pool.crews;
    while (*link != crew)
        link = &(*link)->next;
    *link = crew->next;
    pool.seats -= crew->seats;
    while (crew->working)
        pthread_cond_wait(&crew->has_finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&crew->has_finished);
}

void workers_run(unsigned jobs, size_t count, WorkerTask *task, void *context)
{
    const unsigned wanted = (unsigned)MIN(MIN(jobs, count), MAX_JOBS);
    Crew crew = { task, context, count, .seats = MAX(wanted, 1) - 1,
                  .has_finished = PTHREAD_COND_INITIALIZER };
    if (wanted > 1)
        open_crew(&crew);
    work(&crew, 0);
    if (wanted > 1)
        close_crew(&crew);
}

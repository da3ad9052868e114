/* A program to record: named threads that hold a lock, recurse and sleep, and a child process.
 *
 *     crew [MILLISECONDS]      CPU time for each worker; default 100
 *
 * A profile must show: threads holder-0 and holder-1 working in hold_lock and waiting for its lock;
 * thread diver working in bottom, below DEPTH frames of dive; thread dozer mostly asleep in doze,
 * and otherwise in stir, inlined into blend, inlined into grind; and a child working in offspring.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum { DEPTH = 30, ROUNDS = 200000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t sink;
static long milliseconds = 100;

static int has_used(long allowed)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000 >= allowed;
}

INLINED uint64_t stir(uint64_t value)
{
    return (value ^ value >> 31) * 0x2545F4914F6CDD1Du;
}

INLINED uint64_t blend(uint64_t value)
{
    for (int i = 0; i < ROUNDS; i++)
        value = stir(value);
    return value;
}

SEPARATE void grind(void)
{
    sink = blend(sink | 1);
}

SEPARATE void hold_lock(void)
{
    pthread_mutex_lock(&lock);
    sink = blend(sink | 3);
    pthread_mutex_unlock(&lock);
    sink++;
}

SEPARATE void bottom(void)
{
    sink = blend(sink | 5);
}

SEPARATE void dive(int depth)
{
    if (depth > 1)
        dive(depth - 1);
    else
        bottom();
    sink++;
}

SEPARATE void doze(void)
{
    usleep(3000);
    sink++;
}

SEPARATE void offspring(void)
{
    while (!has_used(milliseconds / 2))
        sink = blend(sink | 7);
}

SEPARATE void *work(void *argument)
{
    const char *name = argument;
    pthread_setname_np(pthread_self(), name);
    while (!has_used(strcmp(name, "dozer") == 0 ? milliseconds / 5 : milliseconds)) {
        if (strcmp(name, "diver") == 0) {
            dive(DEPTH);
        } else if (strcmp(name, "dozer") == 0) {
            doze();
            grind();
        } else {
            hold_lock();
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static char *names[] = { "holder-0", "holder-1", "diver", "dozer" };
    enum { THREADS = sizeof names / sizeof *names };
    milliseconds = argc > 1 ? atol(argv[1]) : milliseconds;
    if (argc > 2) {
        offspring();
        return 0;
    }
    const pid_t child = fork();
    if (child == 0) {
        execl(argv[0], argv[0], argc > 1 ? argv[1] : "100", "child", (char *)NULL);
        _exit(1);
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, names[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return waitpid(child, NULL, 0) != child;
}

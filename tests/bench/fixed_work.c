/* A fixed amount of work on each of N threads, in call stacks of varying depth. It prints the
 * seconds that the work took, which leaves out a recorder's time to start and finish.
 *
 *     fixed_work THREADS ROUNDS */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 1024, STEPS = 200 };

static volatile uint64_t sink;
static long rounds;

__attribute__((noinline)) static uint64_t descend(uint64_t value, unsigned depth)
{
    for (unsigned i = 0; i < STEPS; i++)
        value = (value ^ value >> 31) * 0x2545F4914F6CDD1Du;
    return depth ? descend(value, depth - 1) * value | 1 : value;
}

static void *work(void *unused)
{
    uint64_t value = 1;
    for (long i = 0; i < rounds; i++)
        value = descend(value, (unsigned)(i % 40));
    sink = value;
    return unused;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    const int count = argc == 3 ? atoi(argv[1]) : 0;
    if (count < 1 || count > MOST_THREADS) {
        fputs("usage: fixed_work THREADS ROUNDS\n", stderr);
        return 2;
    }
    rounds = atol(argv[2]);
    pthread_t threads[MOST_THREADS];
    const double start = now();
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%f\n", now() - start);
    return 0;
}

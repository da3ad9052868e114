/* Spends its time in ways that are hard to record. Each argument is a step, and each step prints
 * the seconds that it took.
 *
 *     banter=N N round trips to another thread
 *     chat=N   the same with a nap now and then; it first prints the naps' time
 *     draw=N   N MiB of random bytes, which the kernel computes
 *     spin=N   N million steps in user mode
 *     flush=N  N writes that reach the disk
 *     crowd=N  N more threads, which sleep
 *     hang=0   for ever */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { TRIPS_A_NAP = 500, NAP_MICROSECONDS = 1500 };

static int there[2], back[2];
static char bytes[1 << 20];
static volatile long sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

KEEP static int hear(int from)
{
    char byte;
    return read(from, &byte, 1) == 1;
}

KEEP static double nap(void)
{
    const double start = now();
    usleep(NAP_MICROSECONDS);
    return now() - start;
}

static void *answer(void *unused)
{
    while (hear(there[0]) && write(back[1], "", 1) == 1)
        continue;
    return unused;
}

static double talk(long trips, long trips_a_nap)
{
    pthread_t other;
    if (pipe(there) || pipe(back) || pthread_create(&other, NULL, answer, NULL))
        exit(1);
    double naps = 0;
    for (long i = 1; i <= trips && write(there[1], "", 1) == 1 && hear(back[0]); i++)
        naps += i % trips_a_nap ? 0 : nap();
    close(there[1]);
    pthread_join(other, NULL);
    return naps;
}

static void banter(long trips)
{
    talk(trips, trips + 1);
}

static void chat(long trips)
{
    printf("%f ", talk(trips, TRIPS_A_NAP));
}

KEEP static void draw(long count)
{
    const int fd = open("/dev/urandom", O_RDONLY);
    while (count--)
        sink = read(fd, bytes, sizeof bytes);
}

KEEP static void spin(long count)
{
    for (long i = 0; i < count * 1000000; i++)
        sink += i;
}

KEEP static void flush(long count)
{
    const int fd = open("journal", O_WRONLY | O_CREAT, 0600);
    while (count-- && write(fd, bytes, 4096) > 0)
        fsync(fd);
    close(fd);
}

KEEP static void *hang(void *unused)
{
    while (pause())
        continue;
    return unused;
}

static void crowd(long count)
{
    for (pthread_t thread; count--;)
        pthread_create(&thread, NULL, hang, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } steps[] = {
        { "banter", banter }, { "chat", chat },   { "draw", draw },
        { "spin", spin },     { "flush", flush }, { "crowd", crowd },
    };
    for (int i = 1; i < argc; i++) {
        const double start = now();
        const char *name = strtok(argv[i], "=");
        if (!strcmp(name, "hang"))
            hang(NULL);
        for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
            if (!strcmp(name, steps[k].name))
                steps[k].run(atol(strtok(NULL, "")));
        printf("%f\n", now() - start);
        fflush(stdout);
    }
    return 0;
}

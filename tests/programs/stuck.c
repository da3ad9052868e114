/* Threads that wait for ever, each in a frame of another shape, and one that spins. The main thread
 * says when they are under way, and ends with its input. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink, small = 16, large = 3000;
static int never[2];
static pthread_barrier_t ready;

static inline __attribute__((always_inline)) void hang(void)
{
    char byte;
    sink += read(never[0], &byte, 1);
}

KEEP void idle(void)
{
    hang();
    sink++;
}

KEEP long many(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    hang();
    return a + b + c + d + e + f + g + h + i;
}

KEEP void pushes(void)
{
    sink += many(sink, sink, sink, sink, sink, sink, sink, sink, sink);
}

/* The room that these two leave untouched still holds the frames of their first call. */
KEEP void roomy(int waits)
{
    volatile char room[3000];
    room[0] = 0;
    if (waits)
        hang();
    sink += room[0];
}

KEEP void grown(long size, int waits)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    if (waits)
        hang();
    sink += room[0];
}

KEEP void decoy(int depth, int grows)
{
    if (depth)
        decoy(depth - 1, grows);
    else if (grows)
        grown(small, 0);
    else
        roomy(0);
    sink++;
}

KEEP void fixed(void)
{
    decoy(8, 0);
    roomy(1);
    sink++;
}

KEEP void varying(void)
{
    decoy(8, 1);
    grown(large, 1);
    sink++;
}

/* Its old frames link up with the true ones, so that nothing on the stack tells them apart. */
KEEP void nested(int depth, long size, int waits)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    if (depth)
        nested(depth - 1, size, waits);
    else if (waits)
        hang();
    sink += room[0];
}

KEEP void doubtful(void)
{
    for (volatile int turn = 0; turn < 2; turn++)
        nested(turn ? 0 : 8, turn ? large : small, turn);
}

KEEP void deep(int depth)
{
    volatile char room[1000];
    room[0] = 0;
    if (depth)
        deep(depth - 1);
    else
        hang();
    sink += room[0];
}

KEEP void diver(void)
{
    deep(200);
    sink++;
}

KEEP void on_signal(int number)
{
    hang();
    sink += number;
}

KEEP void signalled(void)
{
    signal(SIGUSR1, on_signal);
    sink += raise(SIGUSR1);
}

KEEP void spin(void)
{
    for (;;)
        sink++;
}

typedef struct {
    const char *name;
    void (*run)(void);
} Part;

KEEP void *play(void *context)
{
    const Part *part = context;
    prctl(PR_SET_NAME, part->name);
    pthread_barrier_wait(&ready);
    part->run();
    return (void *)sink;
}

int main(int count, char **words)
{
    static Part parts[] = {
        { "idle", idle },         { "idle", idle },   { "idle", idle },
        { "pushes", pushes },     { "fixed", fixed }, { "varying", varying },
        { "doubtful", doubtful }, { "diver", diver }, { "signalled", signalled },
        { "spin", spin },
    };
    const unsigned threads =
        sizeof parts / sizeof *parts - !(count > 1 && !strcmp(words[1], "spin"));
    if (pipe(never))
        return 1;
    pthread_barrier_init(&ready, NULL, threads + 1);
    pthread_t thread;
    for (unsigned i = 0; i < threads; i++)
        pthread_create(&thread, NULL, play, &parts[i]);
    pthread_barrier_wait(&ready);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}

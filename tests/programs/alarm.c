/* A program to record: it reads the clock, which lies in the vDSO, inside a signal's handler.
 *
 * A profile must show main, provoke, handle and the vDSO in one stack. */
#include <signal.h>
#include <time.h>

static volatile int calls;

static void handle(int number)
{
    struct timespec now, used = { 0 };
    while (!used.tv_sec && used.tv_nsec < 100000000) {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    calls += number;
}

__attribute__((noinline)) void provoke(void)
{
    raise(SIGUSR1);
    calls++;
}

int main(void)
{
    signal(SIGUSR1, handle);
    provoke();
    return !calls;
}

/* A parent that waits for its child too early. The child "reads" a pipe whose writing end it has
 * not closed, "writes" to one that nobody reads, or just "sleeps". With "threads" it only starts
 * many. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char bytes[1 << 20];

static __attribute__((noinline)) void help(const char *way, const int *ends)
{
    if (strcmp(way, "reads") == 0)
        _exit(read(ends[0], bytes, sizeof bytes) < 0);
    if (strcmp(way, "writes") == 0)
        _exit(write(ends[1], bytes, sizeof bytes) < 0);
    pause();
}

static void *rest(void *nothing)
{
    return nothing;
}

int main(int count, char **words)
{
    int ends[2];
    if (count < 2 || pipe(ends))
        return 1;
    if (strcmp(words[1], "threads") == 0) {
        pthread_t thread;
        for (int i = 0; i < 100; i++)
            if (pthread_create(&thread, NULL, rest, NULL) || pthread_join(thread, NULL))
                return 1;
        return 0;
    }
    if (!fork()) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        printf("%d\n", (int)getpid());
        fflush(stdout);
        help(words[1], ends);
    }
    return wait(NULL) < 0;
}

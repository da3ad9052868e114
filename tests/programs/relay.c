/* `taker` sleeps until `giver` writes to it, and `giver` until its timer rings. */
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static int ends[2];

static void *taker(void *unused)
{
    pthread_setname_np(pthread_self(), "taker");
    for (char byte; read(ends[0], &byte, 1) == 1;)
        continue;
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pipe(ends) || pthread_create(&thread, NULL, taker, NULL))
        return 1;
    pthread_setname_np(pthread_self(), "giver");
    for (int i = 0; i < 5; i++)
        if (usleep(20000) || write(ends[1], "", 1) != 1)
            return 1;
    close(ends[1]);
    return pthread_join(thread, NULL);
}

/* `taker` sleeps until `giver` writes to it, and `giver` until its timer rings. */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static int ends[2];

static void *taker(void *unused)
{
    prctl(PR_SET_NAME, "taker");
    for (char byte; read(ends[0], &byte, 1) == 1;)
        continue;
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pipe(ends) || pthread_create(&thread, NULL, taker, NULL))
        return 1;
    prctl(PR_SET_NAME, "giver");
    for (int i = 0; i < 5; i++)
        if (usleep(20000) || write(ends[1], "", 1) != 1)
            return 1;
    close(ends[1]);
    return pthread_join(thread, NULL);
}

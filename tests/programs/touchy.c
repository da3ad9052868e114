/* Notices any harm. It catches every signal, and waits in calls that fail with EINTR after a stop
 * or the attaching of a debugger. It says "ready", and at the end of its input what it has noticed.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

static atomic_int signals, failures;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void count(int number)
{
    (void)number;
    signals++;
}

static void *poll_nothing(void *milliseconds)
{
    const int fd = epoll_create1(0);
    struct epoll_event event;
    for (;;)
        failures += epoll_wait(fd, &event, 1, (int)(long)milliseconds) != 0;
    return NULL;
}

static void *contend(void *unused)
{
    for (;;) {
        void *volatile block = malloc(1 << 16);
        failures += !block + !!pthread_mutex_lock(&lock) + !!usleep(500);
        failures += !!pthread_mutex_unlock(&lock) + !!usleep(100);
        free(block);
    }
    return unused;
}

int main(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){ .sa_handler = count }, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, poll_nothing, (void *)-1L);
    pthread_create(&thread, NULL, poll_nothing, (void *)3L);
    pthread_create(&thread, NULL, contend, NULL);
    pthread_create(&thread, NULL, contend, NULL);
    puts("ready");
    fflush(stdout);
    char byte;
    for (ssize_t size; (size = read(STDIN_FILENO, &byte, 1));)
        failures += size < 0;
    printf("%d signals, %d failures\n", signals, failures);
    return 0;
}

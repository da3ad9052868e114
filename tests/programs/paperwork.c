/* Reaches files in every way, and writes a number of bytes to each that is its alone. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT = 40, THREADS = 4, ROUNDS = 200 };

static void put(int fd, size_t size)
{
    static const char zeros[1000];
    if (write(fd, zeros, size) != (ssize_t)size)
        exit(1);
}

static int create(const char *name, int flags)
{
    return open(name, O_WRONLY | O_CREAT | flags, 0600);
}

/* The numbers of descriptors pass from thread to thread all the time. */
static void *churn(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "thread-%zu", (size_t)number);
    for (int i = 0; i < ROUNDS; i++) {
        const int fd = create(name, 0);
        put(fd, 100 + (size_t)number);
        close(fd);
    }
    return NULL;
}

static int after_exec(void)
{
    int ends[2];
    put(KEPT, 5);
    if (pipe(ends))
        return 1;
    put(ends[1], 6);
    return 0;
}

int main(int count, char **words)
{
    if (count > 1)
        return after_exec();
    put(STDOUT_FILENO, 1);
    const int first = create("first", O_CLOEXEC), second = create("second", O_CLOEXEC);
    put(first, 2);
    put(fcntl(second, F_DUPFD_CLOEXEC, 20), 3);
    dup2(first, KEPT);
    if (mkdir("below", 0700) || chdir("below") || open("missing", O_RDONLY) >= 0)
        return 1;
    put(openat(open("/", O_RDONLY | O_CLOEXEC), "dev/./null", O_WRONLY | O_CLOEXEC), 4);
    if (!fork())
        return execl(words[0], words[0], "again", NULL);
    int status, ends[2];
    if (wait(&status) < 0 || status || socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return 1;
    put(ends[0], 7);

    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

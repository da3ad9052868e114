/* Preloaded into the program, this makes request number $FAILING_REQUEST for memory or for a thread
 * fail. Without that variable, it prints at the end how many there were. It needs glibc. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static _Atomic long requests;
static long failing;

__attribute__((constructor)) static void start(void)
{
    const char *number = getenv("FAILING_REQUEST");
    requests = 0;
    failing = number ? strtol(number, NULL, 10) : 0;
}

__attribute__((destructor)) static void finish(void)
{
    if (!failing)
        fprintf(stderr, "%ld\n", (long)requests);
}

static bool fails(void)
{
    if (++requests != failing)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : __libc_realloc(block, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return fails() ? EAGAIN : real(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

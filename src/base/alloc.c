#include "base/alloc.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Printed by the last exit handler, once the others have given the terminal back. */
static char last_words[512];

static void say_last_words(void)
{
    if (last_words[0])
        fprintf(stderr, "tracepane: %s\n", last_words);
}

__attribute__((constructor)) static void register_last_words(void)
{
    atexit(say_last_words);
}

void exhausted(const char *format, ...)
{
    static atomic_flag exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&exiting))
        pause();

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_words, sizeof last_words, format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void *checked(void *block)
{
    if (!block)
        exhausted("out of memory; a lower --memory keeps more of a trace on disk");
    return block;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resize(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}

char *alloc_string(const char *string)
{
    return checked(strdup(string));
}

char *alloc_printf(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : string);
}

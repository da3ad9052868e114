/* Heap allocation that cannot return NULL. Running out of memory ends the program with one line
 * and exit status 1, through exit(), so that atexit handlers restore the terminal. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* `count` zeroed objects of `type`, to be released with free(). */
#define ALLOC(type, count) ((type *)alloc_zeroed((count), sizeof(type)))

void *alloc_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *alloc_resize(void *block, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *string) __attribute__((malloc, returns_nonnull));
char *alloc_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Ends the program because memory, disk or 32-bit ids ran out. */
_Noreturn void exhausted(const char *format, ...) __attribute__((format(printf, 1, 2)));

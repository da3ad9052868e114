/* A failure as a value: one line that names the cause and, where there is one, the remedy. */
#pragma once

#include <stdbool.h>

typedef struct {
    char message[1024];
} Error;

/* Sets the message and returns false, for `return fail(error, ...)`. The arguments may include the
 * old message. */
bool fail(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

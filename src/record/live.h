/* Samples a program on a thread of its own, into a window that can be written out at any time. */
#pragma once

#include "record/settings.h"

typedef struct Live Live;

/* `command`, which ends with NULL, is used if settings->pid is 0, and must outlive the result. It
 * runs without the terminal. `length` is the window's, in nanoseconds. */
Live *live_start(const RecordSettings *settings, const char *const *command, int64_t length,
                 Error *error);

/* Ends the command too. */
void live_stop(Live *live);

/* These may be called from any thread. */

/* Whether the program has ended. The window then stays as it is. */
bool live_has_ended(const Live *live);

/* Writes the window to an empty file, as perf.data. Fails with errno set. */
bool live_write(Live *live, int fd);

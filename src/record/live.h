/* Samples a program on a thread of its own, into a window that can be written out at any time. */
#pragma once

#include "analysis/profile.h"
#include "load/load.h"
#include "record/settings.h"

typedef struct Live Live;

/* The arguments must outlive the result. `command`, which ends with NULL, is used if settings->pid
 * is 0. It runs without the terminal. */
Live *live_start(const RecordSettings *settings, const char *const *command,
                 const LoadOptions *load, Error *error);

/* Ends the sampling, with all that it has seen in the window. */
void live_finish(Live *live);

/* Ends the command too. */
void live_stop(Live *live);

/* These may be called from any thread. */

/* False if only /proc is read. live_start has then left the kernel's refusal in its `error`. */
bool live_has_samples(const Live *live);

/* Whether the first records have reached the window. */
bool live_has_begun(const Live *live);

/* Whether the program has ended. The window then stays as it is. */
bool live_has_ended(const Live *live);

/* Writes the window as perf.data to a file in memory, for the caller to close, and loads that. The
 * profile must be freed before the Live, whose binaries it uses. */
Profile *live_load(Live *live, int *fd, Error *error);

/* Copies them into the cache, for a window that is saved. */
void live_keep_binaries(Live *live);

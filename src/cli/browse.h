/* Opening the browser, for the commands that end in it. */
#pragma once

#include "cli/command.h"
#include "ui/feed.h"

/* Browses those files, or ./perf.data if there are none. Without a terminal it prints the summary.
 */
Status browse_paths(Options *options, const char *const *paths, size_t count);

/* Browses what a source delivers. It needs a terminal. */
Status browse_source(Options *options, TraceSource source);

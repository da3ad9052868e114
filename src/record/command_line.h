/* Reads the command line of a process into a note (formats/perf/notes/processes.h). */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

typedef enum {
    LINE_NOTED,
    LINE_EMPTY, /* it is in the middle of an exec, or has ended and awaits its parent */
    LINE_GONE,
} LineOutcome;

/* `parent` is 0 where the kernel's records tell it. A line is cut off at about 60 KiB. */
LineOutcome command_line_note(Buffer *out, pid_t pid, pid_t parent);

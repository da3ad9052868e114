/* A line of ftrace text as a row of Trace.kernel_events. */
#pragma once

#include "formats/ftrace/kernel_rows.h"
#include "formats/systrace/line.h"

/* Each `name=value` is an argument. A marker is a `print`, and its text the argument `buf`, as is
 * that of any event which does not begin with a name. */
void ftrace_line_keep(const FtraceLine *line, KernelRows *rows);

/* The model's invariants, as code. Views rely on them without looking. */
#pragma once

#include "base/error.h"
#include "model/trace.h"

/* For a trace that is built. The error names the first row that breaks one. */
bool trace_check(const Trace *trace, Error *error);

/* Aborts on a broken trace if $TRACEPANE_CHECK is set, as it is in all tests. */
void trace_check_if_asked(const Trace *trace);

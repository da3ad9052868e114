/* The runtimes that generate code, and how each is asked to describe it. */
#pragma once

#include "model/trace.h"

/* Both are clauses to append to a message. One that is not known is empty. */
typedef struct {
    const char *for_names; /* a perf map */
    const char *for_code;  /* a jitdump, which also has lines */
} RuntimeFlags;

/* Those of the runtime that made an object of kind OBJECT_JIT. */
RuntimeFlags runtime_flags(const Trace *trace, const Object *generated);

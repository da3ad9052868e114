/* Unwinds the frames of a JVM's generated code on x86-64, in a sample's own copy of the stack. */
#pragma once

#include "record/runtimes/java/code_cache.h"
#include "symbols/unwind.h"

typedef struct {
    JvmLayout layout;
    JvmCode code;
    JvmMethods methods;
    int64_t now;
    IdColumn frames; /* of the latest step, from the innermost on */
} JvmWalker;

/* What lies inside a frame. */
typedef enum { JVM_INTERRUPTED, JVM_CALLS_NATIVE, JVM_CALLS_JAVA } JvmCallee;

/* Leaves the frame at the state's `pc`, which lies in the JVM's code, and fills `frames` with its
 * methods; a stub has a frame only if it was interrupted. False if the caller cannot be found. */
bool jvm_walker_step(JvmWalker *walker, FrameState *state, JvmCallee callee);

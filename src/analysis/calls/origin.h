/* Whose code a function is: the user's own, or that of a library or the kernel. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef enum { ORIGIN_OWN, ORIGIN_LIBRARY, ORIGIN_KERNEL } Origin;

/* Slow the first time for a function: it may read debug information. */
Origin origin_of(const Profile *profile, FunctionId function);

/* The innermost frame of a stack that is the user's own, inlined or not, with the line at which it
 * stood. Its function is NO_ID if there is none. Slow. */
Frame origin_own_frame(const Profile *profile, StackId stack);

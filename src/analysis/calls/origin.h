/* Whose code a function is: the user's own, or that of a library or the kernel. Each verdict is
 * kept in the Profile, and any thread may ask. In a comparison, ask with the `profile` and `id` of
 * the function's FunctionInfo. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef enum { ORIGIN_OWN, ORIGIN_LIBRARY, ORIGIN_KERNEL } Origin;

/* `options` must outlive the result. */
Origins *origins_new(const Trace *trace, const SymbolOptions *options);
void origins_free(Origins *origins);

/* Slow the first time for a function: it may read debug information. */
Origin origin_of(const Profile *profile, FunctionId function);

/* Never waits, and so suits drawing. It gives the same answer, except that it does without the
 * source path while that is unread, as it can be under `no_inline`. */
Origin origin_at_hand(const Profile *profile, FunctionId function);

/* Whether a function stands for the slices of some name, and not for code. */
bool origin_is_slice(const Profile *profile, FunctionId function);

/* The innermost frame of a stack that is the user's own, inlined or not, with the line at which it
 * stood. Its function is NO_ID if there is none. Slow. */
Frame origin_own_frame(const Profile *profile, StackId stack);

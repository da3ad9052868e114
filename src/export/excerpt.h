/* The trace of a selection: only its events, cut to its ranges, and only the tasks and tracks that
 * those belong to, without what secrets.h finds. Writers take events and tasks from here, and so
 * need no filter of their own. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    /* It has no index. Strings, objects, locations and stacks are borrowed from the original, with
     * their ids, so the tree and its symbols apply; but only those that events refer to may be
     * written. */
    Trace *trace;
    IdColumn slice_stacks; /* by SliceId */
    IdColumn first_levels; /* see excerpt_first_level; empty if all are 0 */
    /* The name of slices that stand for the children that a step dropped, so that their time does
     * not pass to the parent. NO_ID if there are none. */
    StringId stand_in;
    IdColumn threads, processes, tracks; /* by the original's id: ours, or NO_ID; empty if whole */
    Selection view; /* which shows in `trace` what the selection shows in the original */
} Excerpt;

typedef enum {
    EXCERPT_SELECTION,
    EXCERPT_BOTH_SIDES, /* also the range that the selection is compared with in the same trace */
    EXCERPT_WHOLE,      /* the original as it is */
} ExcerptReach;

/* The tree must outlive the result. A slice or wait that spans several ranges gives a piece for
 * each. Callers of what the steps keep stay too, without their arguments, up to the root of a
 * --focus or --subtree. */
Excerpt excerpt_new(const CallTree *tree, ExcerptReach reach);
void excerpt_free(Excerpt *excerpt);

/* The outermost frame of the stack's last location that may be written; NO_ID if all of the stack
 * lies above the selection's root. */
static inline uint32_t excerpt_first_level(const Excerpt *excerpt, StackId stack)
{
    return excerpt->first_levels.count ? excerpt->first_levels.at[stack] : 0;
}

/* Adds a STEP_TIME of the original to a selection of the excerpt. */
void excerpt_add_region(const Excerpt *excerpt, const Trace *from, const char *value,
                        Selection *view);

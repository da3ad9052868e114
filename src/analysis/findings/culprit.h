/* The one function or slice that best explains some weights on stacks. */
#pragma once

#include "analysis/findings/running.h"

typedef struct {
    StackId stack;
    double weight;
} Suspect;

/* A zeroed one is empty. Weights may be negative, to take away what is usual. */
typedef struct {
    COLUMN(Suspect) list;
    Map positions;
} Suspects;

void suspects_add(Suspects *suspects, StackId stack, double weight);
void suspects_free(Suspects *suspects);

/* Adds the time of the selected samples that are not idle, times `scale`. Returns their number. */
int64_t suspects_add_samples(Suspects *suspects, const Running *running, ThreadId thread,
                             Interval time, double scale);

/* Adds the self time of all slices inside one, but for idle ones, times `scale`. */
void suspects_add_slices(Suspects *suspects, const Trace *trace, SliceId outer, double scale);

typedef struct {
    FunctionId function; /* NO_ID if none explains enough */
    double weight;
    bool is_own, is_script;
} Culprit;

/* Of the named functions that hold `least` or more, the innermost; but the user's own come before
 * others, and scripts before their engine. The outermost `skipped` frames of each stack do not
 * count. The tree must not be flat; without suspects it may be NULL. */
Culprit suspects_convict(const Suspects *suspects, const CallTree *tree, double least,
                         uint32_t skipped);

/* What the headers and templates of some compilations cost. Compilations add up, whether or not
 * they ran at once; what nests in its like counts once. */
#pragma once

#include "analysis/selection/slice_choice.h"

/* A header with all that it includes; or a template, with its members and all that they need. */
typedef struct {
    Text name; /* a path, or a template without its arguments; empty if there is none */
    bool has_arguments;
    int64_t time;
    int64_t compilations; /* in which it occurs */
    uint32_t nesting;     /* how many levels below itself it occurs, at most */
    SliceId longest;
} Culprit;

typedef struct {
    int64_t time; /* of all of that role */
    Culprit first;
    Culprit second; /* by its time outside the first */
} CompileCost;

typedef struct {
    int64_t time;
    int64_t count;
    CompileCost headers, templates;
} Compilations;

Compilations compilations_of(const SliceChoice *choice, unsigned jobs);

/* What a compiler's slice worked on, such as a header's path or a template; may be empty. */
Text slice_subject(const Trace *trace, SliceId slice);

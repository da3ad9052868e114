/* Tells whether a slice is one of those that a STEP_DURING or STEP_DURING_ARG means. */
#pragma once

#include "analysis/selection/pattern.h"
#include "analysis/selection/selection.h"

typedef struct {
    const Trace *trace;
    Pattern pattern;
    bool by_argument;
    StringId key;        /* NO_ID if no argument has it */
    ByteColumn verdicts; /* by StringId */
    Buffer value;
} SliceMatch;

/* The step must outlive the result. */
SliceMatch slice_match_new(const Trace *trace, const Step *step);
void slice_match_free(SliceMatch *test);
bool slice_matches(SliceMatch *test, SliceId slice);

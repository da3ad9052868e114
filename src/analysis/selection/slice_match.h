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
} SliceTest;

/* The step must outlive the result. */
SliceTest slice_test_new(const Trace *trace, const Step *step);
void slice_test_free(SliceTest *test);
bool slice_test_passes(SliceTest *test, SliceId slice);

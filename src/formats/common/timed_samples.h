/* Samples of one thread that say when they were taken but not what they weigh. */
#pragma once

#include "model/builder.h"

typedef struct {
    IntColumn ts; /* within TIME_LIMIT, in any order */
    IdColumn stack;
} TimedSamples;

/* Adds them to the metric "cpu", each lasting until the next. The last lasts until `end`, or, if
 * that is NO_NUMBER or earlier, as long as the one before it. Leaves `samples` empty. */
void timed_samples_emit(TimedSamples *samples, int64_t end, ThreadId thread, Builder *builder);

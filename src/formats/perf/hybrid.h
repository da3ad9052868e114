/* A processor with several kinds of core has a PMU for each, and perf splits every event among
 * them: `cycles:P` is recorded as `cpu_core/cycles/P` and `cpu_atom/cycles/P`. */
#pragma once

#include "model/builder.h"

/* The name of the event that this one is a part of, or 0. */
StringId hybrid_whole_name(Builder *builder, Text name);

/* The metric that repeats the samples of all the parts. Make it before theirs, so that it is the
 * default in their place. */
MetricId hybrid_metric(Builder *builder, StringId whole_name);

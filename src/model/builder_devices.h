/* Makes Trace.devices of the slices that are work. Call it from Builder.derive. */
#pragma once

#include "model/builder.h"

#define DEVICE_METRIC "gpu"

typedef struct {
    DeviceWork work;
    int64_t device; /* its number */
} FoundWork;

/* `found` is in the order of the slices. This also gives each device a track above its streams, and
 * adds DEVICE_METRIC: a sample for each piece of work, under its launch. */
void builder_devices(Builder *builder, const FoundWork *found, size_t count);

/* A sampler with no events in the kernel, which may refuse them all, as it does in most containers.
 * Its probes still read /proc. */
#pragma once

#include "record/sampler.h"

/* In place of sampler_open, for processes that run. False if /proc does not show them either. */
bool unsampled_open(Sampler *sampler, const RecordSettings *settings);

static inline bool sampler_is_unsampled(const Sampler *sampler)
{
    return !sampler->rings.count;
}

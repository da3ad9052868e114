/* Exact quantiles of integers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The least of the values that `percent` of them do not exceed; so 0 gives the minimum and 100 the
 * maximum. There must be at least one, and none negative. It takes linear time on any input. */
int64_t quantile(const int64_t *values, size_t count, unsigned percent);

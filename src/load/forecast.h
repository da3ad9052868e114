/* Judges from a few pieces of a huge input whether 32-bit ids can number all that it holds. That
 * takes a moment, where reading up to the limit would take a quarter of an hour. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"

/* Fails only if the inputs seem to be well past a limit. */
bool forecast_fits(const InputList *inputs, const LoadOptions *options, Error *error);

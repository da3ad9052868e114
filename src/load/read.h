/* Passes one input through its reader. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"

/* Reads up to `limit` stored bytes into a new builder. The error names the input. */
Builder *read_input(const InputPath *path, uint64_t limit, Sieve *sieve, const LoadOptions *options,
                    Error *error);

/* Hands what a builder holds to options->show_partial, and consumes it. It may be NULL. */
void read_show_partial(Builder *builder, const LoadOptions *options);

/* Whether a file that could not be read is no recording at all, rather than a damaged one. */
bool input_is_stray(const InputPath *path);

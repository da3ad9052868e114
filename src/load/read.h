/* Passes one input through its reader. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"

/* The error names the input. After a failure the builder may hold part of it. */
bool read_input(Builder *builder, const InputPath *path, const LoadOptions *options, Error *error);

/* The flags that bound a load: memory, the cache, and cutting the trace. */
#pragma once

#include "cli/options.h"

extern const Flag load_flags[];

/* Completes options->load once all flags are parsed, and sets the process's memory budget. */
bool load_flags_apply(Options *options, Error *error);
void load_flags_free(Options *options);

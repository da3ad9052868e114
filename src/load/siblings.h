/* Recordings that a tracer writes as one file for each thread: NAME.1234, NAME.1235 and so on. */
#pragma once

#include "load/inputs.h"

/* Makes one input of each run of such files, if their format reads them together. */
void inputs_join_siblings(InputList *inputs);

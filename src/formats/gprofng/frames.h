/* data.frameinfo: the stacks that events refer to, stored as pieces that share their callers. */
#pragma once

#include "formats/gprofng/experiment.h"

typedef struct Frames Frames;

Frames *frames_read(const Experiment *experiment);

/* Also warns of the stacks that were asked for and not there. */
void frames_free(Frames *frames);

StackId frames_stack(Frames *frames, uint64_t uid, int64_t ts);

/* A hint that the stack will soon be asked for. */
void frames_prefetch(const Frames *frames, uint64_t uid);

/* data.frameinfo: the stacks that events refer to, stored as pieces that share their callers. */
#pragma once

#include "formats/gprofng/experiment.h"

typedef struct Frames Frames;

Frames *frames_read(const Experiment *experiment);

/* Also warns of the stacks that were asked for and not there. */
void frames_free(Frames *frames);

/* For any thread: the number by which a stack with that uid is asked for. */
uint32_t frames_find(const Frames *frames, uint64_t uid);
StackId frames_stack(Frames *frames, uint32_t number, int64_t ts);

/* Hints that those two will soon be called. */
void frames_prefetch_uid(const Frames *frames, uint64_t uid);
void frames_prefetch_stack(const Frames *frames, uint32_t number);

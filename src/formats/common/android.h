/* The keys of the arguments that SurfaceFlinger's frames have, and what Android's names mean. */
#pragma once

#include "model/builder.h"

#define ANDROID_JANK "Jank type"
#define ANDROID_LAYER "Layer name"

/* What a value of ANDROID_JANK says. */
FrameOutcome android_frame_outcome(Text jank);

/* Whether slices of that name have an AppRole. If so, fills all that the name tells of `meaning`.
 */
bool android_name_meaning(Builder *builder, StringId name, AppSlice *meaning);

/* Reads the name of the instant that ends a launch into the fields of that launch. */
bool android_launch_completion(Builder *builder, StringId name, AppSlice *launch);

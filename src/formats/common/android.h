/* The keys of the arguments that SurfaceFlinger's frames have, and what Android's names mean. */
#pragma once

#include "model/builder.h"

#define ANDROID_JANK "Jank type"
#define ANDROID_LAYER "Layer name"

/* What a value of ANDROID_JANK says. */
FrameOutcome android_frame_outcome(Text jank);

typedef enum {
    NAME_PLAIN,
    NAME_MARKS,            /* its slices have an AppRole */
    NAME_COMPLETES_LAUNCH, /* an instant that tells about the launch with the same number */
} NameKind;

/* Unless the name is plain, fills all that it tells of `meaning`. */
NameKind android_name_meaning(Builder *builder, StringId name, AppSlice *meaning);

/* The keys of the arguments that SurfaceFlinger's frames have. */
#pragma once

#include "base/text.h"

#define ANDROID_JANK "Jank type"
#define ANDROID_LAYER "Layer name"

/* Whether a value of ANDROID_JANK says that the frame was missed. */
static inline bool android_is_jank(Text type)
{
    return type.size && !text_is(type, "None") && !text_is(type, "Unspecified");
}

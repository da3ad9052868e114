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

/* Every name of every trace is tested, so nearly all must be turned away by their first two bytes.
 */
typedef struct {
    uint8_t seconds[256]; /* by the first byte: a bit for the low three bits of the second */
} NameSieve;

NameSieve android_name_sieve(void);

static inline bool name_sieve_passes(const NameSieve *sieve, Text name)
{
    return name.size > 1 && sieve->seconds[(uint8_t)name.at[0]] >> (name.at[1] & 7) & 1;
}

/* Unless the name is plain, fills all that it tells of `meaning`. */
NameKind android_name_meaning(Builder *builder, Text name, AppSlice *meaning);

/* The keys of the arguments that SurfaceFlinger's frames have. */
#pragma once

#define ANDROID_JANK "Jank type"
#define ANDROID_LAYER "Layer name"

/* What colour a slice has: that of its name, unless its track gives colours a meaning. */
#pragma once

#include "analysis/apps.h"
#include "ui/browser.h"

Colour slice_colour(const Browser *browser, SliceId slice);

/* The stages of a painting pipeline, in their order. A slice's name starts with that of its stage.
 */
typedef struct {
    Text name;
    Colour colour;
} PaintStage;

/* Beyond the last, its name is empty. */
PaintStage paint_stage(const Trace *trace, size_t index);

/* What colour a slice has: that of its name, unless its track gives colours a meaning. */
#pragma once

#include "analysis/android.h"
#include "ui/browser.h"

Colour slice_colour(const Browser *browser, SliceId slice);

/* The stages of a painting pipeline, in their order. A slice's name starts with that of its stage.
 */
typedef struct {
    const char *name;
    Colour colour;
} PaintStage;

/* NULL beyond the last. */
const PaintStage *paint_stage(size_t index);

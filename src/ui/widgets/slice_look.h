/* How a slice looks. Its colour is that of its name, unless its track gives colours a meaning. */
#pragma once

#include "analysis/apps.h"
#include "ui/browser.h"

Colour slice_colour(const Browser *browser, SliceId slice);

/* Whether so many cells hold a name, or enough of it to tell something. */
bool label_fits(Text name, int cells);

/* The stages of a painting pipeline, in their order. A slice's name starts with that of its stage.
 */
typedef struct {
    Text name;
    Colour colour;
} PaintStage;

/* Beyond the last, its name is empty. */
PaintStage paint_stage(const Trace *trace, size_t index);

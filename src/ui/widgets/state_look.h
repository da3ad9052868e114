/* How the states of threads and samples look. They differ in shape too, for screens without colour.
 */
#pragma once

#include "model/task_state.h"
#include "ui/term/theme.h"

typedef struct {
    uint32_t glyph;
    uint32_t brief_glyph; /* for a state that fills little of its cell */
    Style style;
} StateLook;

StateLook state_look(const Theme *theme, StateClass which);
StateLook state_look_of_sample(const Theme *theme, SampleState state);

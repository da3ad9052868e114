/* Begins and ends of slices, which a reader collects and hands to the builder together. */
#pragma once

#include "model/builder.h"

/* An end has only its time and track, and closes the innermost open slice. */
typedef struct {
    SliceEvent event;
    bool is_end;
} Bracket;

enum { MAX_BRACKETS = 256 };

typedef struct {
    Bracket at[MAX_BRACKETS];
    size_t count;
} Brackets;

/* Does what builder_begin or builder_end would for each, returns what the last of those calls
 * would, and empties the list. */
SliceId builder_brackets(Builder *builder, Brackets *brackets);

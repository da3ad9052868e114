/* Recognising where an event begins from the bytes around it alone: to cut a file into pieces, and
 * to go on after damage. */
#pragma once

#include "base/text.h"

/* The offset of the first event that begins at or after `from`, or TEXT_NOT_FOUND. */
size_t boundary_next(Text text, size_t from);

/* The offset of an event close to the end of the text, or TEXT_NOT_FOUND. It is a guess: an
 * argument can look like an event. */
size_t boundary_last(Text text);

/* How many line feeds the text holds. */
size_t boundary_count_lines(Text text);

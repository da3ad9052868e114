/* Where a line of prose may end. */
#pragma once

#include "base/text.h"

/* Whether the blank at that offset lies between a number and its unit, as in "61.1 ms". */
bool wrap_is_within_amount(Text text, size_t blank);

/* The last blank up to `limit` at which a line may end; TEXT_NOT_FOUND if only the start is one. */
size_t wrap_last_break(Text text, size_t limit);

/* ftrace text, for formats that carry some inside their own. */
#pragma once

#include "formats/format.h"

/* Reads `text` instead of the input's stream. Its threads are those that the input already has,
 * where the ids agree, so call this last. Fails if the text holds no event. */
bool systrace_read_embedded(const Input *input, Stream *text, Error *error);

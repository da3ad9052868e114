/* Another program can cut a file short while it is mapped, and reading what is gone then raises
 * SIGBUS. Any thread may use these. */
#pragma once

#include "base/text.h"

/* From now on, that ends the program with a message instead of a crash. */
void mapping_catch_faults(void);

/* Makes what is gone of these bytes read as zeros, for a reader that expects damage anyway. */
void mapping_guard(Text bytes);

/* Undoes that, before they are unmapped. Does nothing for bytes that are not guarded. */
void mapping_unguard(const void *start);

/* What the fuzzer runs, and what the replay of its findings runs: bytes in, and a crash, a
 * sanitizer's report or abort() if the program mishandles them. */
#pragma once

#include "base/text.h"

typedef struct FuzzTarget FuzzTarget;

/* NULL beyond the last, and for an unknown name. */
const FuzzTarget *fuzz_target_at(size_t index);
const FuzzTarget *fuzz_target_find(const char *name);
const char *fuzz_target_name(const FuzzTarget *target);

/* Whatever loads is analysed: in every way if `thorough`, else in one way that the bytes choose.
 * False if the bytes were refused, or are for another target. */
bool fuzz_target_run(const FuzzTarget *target, Text bytes, bool thorough);

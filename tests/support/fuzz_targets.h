/* What the fuzzer runs, and what the replay of its findings runs: bytes in, and a crash, a
 * sanitizer's report or abort() if the program mishandles them. */
#pragma once

#include "base/text.h"

/* There is one target for each format, and one each for the cache, the config and SQL. NULL beyond
 * the last. */
const char *fuzz_target_name(size_t index);

/* Whatever loads is analysed: in every way if `thorough`, else in one way that the bytes choose.
 * False if the bytes were refused, or are for another target. */
bool fuzz_target_run(const char *target, Text bytes, bool thorough);

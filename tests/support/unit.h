/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* base/error.h has a function of this name. */
#undef fail

#define TEST(name) static void name(void **unused_state __attribute__((unused)))

/* Every trace that a test builds goes through trace_check. */
__attribute__((constructor)) static void check_traces(void)
{
    setenv("TRACEPANE_CHECK", "1", 1);
}

/* A seeded generator, so that a failure repeats. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state >> 24) % limit;
}

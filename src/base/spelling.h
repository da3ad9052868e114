/* Finds the name that a mistyped word stands for. */
#pragma once

#include "base/text.h"

typedef struct {
    Text word;
    const char *nearest; /* NULL while no name was near enough */
    size_t distance;
} Spelling;

/* Among names that are equally near, the first stays. */
void spelling_offer(Spelling *spelling, const char *name);

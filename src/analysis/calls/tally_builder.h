/* What the files that make a Tally share. */
#pragma once

#include "analysis/calls/tally.h"

typedef struct {
    Tally tally;
    Map rows;
    StringPool *names; /* made on first use */
} TallyBuilder;

TallyBuilder tally_builder_new(const CallTree *tree);

/* The row known by these two numbers, made with `key` if there is none. */
uint32_t tally_builder_row(TallyBuilder *builder, uint64_t wide, uint32_t narrow, TallyKey key);

/* A number that is the same for equal names, from whichever profile. */
uint32_t tally_builder_name(TallyBuilder *builder, Text name);

/* Where one measure's weights are added, with `rows` for keys. It holds until a row is made. */
KeySums tally_builder_sums(const TallyBuilder *builder, size_t measure, const uint32_t *rows);

/* Consumes the builder, and leaves out rows without weight. */
Tally tally_builder_finish(TallyBuilder *builder);

/* A weight of the measure's profile, as the tree has it. */
static inline Weight measure_scaled(const Measure *measure, Weight weight)
{
    if (measure->scale != 1)
        weight.value = round_to_int((double)weight.value * measure->scale);
    return weight;
}

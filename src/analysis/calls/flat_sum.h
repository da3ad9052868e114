/* Sums by function, or by any other key of frames, without a call tree: it walks from each stack
 * that has weight to the next. For one table, that is several times as quick. */
#pragma once

#include "analysis/calls/call_tree.h"

/* Whether the tree's selection allows it, and the stacks are shallow enough for it to pay. */
bool flat_sum_suits(const CallTree *tree);

/* The frames of location l have the keys from `first_frame[l]` up to `first_frame[l + 1]`. */
void flat_sum(const CallTree *tree, const Measure *measure, const uint32_t *first_frame,
              const KeySums *sums);

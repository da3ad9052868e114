/* Sums by function without a call tree, by walking each stack that has weight up to its root. For
 * one table of a profile whose stacks hardly repeat, that is several times as quick. */
#pragma once

#include "analysis/calls/call_tree.h"

/* Whether the tree's selection allows it, and the stacks are shallow enough for it to pay. */
bool flat_sum_suits(const CallTree *tree);

/* The keys go by the frames of the tree's flat map. */
void flat_sum(const CallTree *tree, const Measure *measure, const KeySums *sums);

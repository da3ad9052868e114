/* Weights as screens show them: samples that were taken at a known interval are time. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "model/units.h"

/* The nanoseconds that a weight of 1 in a measure stands for, or 0 if it is shown as it is. */
int64_t shown_interval(const CallTree *tree, size_t measure);

/* As units_amount and units_change. */
Figure shown_amount(const CallTree *tree, size_t measure, int64_t value);
Figure shown_change(const CallTree *tree, int64_t change);

/* Whether a selection chose anything, and which of its steps is to blame if not. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef bool SelectsAny(Profile *profile, const Selection *selection);
bool selects_weight(Profile *profile, const Selection *selection);

/* Whether a step chooses anything without the help of others of its kind. Only steps that reshape
 * stacks bear on that. */
bool step_matches(const CallTree *tree, const Measure *measure, size_t index, SelectsAny *selects);

/* Fails with "FLAG FAULT WHERE". */
bool blame_step(const Step *step, const char *fault, const char *where, Error *error);

/* Fails, and names the step, if one matches nothing or the steps leave nothing for a file that
 * holds events, or only sums. */
bool selects_for_export(Profile *profile, const Selection *selection, bool has_events,
                        Error *error);

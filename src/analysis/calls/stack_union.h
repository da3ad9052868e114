/* Makes call nodes of stacks: those that have the same functions become one. */
#pragma once

#include "analysis/calls/stack_map.h"

/* Returns each stack's node, for the caller to free. The result is the same for any `jobs`. */
IdColumn stacks_unite(const Stacks *stacks, const FrameTable *frames, unsigned jobs,
                      CallNodes *nodes);

/* The operators and functions that are quick enough to matter, as SQLite defines them. */
#pragma once

#include "sql/columns/batch.h"

/* From the evaluated operands. A result is SCALAR_UNKNOWN wherever affinity, a conversion of text
 * or an overflow may come into it, and for any other operation. */
void operators_apply(const Batch *batch, const Node *node, Vector *out);

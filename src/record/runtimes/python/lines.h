/* The table in which a code object keeps its lines. */
#pragma once

#include "base/text.h"

/* The line of the instruction at `offset` bytes, in Python 3.MINOR; 0 if it has none. */
uint32_t python_line_at(unsigned minor, Text table, uint32_t first_line, uint64_t offset);

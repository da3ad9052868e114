/* A graph of the bytes read and written each second, along time. */
#pragma once

#include "report/table/table.h"
#include "ui/term/surface.h"

/* `flow` has a row for each of some equal steps of time, with the columns start, end, read and
 * written. Returns the rows that it took, which is 0 where there is no room. */
int bandwidth_draw(Surface surface, const Table *flow);

/* What listings of source and of instructions share: which rows are hot, and jumps between them. */
#pragma once

#include "analysis/calls/tally.h"
#include "ui/widgets/table.h"

/* By how much a row of the tally stands out: its total, or in a comparison its change. */
double heat_of(const Tally *tally, size_t row, bool compared);

/* The greatest heat from row `first` to row `last`. */
double heat_peak(const Tally *tally, size_t first, size_t last, bool compared);

/* Takes ACTION_NEXT_HOT and ACTION_PREVIOUS_HOT. A row is hot from a fiftieth of `peak` on. */
bool heat_jump(Scroll *scroll, Browser *browser, Action action, const Tally *tally, double peak,
               bool compared);

/* The parts of trace_index that make stacks and weigh them. */
#pragma once

#include "model/trace.h"

typedef COLUMN(Total) TotalColumn;

/* What one part found, kept aside while the others still read the trace. */
typedef struct {
    Stacks stacks; /* to be appended to the trace's */
    TotalColumn by_stack;
    TotalColumn by_thread;
} Weighing;

/* Also fills index.slice_stack. */
void index_weigh_slices(Trace *trace, Weighing *weighing);
void index_weigh_samples(const Trace *trace, Weighing *weighing);

/* Moves what both found into the trace. */
void index_store_weighings(Trace *trace, Weighing *samples, Weighing *slices, unsigned jobs);

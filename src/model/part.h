/* A Part is what a builder held, before any sorting or nesting, in columns that can be saved. Parts
 * that were read apart, on other cores or other machines, add up to the trace that reading their
 * inputs in turn would give. */
#pragma once

#include "model/builder.h"
#include "model/cut.h"

typedef struct Part Part;

/* Consumes the builder. */
Part *part_from_builder(Builder *builder);

/* The same, for a part that is saved. It does what it can to spare the machine that absorbs it: the
 * slices are sorted, and the ids in arguments are marked. */
Part *part_sorted_from_builder(Builder *builder, unsigned jobs);

/* One without columns, to be filled from a file. */
Part *part_new(void);
void part_free(Part *part);

/* The trace inside, which is not fit for views. It holds the part's facts and mapping. */
Trace *part_trace(Part *part);

/* As trace_slots. */
ColumnSlots part_slots(Part *part);

/* Does the larger half of builder_absorb ahead of it, given that builder's pool. Any thread may. */
void part_translate(Part *part, StringPool *pool, unsigned jobs);

/* Adds a part to a builder, on the clock of the first that has a time base. `cut` may be NULL. */
void builder_absorb(Builder *builder, Part *part, const Cut *cut, unsigned jobs);

/* What to add to the times of `from` to put them on the clock of `into`. */
static inline int64_t time_base_shift(const TraceFacts *into, const TraceFacts *from)
{
    return into->has_time_base && from->has_time_base ? from->time_base - into->time_base : 0;
}

static inline int64_t time_shifted(int64_t ts, int64_t shift)
{
    return !shift || ts == NO_NUMBER ? ts : time_clamp(time_clamp(ts) + shift);
}

/* Says that some of the part's inputs have no time base, so that their times must not move with
 * those of the others. Such a part can be absorbed only where it needs no shift. */
void part_pin(Part *part);
bool part_fits_clock(const Part *part, const TraceFacts *facts);

/* Gives `facts` the part's time base, unless it has one. Returns the shift of the part's times. */
int64_t part_join_clock(const Part *part, TraceFacts *facts);

/* Widens `facts` to cover the part's events, on its own clock. */
void part_include_times(const Part *part, TraceFacts *facts);

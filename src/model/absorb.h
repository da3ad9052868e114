/* The state of builder_absorb: for each id of the part, the builder's own. */
#pragma once

#include "model/builder_state.h"
#include "model/part.h"
#include "model/tables.h"

typedef struct {
    Builder *into;
    const Trace *from;
    const BuilderState *from_state;
    const Cut *cut;
    int64_t shift; /* from the part's clock to the builder's */

    IdColumn strings, hosts, processes, threads, tracks, objects, locations, stacks, metrics;
    IdColumn slices; /* only if there are flows; NO_ID for one that was cut */
    IdColumn rows;   /* of the table at hand, those that the cut keeps */
    ByteColumn thread_kept, track_kept;
    ByteColumn packed;
} Absorber;

static inline uint32_t absorbed(const IdColumn *ids, uint32_t id)
{
    return id == NO_ID ? NO_ID : ids->at[id];
}

static inline int64_t absorbed_time(const Absorber *absorber, int64_t ts)
{
    return time_shifted(ts, absorber->shift);
}

/* Enters a sample whose row has been stored in its run and in its metric's totals. */
void builder_count_sample(Builder *builder, size_t row, MetricId metric, ThreadId thread);

void absorb_events(Absorber *absorber);

/* map.xml: which code was mapped where, and when. */
#pragma once

#include "formats/gprofng/experiment.h"

typedef struct {
    uint64_t start, end, offset;
    uint64_t reach; /* the highest end of this and all that start before it */
    int64_t mapped, unmapped;
    ObjectId object;
    StringId function; /* of generated code */
} Segment;

typedef struct {
    const Experiment *experiment;
    COLUMN(Segment) list; /* by start */
    IntColumn changes;    /* the times at which some address changed its meaning */
} Segments;

Segments segments_read(const Experiment *experiment);
void segments_free(Segments *segments);

/* Addresses mean the same at all times of one era. Most experiments have only one. */
uint32_t segments_era(const Segments *segments, int64_t ts);

Location segments_locate(const Segments *segments, uint64_t address, int64_t ts);

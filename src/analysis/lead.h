/* Where a row of a view or of a query leads. Whatever does not apply is left zero. */
#pragma once

#include "analysis/place.h"

typedef struct {
    Selection narrowing; /* the steps that keep only what the row stands for */
    Place place;
    Place longest; /* of the events that the row sums */
    bool has_code;
    FunctionId function; /* in the tree from which the row was made */
    uint32_t line;       /* 0 for the hottest */
} Lead;

static inline Lead lead_to_code(FunctionId function, uint32_t line)
{
    return (Lead){ .has_code = function != NO_ID, .function = function, .line = line };
}

static inline void lead_free(Lead *lead)
{
    selection_free(&lead->narrowing);
}

/* The names that profiles give to units. */
#pragma once

#include "model/events.h"

typedef struct {
    Unit unit;
    int64_t factor; /* from the file's numbers to that unit */
} UnitScale;

/* What is no time and no size is a count. */
UnitScale unit_scale_from_name(Text name);

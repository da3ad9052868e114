/* The cycles of a CallGraph. Each is one unit, and so is every function outside them. */
#pragma once

#include "formats/common/call_graph.h"

/* Some of the costs for each of several keys. */
typedef struct {
    IdColumn starts; /* by key, and one more */
    IdColumn costs;
} CostLists;

typedef struct {
    uint32_t count;
    IdColumn of_function; /* a unit calls only those with smaller numbers */
    CostLists inner;      /* by function: its calls to others of its unit */
    CostLists spent;      /* by unit: its own costs, and its calls to other units */
    CostLists entering;   /* by unit: the calls from other units */
} CallUnits;

CallUnits call_units_find(const CallGraph *graph);
void call_units_free(CallUnits *units);

#define EACH_COST(cost, lists, key)                                          \
    for (const uint32_t *cost = (lists)->costs.at + (lists)->starts.at[key]; \
         cost < (lists)->costs.at + (lists)->starts.at[(key) + 1]; cost++)

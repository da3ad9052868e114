/* Profiles that have no stacks, but only each function's own cost and the cost of each call. They
 * are unfolded into stacks that keep all of those exact, so that longer paths are estimates. */
#pragma once

#include "model/builder.h"

/* What a function spends at one place: itself, or in a call. */
typedef struct {
    uint32_t function;
    uint32_t callee; /* or NO_ID */
    LocationId place;
} GraphCost;

/* Start with `builder`. Functions are numbers that the reader chooses, densely from 0. */
typedef struct {
    Builder *builder;
    COLUMN(GraphCost) costs;
    Map cost_ids;
    uint32_t functions;
    IdColumn metrics;
    COLUMN(IntColumn) values; /* by position in `metrics`, then by cost; zeros may be left off */
} CallGraph;

/* The metric's position, which it gets on first use. */
uint32_t call_graph_metric(CallGraph *graph, Text name, Unit unit);

/* The same cost gets the same number. */
uint32_t call_graph_cost(CallGraph *graph, GraphCost cost);
void call_graph_add(CallGraph *graph, uint32_t cost, uint32_t metric, int64_t value);

/* Gives the builder the samples of every metric, and frees the graph. */
void call_graph_finish(CallGraph *graph, ThreadId thread);

/* The pass over a query's root, in pieces on all cores. The pieces take effect in their order, so
 * that no result depends on the number of jobs. */
#pragma once

#include "sql/columns/batch.h"

/* What is done with the rows that meet the conditions. A `part` is `part_size` zeroed bytes at
 * first, and serves one piece after another. */
typedef struct {
    size_t part_size;
    void (*add)(void *result, void *part,
                Batch *batch);                /* on any thread; must not change `result` */
    void (*commit)(void *result, void *part); /* after each piece, one at a time */
    void (*release)(void *part);
    void (*condense)(void *result, void *part); /* if given, between the first two; as `add` */
} Sink;

void pass_run(Run *run, const Query *query, const Sink *sink, void *result);

/* Appends all those rows of the root. */
void pass_list(Run *run, const Query *query, IdColumn *rows);

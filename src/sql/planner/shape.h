/* Divides one SELECT between the columns and SQLite, which gets far fewer rows, and evaluates the
 * items, HAVING, ORDER BY and LIMIT on those. */
#pragma once

#include "sql/planner/bind.h"

typedef struct {
    Query *query;

    /* What is left to SQLite. */
    const Named *items;
    Nodes conditions, groups, order;
    Node *having;
} Division;

/* `select` is given if its ORDER BY and LIMIT are the core's own. `is_result` says that nothing
 * around the core could narrow it. False if nothing is to be gained. */
bool shape_divide(Binder *binder, const With *with, const SqlCore *core, const SqlSelect *select,
                  bool is_result, Division *division);

/* The position of the output that stands for a node, or NO_ID. */
size_t shape_find_output(const Query *query, const Node *node);

/* Whether the columns can compute that aggregate. */
bool total_is_known(const Node *total);

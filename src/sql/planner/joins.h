/* Finds the table of a join from which every other is reached by its id. */
#pragma once

#include "sql/planner/bind.h"

/* Sets the query's root and steps, with each condition as early as it can be. False if there is no
 * such table. */
bool joins_order(Binder *binder, Query *query);

/* A bit for each of the query's own. */
uint32_t joins_sources(const Query *query);

static inline bool node_is_equality(const Node *node)
{
    return node->kind == NODE_OPERATION && node->syntax->kind == EXPR_EQUAL;
}

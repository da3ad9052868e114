/* A subquery that totals the rows whose columns equal something outside it is grouped by those
 * columns, once, and each row outside looks its group up. */
#pragma once

#include "sql/planner/bind.h"

/* For a scalar subquery, EXISTS, or IN; the last gives false where it should give NULL. NULL if the
 * subquery is of another form. */
Node *lookup_bind(const NameScope *scope, const SqlExpr *expr);

/* For a join with a grouped query, on all of its keys: gives the columns, or NULL. */
Named *lookup_join(const NameScope *scope, const SqlFrom *from, const SqlNamedQuery *named,
                   const With *around);

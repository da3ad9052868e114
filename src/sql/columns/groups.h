/* GROUP BY and DISTINCT. */
#pragma once

#include "sql/columns/total.h"

typedef struct {
    IdColumn shown; /* by group: 1 + the row of the root that bare columns come from, or 0 */
    COLUMN(RunningTotal) totals; /* by group, and then by total */
} Ledger;

/* A group's number is that of the tuple of its keys. */
typedef struct Groups {
    Run *run;
    const Query *query;
    Tuples keys;
    IdColumn order; /* the groups, as they first came; without keys, there always is one */
    Ledger ledger;
    double magnitude;    /* no sum so far has been further from 0; infinite once one has a real */
    COLUMN(Tuples) seen; /* by total: the pairs of group and value, for DISTINCT */
} Groups;

Groups *groups_find(Run *run, const Query *query);
void groups_free(Groups *groups);

/* The group NO_ID has no rows. */
static inline Scalar groups_total(const Groups *groups, uint32_t group, size_t which)
{
    const Nodes totals = groups->query->totals;
    const RunningTotal *total = group == NO_ID
                                    ? &(RunningTotal){ 0 }
                                    : &groups->ledger.totals.at[group * totals.count + which];
    return total_result(totals.at[which]->function, total);
}

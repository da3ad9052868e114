/* Slices that repeat, under the same parents and mostly at one length, with those among them that
 * took far longer. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    StackId stack;
    uint32_t count;
    int64_t median, p90;
    int64_t limit;     /* the length from which one is an outlier */
    IdColumn usual;    /* a random few hundred of the others */
    IdColumn outliers; /* none of them is a warming-up */
    SliceId longest;
    int64_t excess; /* of the outliers over the median */
} Repeat;

typedef COLUMN(Repeat) Repeats;

/* Those of the tree's selection that have outliers, the greatest excess first. If slices inside
 * outliers are outliers too, they are left out. */
Repeats repeats_find(const CallTree *tree, const Progress *progress);
void repeats_free(Repeats *repeats);

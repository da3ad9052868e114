/* The columns that show a row's weights. They come first in a table, and depend on the tree's
 * measures alone, so every view gains several metrics and comparisons from this one place. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "report/table/table.h"

typedef enum {
    LAYOUT_FLAT,  /* self, then total */
    LAYOUT_TREE,  /* total, then self */
    LAYOUT_LINES, /* likewise, without shares */
    LAYOUT_TOTAL, /* where self would say the same */
} WeightLayout;

typedef struct WeightColumn WeightColumn;

typedef struct {
    const CallTree *tree;
    WeightLayout layout;
    COLUMN(WeightColumn) columns;
} WeightColumns;

/* Adds them to a table that has no columns yet. The first is the one to sort by. */
WeightColumns weight_columns_add(Table *table, const CallTree *tree, WeightLayout layout);
void weight_columns_free(WeightColumns *columns);

/* `self` and `total` have one weight for each measure. */
Cell weight_columns_cell(const WeightColumns *columns, size_t column, const Weight *self,
                         const Weight *total);

/* Whether the row is a change that sampling explains. */
bool weight_columns_dim(const WeightColumns *columns, const Weight *self, const Weight *total);

/* The tables of a CallTree. Their columns follow its measures: self and total for each metric, with
 * ratios between metrics; or base, new and change in a comparison. */
#pragma once

#include "analysis/calls/outline.h"
#include "analysis/calls/tally.h"
#include "report/table/table.h"

typedef enum {
    GROUP_FUNCTIONS,
    GROUP_OBJECTS,
    GROUP_FILES,
    GROUP_LINES,
    GROUP_ADDRESSES,
    GROUP_CATEGORIES,
    GROUP_THREADS,
    GROUP_PROCESSES,
    GROUP_STATES,
    GROUP_NEIGHBOURS, /* only for weight_table_of */
    GROUP_RELATIONS,  /* only for neighbour_table */
} Grouping;

/* Tallies and sorts, heaviest first. The tree must outlive the table. */
Table *weight_table(const CallTree *tree, Grouping grouping);
Table *weight_table_unsorted(const CallTree *tree, Grouping grouping);

/* The same for a tally that the table takes over, and without sorting. */
Table *weight_table_of(const CallTree *tree, Grouping grouping, Tally tally);

/* Callers, the fragment itself, and callees, with a column that says which is which. */
Table *neighbour_table(const CallTree *tree, const FunctionId *fragment, size_t length);

/* The column by which such a table is sorted at first. */
enum { WEIGHT_TABLE_MAIN_COLUMN = 0 };

/* Its rows are the table's rows. */
const Tally *weight_table_tally(const Table *table);

/* A table whose row numbers are the BranchIds of an outline, which must outlive it. It has no
 * positions until the caller fills `order` and sets `row_count`. */
Table *outline_table(const Outline *outline);

/* Every branch down to `least_share` of the selection, depth first, up to `limit` rows. */
Table *outline_table_expanded(Outline *outline, double least_share, size_t limit);

/* The source of a function, with weights. */
typedef struct {
    Table *table; /* row N is line N + 1 of the file; without its text, the lines with weight */
    Text path;    /* as it was compiled; empty if the function has no lines */
    FileId file;
    const SourceText *text; /* NULL if the function has no lines */
    const char *problem;    /* why there are no lines or no text, with the remedy; else NULL */
    size_t hottest_row;
    size_t first_row, last_row; /* of the function, as far as that is known */
    Tally lines;                /* by row, for all functions: `line`, and `function` or NO_ID */
} SourceListing;

/* Slow. The listing shows the file that holds most of the function's weight. */
SourceListing source_listing(const CallTree *tree, FunctionId function);
void source_listing_free(SourceListing *listing);

/* Sorting the builder's slices, in two steps so that nesting need not wait for the second. */
#pragma once

#include "model/builder_state.h"

/* Until slices are nested, this depth marks those of builder_slice_comes_first. */
enum { DEPTH_OF_FORERUNNER = MAX_SLICE_DEPTH };

/* Sorts the columns ts, dur, track and depth, drops the parents, and returns the order for the
 * rest. If the slices are in order already, it changes nothing and the result is empty. */
IdColumn slice_order_sort_times(Builder *builder, unsigned jobs);

/* Sorts the other columns, and renumbers the slices that flows name. */
void slice_order_sort_details(Builder *builder, const IdColumn *order, unsigned jobs);

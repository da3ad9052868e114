/* Puts slices in time order, with parents before the children that start with them. */
#pragma once

#include "model/builder_state.h"

/* Until slices are nested, this depth marks those of builder_slice_comes_first. */
enum { DEPTH_OF_FORERUNNER = MAX_SLICE_DEPTH };

/* Sorts the slices, drops their parents, and renumbers those that flows name. If they are in order
 * already, it changes nothing and returns false. */
bool slice_order_sort(Builder *builder, unsigned jobs);

/* Sorts by time alone, for a builder that is to become a Part. Ties keep the order in which they
 * came, so the finished trace is the same. */
void slice_order_presort(Builder *builder, unsigned jobs);

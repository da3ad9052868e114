/* Orders a result by its query's keys, whose scalars it has. */
#pragma once

#include "sql/columns/result.h"

/* Rows that tie keep their order. */
void order_sort(Result *result);

/* The first row after `first`, up to `end`, that differs from it in the first `key_count` keys. */
size_t order_end_of_equals(const Result *result, size_t first, size_t end, size_t key_count);

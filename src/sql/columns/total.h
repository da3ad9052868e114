/* count, sum, avg, total, min and max. Reals are added in the order and the way that SQLite adds
 * them, so that the last digit agrees too. */
#pragma once

#include "sql/columns/run.h"

/* A zeroed total has seen nothing. */
typedef struct {
    int64_t bits; /* the sum while it is an integer, or the extreme */
    double real, error;
    uint32_t count;
    SqlType type;
} RunningTotal;

/* Any case, though slowly. */
void total_add_number(Run *run, NodeFunction function, RunningTotal *total, Scalar value);

/* Doubles hold the integers up to here, so that adding them leaves no error. */
#define EXACT_IN_REAL (INT64_C(1) << 52)

static inline bool is_exact_in_real(int64_t integer)
{
    return integer > -EXACT_IN_REAL && integer < EXACT_IN_REAL;
}

/* For min and max, gives whether the columns beside it are to come from this row. */
static inline bool total_add(Run *run, NodeFunction function, RunningTotal *total, Scalar value)
{
    if (!value.type)
        return !total->count;
    total->count++;
    if (function == FUNCTION_MIN || function == FUNCTION_MAX) {
        const int order =
            run_compare(run, value, (Scalar){ .bits = total->bits, .type = total->type });
        if (total->type && (function == FUNCTION_MIN ? order >= 0 : order <= 0))
            return false;
        total->bits = value.bits;
        total->type = value.type;
    } else if (function == FUNCTION_COUNT) {
        return false;
    } else if (!total->type && value.type == SQL_INTEGER && is_exact_in_real(value.bits) &&
               is_exact_in_real(total->bits)) {
        total->bits += value.bits;
    } else {
        total_add_number(run, function, total, value);
    }
    return true;
}

/* The sum as a real. */
static inline double total_real(const RunningTotal *total)
{
    if (!total->type)
        return (double)total->bits;
    return __builtin_isfinite(total->error) ? total->real + total->error : total->real;
}

static inline Scalar total_result(NodeFunction function, const RunningTotal *total)
{
    switch (function) {
    case FUNCTION_COUNT: return integer_scalar(total->count);
    case FUNCTION_TOTAL: return real_scalar(total_real(total));
    case FUNCTION_AVG:
        return total->count ? real_scalar(total_real(total) / total->count) : NULL_SCALAR;
    case FUNCTION_SUM:
        if (total->type == SQL_REAL)
            return real_scalar(total_real(total));
        return total->count ? integer_scalar(total->bits) : NULL_SCALAR;
    default: return (Scalar){ .bits = total->bits, .type = total->type };
    }
}

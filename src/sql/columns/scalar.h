/* A value of SQL in two words. Equal text has equal bits. */
#pragma once

#include "base/map.h"
#include "sql/value.h"

/* In place of a type: only SQLite can tell the value. */
#define SCALAR_UNKNOWN SQL_BLOB

typedef struct {
    union {
        int64_t bits; /* an integer, or the number of some text (run.h); 0 for NULL */
        double real;
    };
    SqlType type;
} Scalar;

typedef COLUMN(Scalar) ScalarColumn;

#define NULL_SCALAR ((Scalar){ .type = SQL_NULL })
#define UNKNOWN_SCALAR ((Scalar){ .type = SCALAR_UNKNOWN })

static inline Scalar integer_scalar(int64_t integer)
{
    return (Scalar){ .bits = integer, .type = SQL_INTEGER };
}

static inline Scalar real_scalar(double real)
{
    return __builtin_isnan(real) ? NULL_SCALAR : (Scalar){ .real = real, .type = SQL_REAL };
}

static inline bool scalar_is_number(Scalar scalar)
{
    return scalar.type == SQL_INTEGER || scalar.type == SQL_REAL;
}

static inline double scalar_real(Scalar number)
{
    return number.type == SQL_REAL ? number.real : (double)number.bits;
}

/* The one form of all scalars that are equal: 1.0 becomes 1. */
static inline Scalar scalar_as_key(Scalar scalar)
{
    const bool is_whole = scalar.type == SQL_REAL && scalar.real >= -0x1p63 &&
                          scalar.real < 0x1p63 && (double)(int64_t)scalar.real == scalar.real;
    return is_whole ? integer_scalar((int64_t)scalar.real) : scalar;
}

/* Exactly, also where an integer has no real. */
static inline int scalar_compare_numbers(Scalar a, Scalar b)
{
    if (a.type != b.type) {
        a = scalar_as_key(a);
        b = scalar_as_key(b);
    }
    if (a.type == SQL_INTEGER && b.type == SQL_INTEGER)
        return (a.bits > b.bits) - (a.bits < b.bits);
    const double x = scalar_real(a), y = scalar_real(b);
    /* The greatest integers round up to 2^63. */
    return x == y ? (int)a.type - (int)b.type : x < y ? -1 : 1;
}

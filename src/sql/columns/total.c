/* A sum has no type while `bits` says all. After that `real` runs beside it, and its type is that
 * of the result. */
#include "sql/columns/total.h"

#include <math.h>

/* Since this version, SQLite adds integers as such until a real comes, and then carries the
 * rounding error along, by Neumaier's method. */
enum { COMPENSATING_VERSION = 3043000, LOW_PART = 16384 };

static void add_compensated(RunningTotal *total, double real)
{
    const double sum = total->real + real;
    total->error +=
        fabs(total->real) > fabs(real) ? total->real - sum + real : real - sum + total->real;
    total->real = sum;
}

static void add_in_parts(RunningTotal *total, Scalar value)
{
    if (value.type == SQL_REAL || is_exact_in_real(value.bits)) {
        add_compensated(total, scalar_real(value));
        return;
    }
    add_compensated(total, (double)(value.bits - value.bits % LOW_PART));
    add_compensated(total, (double)(value.bits % LOW_PART));
}

void total_add_number(Run *run, NodeFunction function, RunningTotal *total, Scalar value)
{
    const bool compensates = sqlite3_libversion_number() >= COMPENSATING_VERSION;
    if (!total->type && !compensates)
        total->real = (double)total->bits;
    const bool was_integer = total->type != SQL_REAL;
    int64_t sum = 0;
    const bool overflows = was_integer && value.type == SQL_INTEGER &&
                           __builtin_add_overflow(total->bits, value.bits, &sum);
    if (value.type == SQL_TEXT || (overflows && function == FUNCTION_SUM))
        run->gave_up = true;
    total->type = was_integer && value.type == SQL_INTEGER && !overflows ? SQL_INTEGER : SQL_REAL;
    if (!compensates) {
        total->real += scalar_real(value);
    } else if (total->type == SQL_REAL) {
        if (was_integer) {
            const int64_t low = is_exact_in_real(total->bits) ? 0 : total->bits % LOW_PART;
            total->real = (double)(total->bits - low);
            total->error = (double)low;
        }
        add_in_parts(total, value);
    } else {
        total->real = (double)sum;
    }
    total->bits = sum;
}

/* Numbers as people read them. All results are ASCII, and live until the end of the statement:
 * `printf("%s", units_bytes(size).text)`. */
#pragma once

#include "model/events.h"

typedef struct {
    char text[32];
} Figure;

Figure units_duration(int64_t nanoseconds); /* "702 ms", "1.21 s": three digits */
Figure units_milliseconds(double value);    /* likewise */
Figure units_bytes(int64_t bytes);          /* "3.50 MiB" */
Figure units_count(int64_t count);          /* "8,112": exact */
Figure units_short_count(int64_t count);    /* "8,112", "1.25 G": at most 7 cells if positive */
Figure units_percent(double share); /* "65.3%" for 0.653; "new" for what grew from nothing */
Figure units_growth(double growth); /* the same with a sign, and never rounded to zero */
Figure units_real(double value);    /* "1.52" */

/* A duration, bytes or a short count; and the same with a sign. */
Figure units_amount(int64_t value, Unit unit);
Figure units_change(int64_t value, Unit unit);

/* For programs: every digit, and billionths as the count that they make up, such as "0.012". */
Figure units_exact(int64_t value, Unit unit);

/* "12.3541s": seconds, with the digits that tell apart times `resolution` nanoseconds apart. */
Figure units_time(int64_t nanoseconds, int64_t resolution);

/* "nanoseconds", "bytes", "count" or "billionths". */
const char *units_name(Unit unit);

/* 0 if `whole` is. */
static inline double units_share(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* A change as a share of the size of what it was before: infinite if that was nothing. */
static inline double units_growth_of(int64_t change, int64_t before)
{
    if (!before)
        return change ? __builtin_inf() : 0;
    return (double)change / __builtin_fabs((double)before);
}

/* "5%" or "5" is 0.05. False for a negative number, or for what is none. */
bool share_parse(Text text, double *share);

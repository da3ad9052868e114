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
Figure units_percent(double share);         /* "65.3%" for 0.653 */
Figure units_real(double value);            /* "1.52" */

/* A duration, bytes or a short count; and the same with a sign. */
Figure units_amount(int64_t value, Unit unit);
Figure units_change(int64_t value, Unit unit);

/* "12.3541s": seconds, with the digits that tell apart times `resolution` nanoseconds apart. */
Figure units_time(int64_t nanoseconds, int64_t resolution);

/* "nanoseconds", "bytes" or "count". */
const char *units_name(Unit unit);

/* 0 if `whole` is. */
static inline double units_share(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* "5%" or "5" is 0.05. False for a negative number, or for what is none. */
bool share_parse(Text text, double *share);

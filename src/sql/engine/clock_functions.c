/* A time on the machine's other clocks. It is NULL if the trace does not know the clock. */
#include <stdio.h>
#include <time.h>

#include "sql/engine/functions.h"
#include "sql/tables/facts.h"

static bool read_clock(sqlite3_context *context, SqlClock clock, sqlite3_value *ts,
                       int64_t *reading)
{
    const int type = sqlite3_value_numeric_type(ts);
    return (type == SQLITE_INTEGER || type == SQLITE_FLOAT) &&
           sql_read_clock(sqlite3_user_data(context), clock, sqlite3_value_int64(ts), reading);
}

static void to_monotonic(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t reading;
    if (read_clock(context, SQL_MONOTONIC, values[0], &reading))
        sqlite3_result_int64(context, reading);
}

static void to_realtime(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t reading;
    if (read_clock(context, SQL_REALTIME, values[0], &reading))
        sqlite3_result_int64(context, reading);
}

static void abs_time_str(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t reading;
    if (!read_clock(context, SQL_REALTIME, values[0], &reading))
        return;
    const int fraction = (int)(reading % BILLION);
    const time_t seconds = (time_t)(reading / BILLION - (fraction < 0));
    struct tm date;
    char text[64];
    const size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &date));
    snprintf(text + size, sizeof text - size, ".%09d",
             fraction < 0 ? fraction + BILLION : fraction);
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

const SqlFunction sql_clock_functions[] = {
    { "to_monotonic", 1, .run = to_monotonic },
    { "to_realtime", 1, .run = to_realtime },
    { "abs_time_str", 1, .run = abs_time_str },
    { 0 },
};

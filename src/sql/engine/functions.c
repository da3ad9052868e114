/* extract_arg, the bounds of the trace, percentiles, and functions on times and text. */
#include "sql/engine/functions.h"

#include "sql/engine/module.h"
#include "sql/engine/regexp.h"

static bool any_is_null(int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++)
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return true;
    return false;
}

static void extract_arg(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    SqlData *data = sqlite3_user_data(context);
    const int64_t set = sqlite3_value_int64(values[0]);
    const StringId key = sql_data_find_string(data, sql_text_in(values[1]));
    sql_module_result(context, sql_data_arg(data, set, key), true);
}

static const TraceFacts *facts_of(sqlite3_context *context)
{
    return &((const SqlData *)sqlite3_user_data(context))->trace->facts;
}

static void trace_start(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->start);
}

static void trace_end(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->end);
}

static void trace_dur(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->end - facts_of(context)->start);
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    Text rest = sql_text_in(values[0]);
    const Text separator = sql_text_in(values[1]);
    int64_t index = sqlite3_value_int64(values[2]);
    if (separator.size == 0 || index < 0) {
        sqlite3_result_error(context, "str_split needs a separator, and an index from 0", -1);
        return;
    }
    size_t end = text_find(rest, separator.at);
    for (; index > 0 && end != TEXT_NOT_FOUND; index--) {
        rest = text_from(rest, end + separator.size);
        end = text_find(rest, separator.at);
    }
    if (index == 0)
        sql_module_result(context, sql_text(text_head(rest, end)), false);
}

static void free_expression(void *expression)
{
    regfree(expression);
    free(expression);
}

static regex_t *compile_expression(sqlite3_context *context, const char *pattern)
{
    regex_t *expression = ALLOC(regex_t, 1);
    Error error;
    if (sql_regexp_compile(expression, pattern, &error))
        return expression;
    sqlite3_result_error(context, error.message, -1);
    free(expression);
    return NULL;
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    regex_t *kept = sqlite3_get_auxdata(context, 0);
    regex_t *expression = kept ? kept : compile_expression(context, sql_text_in(values[0]).at);
    if (!expression)
        return;
    sqlite3_result_int(context, regexec(expression, sql_text_in(values[1]).at, 0, NULL, 0) == 0);
    if (!kept)
        sqlite3_set_auxdata(context, 0, expression, free_expression);
}

typedef struct {
    COLUMN(double) values;
    double percent;
} Percentile;

static void add_to_percentile(sqlite3_context *context, int count, sqlite3_value **values)
{
    enum { MEDIAN = 50 };
    Percentile *state = sqlite3_aggregate_context(context, sizeof *state);
    if (!state) {
        sqlite3_result_error_nomem(context);
        return;
    }
    state->percent = count > 1 ? sqlite3_value_double(values[1]) : MEDIAN;
    if (state->percent < 0 || state->percent > 100)
        sqlite3_result_error(context, "percentile needs a percentage from 0 to 100", -1);
    else if (!any_is_null(count, values))
        column_push(&state->values, sqlite3_value_double(values[0]));
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Interpolates between the two nearest values. SQLite also calls this after an error. */
static void finish_percentile(sqlite3_context *context)
{
    Percentile *state = sqlite3_aggregate_context(context, 0);
    if (!state || !state->values.count)
        return;
    double *values = state->values.at;
    const size_t last = state->values.count - 1;
    qsort(values, last + 1, sizeof *values, compare_reals);
    const double rank = MIN(MAX(state->percent, 0), 100) / 100 * (double)last;
    const size_t below = (size_t)rank;
    sqlite3_result_double(context, values[below] + (values[MIN(below + 1, last)] - values[below]) *
                                                       (rank - (double)below));
    column_free(&state->values);
}

typedef struct {
    const char *to, *from;
    int64_t nanoseconds;
} TimeUnit;

#define TIME_UNIT(name, nanoseconds)                    \
    {                                                   \
        "time_to_" name, "time_from_" name, nanoseconds \
    }

static const TimeUnit time_units[] = {
    TIME_UNIT("ns", 1),
    TIME_UNIT("us", 1000),
    TIME_UNIT("ms", 1000000),
    TIME_UNIT("s", 1000000000),
    TIME_UNIT("min", 60000000000),
    TIME_UNIT("hours", 3600000000000),
    TIME_UNIT("days", 86400000000000),
};

/* Both are SQL's `/` and `*`: integers stay integers. */
static void time_to(sqlite3_context *context, int count, sqlite3_value **values)
{
    const int64_t unit = ((const TimeUnit *)sqlite3_user_data(context))->nanoseconds;
    if (sqlite3_value_numeric_type(values[0]) == SQLITE_INTEGER)
        sqlite3_result_int64(context, sqlite3_value_int64(values[0]) / unit);
    else if (!any_is_null(count, values))
        sqlite3_result_double(context, sqlite3_value_double(values[0]) / (double)unit);
}

static void time_from(sqlite3_context *context, int count, sqlite3_value **values)
{
    const int64_t unit = ((const TimeUnit *)sqlite3_user_data(context))->nanoseconds;
    int64_t product;
    if (sqlite3_value_numeric_type(values[0]) == SQLITE_INTEGER &&
        !__builtin_mul_overflow(sqlite3_value_int64(values[0]), unit, &product))
        sqlite3_result_int64(context, product);
    else if (!any_is_null(count, values))
        sqlite3_result_double(context, sqlite3_value_double(values[0]) * (double)unit);
}

typedef struct {
    const char *name;
    int arguments;
    void (*run)(sqlite3_context *context, int count, sqlite3_value **values);
    void (*finish)(sqlite3_context *context); /* makes it an aggregate, of which `run` is a step */
    const TimeUnit *unit;                     /* its user data, in place of the SqlData */
} SqlFunction;

static const SqlFunction functions[] = {
    { "extract_arg", 2, .run = extract_arg },
    { "trace_start", 0, .run = trace_start },
    { "trace_end", 0, .run = trace_end },
    { "trace_dur", 0, .run = trace_dur },
    { "str_split", 3, .run = str_split },
    { "regexp", 2, .run = regexp },
    { "percentile", 2, .run = add_to_percentile, .finish = finish_percentile },
    { "median", 1, .run = add_to_percentile, .finish = finish_percentile },
};

/* Without a name beyond the last. */
static SqlFunction function_at(size_t index)
{
    if (index < COUNT_OF(functions))
        return functions[index];
    index -= COUNT_OF(functions);
    if (index / 2 >= COUNT_OF(time_units))
        return (SqlFunction){ 0 };
    const TimeUnit *unit = &time_units[index / 2];
    return index % 2 ? (SqlFunction){ unit->from, 1, time_from, .unit = unit }
                     : (SqlFunction){ unit->to, 1, time_to, .unit = unit };
}

const char *sql_function_name(size_t index)
{
    return function_at(index).name;
}

int sql_functions_register(sqlite3 *connection, SqlData *data)
{
    int status = SQLITE_OK;
    SqlFunction it;
    for (size_t i = 0; status == SQLITE_OK && (it = function_at(i)).name; i++)
        status = sqlite3_create_function(
            connection, it.name, it.arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
            it.unit ? (void *)it.unit : data, it.finish ? NULL : it.run, it.finish ? it.run : NULL,
            it.finish);
    return status;
}

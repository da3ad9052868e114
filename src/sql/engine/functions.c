/* Functions on the trace, totals and functions on times; and the list of all functions. */
#include "sql/engine/functions.h"

#include "sql/engine/generator.h"
#include "sql/engine/module.h"

static void extract_arg(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    SqlData *data = sqlite3_user_data(context);
    const int64_t set = sqlite3_value_int64(values[0]);
    sql_module_result(context, sql_data_named_arg(data, set, sql_text_in(values[1])), true);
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

static void slice_is_ancestor(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    const IdColumn *parents = &((const SqlData *)sqlite3_user_data(context))->trace->slices.parent;
    const int64_t above = sqlite3_value_int64(values[0]);
    const uint64_t below = (uint64_t)sqlite3_value_int64(values[1]);
    SliceId slice = below < parents->count ? parents->at[below] : NO_ID;
    while (slice != NO_ID && slice != above)
        slice = parents->at[slice];
    sqlite3_result_int(context, slice != NO_ID);
}

typedef struct {
    sqlite3_value *last;
    int64_t count; /* of the frame's values that are not NULL */
} LastValue;

static void add_to_last(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    LastValue *state = sqlite3_aggregate_context(context, sizeof *state);
    if (state) {
        sqlite3_value_free(state->last);
        *state = (LastValue){ sqlite3_value_dup(values[0]), state->count + 1 };
    }
    if (!state || !state->last)
        sqlite3_result_error_nomem(context);
}

/* Rows leave in the order in which they came, so the last value is the last to go. */
static void remove_from_last(sqlite3_context *context, int count, sqlite3_value **values)
{
    LastValue *state = sqlite3_aggregate_context(context, 0);
    if (state && !sql_any_is_null(count, values))
        state->count--;
}

static void give_last(sqlite3_context *context)
{
    const LastValue *state = sqlite3_aggregate_context(context, 0);
    if (state && state->count && state->last)
        sqlite3_result_value(context, state->last);
}

static void finish_last(sqlite3_context *context)
{
    give_last(context);
    const LastValue *state = sqlite3_aggregate_context(context, 0);
    if (state)
        sqlite3_value_free(state->last);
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
    else if (!sql_any_is_null(count, values))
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

/* Both are SQL's `/` and `*`: integers stay integers. */
static void time_to(sqlite3_context *context, int count, sqlite3_value **values)
{
    const int64_t unit = *(const int64_t *)sqlite3_user_data(context);
    if (sqlite3_value_numeric_type(values[0]) == SQLITE_INTEGER)
        sqlite3_result_int64(context, sqlite3_value_int64(values[0]) / unit);
    else if (!sql_any_is_null(count, values))
        sqlite3_result_double(context, sqlite3_value_double(values[0]) / (double)unit);
}

static void time_from(sqlite3_context *context, int count, sqlite3_value **values)
{
    const int64_t unit = *(const int64_t *)sqlite3_user_data(context);
    int64_t product;
    if (sqlite3_value_numeric_type(values[0]) == SQLITE_INTEGER &&
        !__builtin_mul_overflow(sqlite3_value_int64(values[0]), unit, &product))
        sqlite3_result_int64(context, product);
    else if (!sql_any_is_null(count, values))
        sqlite3_result_double(context, sqlite3_value_double(values[0]) * (double)unit);
}

#define TIME_UNIT(name, nanoseconds)                                            \
    { "time_to_" name, 1, time_to, .detail = &(const int64_t){ nanoseconds } }, \
    {                                                                           \
        "time_from_" name, 1, time_from, .detail = &(const int64_t)             \
        {                                                                       \
            nanoseconds                                                         \
        }                                                                       \
    }

static const SqlFunction functions[] = {
    { "extract_arg", 2, .run = extract_arg },
    { "trace_start", 0, .run = trace_start },
    { "trace_end", 0, .run = trace_end },
    { "trace_dur", 0, .run = trace_dur },
    { "slice_is_ancestor", 2, .run = slice_is_ancestor },
    { "percentile", 2, .run = add_to_percentile, .finish = finish_percentile },
    { "median", 1, .run = add_to_percentile, .finish = finish_percentile },
    { "last_non_null", 1, add_to_last, finish_last, .peek = give_last, .undo = remove_from_last },
    TIME_UNIT("ns", 1),
    TIME_UNIT("us", 1000),
    TIME_UNIT("ms", 1000000),
    TIME_UNIT("s", 1000000000),
    TIME_UNIT("min", 60000000000),
    TIME_UNIT("hours", 3600000000000),
    TIME_UNIT("days", 86400000000000),
    { 0 },
};

/* NULL beyond the last. */
static const SqlFunction *function_at(size_t index)
{
    static const SqlFunction *const lists[] = {
        functions,
        sql_clock_functions,
        sql_text_functions,
        sql_gathering_functions,
        sql_metric_functions,
    };
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (const SqlFunction *function = lists[list]; function->name; function++)
            if (index-- == 0)
                return function;
    return NULL;
}

const char *sql_function_name(size_t index)
{
    const SqlFunction *it;
    for (size_t i = 0; (it = function_at(i)); i++)
        if (it->name[0] != '_' && index-- == 0)
            return it->name;
    return NULL;
}

int sql_functions_register(sqlite3 *connection, SqlData *data)
{
    enum { FLAGS = SQLITE_UTF8 | SQLITE_DETERMINISTIC };
    int status = sql_generators_register(connection, data);
    const SqlFunction *it;
    for (size_t i = 0; status == SQLITE_OK && (it = function_at(i)); i++) {
        void *context = it->detail ? (void *)it->detail : data;
        status = it->finish ? sqlite3_create_window_function(connection, it->name, it->arguments,
                                                             FLAGS, context, it->run, it->finish,
                                                             it->peek, it->undo, NULL)
                            : sqlite3_create_function(connection, it->name, it->arguments, FLAGS,
                                                      context, it->run, NULL, NULL);
    }
    return status;
}

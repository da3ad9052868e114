/* Finds `t.ts + t.dur` next to a comparison, and lets SQLite check each replacement. */
#include "sql/overlap.h"

#include "sql/schema.h"
#include "sql/token.h"

/* Each costs one more preparation of the statement. */
enum { MAX_ATTEMPTS = 32 };

typedef struct {
    Text whole;
    Text table;
} Sum;

static bool is_compared(SqlToken before, SqlToken after)
{
    return sql_token_is_any(before, "< > = and") || sql_token_is_any(after, "< > = between");
}

/* Whether `rest` begins with the sum as a whole operand of a comparison. `before` holds the two
 * tokens that precede it, nearest first. */
static bool starts_sum(const SqlToken *before, Text rest, Sum *sum)
{
    const char *start = sql_token_peek(rest).text.at;
    const SqlColumnName left = sql_token_column(&rest);
    if (!sql_token_is_any(left.name, "ts dur") || !sql_token_is(sql_token_next(&rest), "+"))
        return false;
    const SqlColumnName right = sql_token_column(&rest);
    if (!sql_token_is(right.name, sql_token_is(left.name, "ts") ? "dur" : "ts") ||
        !text_equal(left.table, right.table))
        return false;
    *sum = (Sum){ { start, (size_t)(rest.at - start) }, left.table };

    const SqlToken after = sql_token_next(&rest);
    if (sql_token_is_any(before[0], "+ - * / % | & ~ .") ||
        sql_token_is_any(after, "+ - * / % | & . ( collate"))
        return false;
    if (sql_token_is(before[0], "(") && sql_token_is(after, ")"))
        return is_compared(before[1], sql_token_peek(rest));
    return is_compared(before[0], after);
}

static int count_duration(void *count, int action, const char *table, const char *column,
                          const char *database, const char *view)
{
    (void)database, (void)view;
    if (action == SQLITE_READ && strcmp(column, "dur") == 0 && sql_schema_find(text_of(table)))
        ++*(size_t *)count;
    return SQLITE_OK;
}

/* Counts how often the statement names the `dur` of one of our tables. NULL if it is not valid. */
static sqlite3_stmt *prepare_counting(sqlite3 *connection, const char *sql, size_t *durations)
{
    sqlite3_stmt *statement = NULL;
    *durations = 0;
    sqlite3_set_authorizer(connection, count_duration, durations);
    sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    sqlite3_set_authorizer(connection, NULL, NULL);
    return statement;
}

typedef struct {
    sqlite3 *connection;
    Buffer done;      /* the statement up to `tail`, with the replacements that held */
    const char *tail; /* in the original */
    size_t durations; /* in `done` and `tail` */
    sqlite3_stmt *best;
} Rewrite;

/* A name may belong to a subquery, which has no hidden column. Then the new statement is not valid,
 * or the name finds a table further out, and our tables' `dur` is read as often as before. */
static void try_replacing(Rewrite *rewrite, Sum sum)
{
    const size_t kept = rewrite->done.count;
    const char *tail = sum.whole.at + sum.whole.size;
    buffer_printf(&rewrite->done, "%.*s%.*s%s" SQL_END_COLUMN, (int)(sum.whole.at - rewrite->tail),
                  rewrite->tail, TEXT_ARG(sum.table), sum.table.size ? "." : "");
    const size_t replaced = rewrite->done.count;
    buffer_add(&rewrite->done, text_of(tail));

    size_t durations;
    sqlite3_stmt *statement =
        prepare_counting(rewrite->connection, buffer_string(&rewrite->done), &durations);
    const bool holds = statement && durations < rewrite->durations;
    buffer_cut(&rewrite->done, holds ? replaced : kept);
    sqlite3_finalize(holds ? rewrite->best : statement);
    if (holds) {
        rewrite->best = statement;
        rewrite->durations = durations;
        rewrite->tail = tail;
    }
}

sqlite3_stmt *sql_overlap_rewrite(sqlite3_stmt *original)
{
    const char *sql = sqlite3_sql(original);
    Rewrite rewrite = { .connection = sqlite3_db_handle(original), .tail = sql };
    SqlToken before[2] = { 0 };
    size_t attempts = 0;
    for (Text rest = text_of(sql); rest.size && attempts < MAX_ATTEMPTS;
         before[1] = before[0], before[0] = sql_token_next(&rest)) {
        Sum sum;
        if (!starts_sum(before, rest, &sum) || sum.whole.at < rewrite.tail)
            continue;
        if (attempts++ == 0)
            sqlite3_finalize(prepare_counting(rewrite.connection, sql, &rewrite.durations));
        try_replacing(&rewrite, sum);
    }
    buffer_free(&rewrite.done);
    return rewrite.best;
}

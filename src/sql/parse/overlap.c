/* Finds `t.ts + t.dur` as a side of a comparison, and lets SQLite check each replacement.
 *
 * The hidden column compares as the sum does, except with an operand of TEXT affinity, which turns
 * only the sum into text. Any name but that of one of our integer columns may have that affinity. A
 * comparison with such a name stays, and gains one on the hidden column that follows from it. */
#include "sql/parse/overlap.h"

#include "sql/engine/schema.h"
#include "sql/parse/comparison.h"
#include "sql/parse/edit.h"

/* Each costs a few more preparations of the statement. */
enum { MAX_ATTEMPTS = 32 };

/* Whether the operand is just the sum. `*table` is then what both names begin with. */
static bool is_sum(SqlOperand operand, Text *table)
{
    Text rest = operand.text;
    const SqlColumnName left = sql_token_column(&rest);
    if (!sql_token_is_any(left.name, "ts dur") || !sql_token_is(sql_token_next(&rest), "+"))
        return false;
    const SqlColumnName right = sql_token_column(&rest);
    *table = left.table;
    return sql_token_is(right.name, sql_token_is(left.name, "ts") ? "dur" : "ts") &&
           text_equal(left.table, right.table) && rest.size == 0;
}

/* How often a statement names columns of our tables. */
typedef struct {
    size_t ts, dur; /* of those that have the hidden column */
    size_t integers;
} Reads;

static int count_read(void *context, int action, const char *table, const char *column,
                      const char *database, const char *view)
{
    (void)database, (void)view;
    const SqlSchema *schema = action == SQLITE_READ ? sql_schema_find(text_of(table)) : NULL;
    if (!schema)
        return SQLITE_OK;
    Reads *reads = context;
    const size_t index = sql_schema_find_column(schema, text_of(column));
    reads->integers += index != NO_ID && sql_schema_column(schema, index)->type == SQL_INTEGER;
    if (sql_schema_find_column(schema, TEXT(SQL_END_COLUMN)) != NO_ID) {
        reads->ts += strcmp(column, "ts") == 0;
        reads->dur += strcmp(column, "dur") == 0;
    }
    return SQLITE_OK;
}

/* False if the statement is not valid. */
static bool count_reads(sqlite3 *connection, const char *sql, Reads *reads)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_set_authorizer(connection, count_read, reads);
    const bool is_valid = sqlite3_prepare_v2(connection, sql, -1, &statement, NULL) == SQLITE_OK;
    sqlite3_set_authorizer(connection, NULL, NULL);
    sqlite3_finalize(statement);
    return is_valid;
}

typedef struct {
    sqlite3 *connection;
    const char *original;
    Reads reads; /* of the original */
    size_t attempts;
    SqlEdit edit;
} Rewrite;

/* Those of the original with one part replaced; or, if that is not valid, unchanged. */
static Reads reads_with(const Rewrite *rewrite, Text part, const char *replacement)
{
    char *sql = alloc_printf("%.*s %s %s", (int)(part.at - rewrite->original), rewrite->original,
                             replacement, part.at + part.size);
    Reads reads = { 0 };
    const bool is_valid = count_reads(rewrite->connection, sql, &reads);
    free(sql);
    return is_valid ? reads : rewrite->reads;
}

/* A name may belong to a subquery, which has no hidden column. Then the statement with `column` is
 * not valid, or that finds a table further out, whose `ts` or `dur` is read as often as before. */
static bool can_replace(Rewrite *rewrite, Text sum, const char *column)
{
    if (rewrite->attempts++ == 0)
        count_reads(rewrite->connection, rewrite->original, &rewrite->reads);
    const Reads reads = reads_with(rewrite, sum, column);
    return reads.ts < rewrite->reads.ts && reads.dur < rewrite->reads.dur;
}

static bool may_have_text_affinity(const Rewrite *rewrite, SqlOperand operand)
{
    if (operand.kind != OPERAND_COLUMN)
        return operand.kind == OPERAND_OTHER;
    return reads_with(rewrite, operand.text, "''").integers >= rewrite->reads.integers;
}

/* `sign` says how the sum relates to the name. Only text and blobs are at least ''. */
static void add_consequence(Buffer *sql, const char *column, int sign, Text name)
{
    if (sign == 0)
        buffer_printf(sql, " AND %s = %.*s + 0", column, TEXT_ARG(name));
    else
        buffer_printf(sql, " AND %s %s CASE WHEN %.*s >= '' THEN %s ELSE %.*s END", column,
                      sign > 0 ? ">=" : "<=", TEXT_ARG(name), sign > 0 ? "-9e999" : "9e999",
                      TEXT_ARG(name));
}

/* Deals with operand `which`, a sum for which `column` can stand. */
static void use_column(Rewrite *rewrite, const SqlComparison *comparison, size_t which,
                       const char *column, Buffer *consequences)
{
    const SqlOperand *others = comparison->operands + !which;
    const size_t count = which ? 1 : comparison->count - 1;
    bool must_stay = false;
    for (size_t i = 0; i < count; i++)
        must_stay |= may_have_text_affinity(rewrite, others[i]);
    if (!must_stay)
        sql_edit_replace(&rewrite->edit, comparison->operands[which].text, column);
    for (size_t i = 0; must_stay && i < count; i++)
        if (others[i].kind == OPERAND_COLUMN)
            add_consequence(consequences, column,
                            which ? -comparison->signs[which] : comparison->signs[i + 1],
                            others[i].text);
}

static void rewrite_comparison(Rewrite *rewrite, const SqlComparison *comparison)
{
    Buffer consequences = { 0 };
    bool is_open = false;
    for (size_t i = 0; i < comparison->count; i++) {
        Text table;
        if (!is_sum(comparison->operands[i], &table))
            continue;
        char *column =
            alloc_printf("%.*s%s" SQL_END_COLUMN, TEXT_ARG(table), table.size ? "." : "");
        if (can_replace(rewrite, comparison->operands[i].text, column)) {
            if (!is_open)
                sql_edit_replace(&rewrite->edit, text_head(comparison->text, 0), "(");
            is_open = true;
            use_column(rewrite, comparison, i, column, &consequences);
        }
        free(column);
    }
    if (is_open) {
        buffer_add_char(&consequences, ')');
        sql_edit_replace(&rewrite->edit, text_from(comparison->text, comparison->text.size),
                         buffer_string(&consequences));
    }
    buffer_free(&consequences);
}

/* The AND of a BETWEEN is followed by an operand, not by a condition. */
static void rewrite_conditions(Rewrite *rewrite)
{
    size_t open_betweens = 0;
    for (Text rest = text_of(rewrite->original); rest.size && rewrite->attempts < MAX_ATTEMPTS;) {
        const SqlToken token = sql_token_next(&rest);
        SqlComparison comparison;
        if (sql_token_is(token, "between"))
            open_betweens++;
        else if (sql_token_is(token, "and") && open_betweens)
            open_betweens--;
        else if (sql_token_is_any(token, "where on and or (") && rest.at >= rewrite->edit.tail &&
                 sql_comparison_read(rest, &comparison))
            rewrite_comparison(rewrite, &comparison);
    }
}

sqlite3_stmt *sql_overlap_rewrite(sqlite3_stmt *original)
{
    Rewrite rewrite = { sqlite3_db_handle(original), sqlite3_sql(original),
                        .edit = sql_edit_begin(original) };
    rewrite_conditions(&rewrite);
    return sql_edit_finish(&rewrite.edit);
}

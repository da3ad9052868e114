/* Reads the statement's tokens, and gives up at any that it is not sure of. Every column that is
 * named becomes a key by which rows are kept apart, except where the table itself deals with it: in
 * a rewritten total, and in a comparison with a number that all rows must meet. */
#include "sql/parse/totals.h"

#include "sql/engine/schema.h"
#include "sql/parse/token.h"

/* What may stand before a parenthesis, and give the same answer however often a row repeats. */
#define SAFE_CALLS                                                                               \
    "select distinct where and not in is like glob between case when then else by having limit " \
    "min max cast abs round coalesce ifnull nullif iif length lower upper substr instr replace " \
    "trim printf str_split trace_start trace_end trace_dur"
#define TOTAL_CALLS "count sum avg total"
#define UNSAFE_WORDS "select from or over filter window union except intersect "
#define LATER_CLAUSES "group having order limit ;"

static const struct {
    const char *function, *argument, *replacement;
    const char *record; /* the column whose records must stay apart, if any */
} totals[] = {
    { "count", "*", "coalesce(sum(_rows), 0)", NULL },
    { "count", "dur", "coalesce(sum(_rows), 0)", NULL },
    { "sum", "dur", "sum(_sum_dur)", NULL },
    { "avg", "dur", "(total(_sum_dur) / sum(_rows))", NULL },
    { "min", "dur", "min(_min_dur)", "_min_dur" },
    { "max", "dur", "max(_max_dur)", "_max_dur" },
};

typedef struct {
    const SqlSchema *schema;
    Text rest;
    SqlToken previous;
    Buffer sql;       /* the new statement so far */
    uint64_t keys;    /* a bit for each column that is named outside WHERE */
    uint64_t filters; /* and for each that is named up to its end */
    uint64_t records; /* see merge.h */
    bool has_total;
} Rewrite;

static SqlToken take(Rewrite *rewrite)
{
    const char *start = rewrite->rest.at;
    rewrite->previous = sql_token_next(&rewrite->rest);
    buffer_add(&rewrite->sql, (Text){ start, (size_t)(rewrite->rest.at - start) });
    return rewrite->previous;
}

static bool ends_clause(SqlToken token, const char *followers)
{
    return token.kind == TOKEN_END || sql_token_is_any(token, followers);
}

static SqlToken unquoted(SqlToken token)
{
    if (token.kind == TOKEN_QUOTED)
        token.text = text_head(text_from(token.text, 1), token.text.size - 2);
    return token;
}

/* 0 if there is no such column. */
static uint64_t column_bit(const SqlSchema *schema, Text name)
{
    const size_t index = sql_schema_find_column(schema, name);
    return index == NO_ID ? 0 : UINT64_C(1) << index;
}

static bool take_total(Rewrite *rewrite)
{
    Text rest = rewrite->rest;
    const SqlToken function = sql_token_next(&rest);
    if (!sql_token_is(sql_token_next(&rest), "("))
        return false;
    const SqlToken argument = sql_token_column(&rest).name, closing = sql_token_next(&rest);
    for (size_t i = 0; i < COUNT_OF(totals) && sql_token_is(closing, ")"); i++) {
        if (sql_token_is(function, totals[i].function) &&
            sql_token_is(argument, totals[i].argument)) {
            buffer_printf(&rewrite->sql, " %s ", totals[i].replacement);
            rewrite->records |= column_bit(rewrite->schema, text_of(totals[i].record));
            rewrite->rest = rest;
            rewrite->previous = closing;
            return rewrite->has_total = true;
        }
    }
    return false;
}

/* Takes a total or one token. False if the statement cannot be rewritten. */
static bool take_term(Rewrite *rewrite)
{
    if (take_total(rewrite))
        return true;
    const SqlToken before = rewrite->previous, token = take(rewrite);
    Text rest = rewrite->rest;
    const SqlToken after = sql_token_next(&rest);
    if (token.kind == TOKEN_END || sql_token_is_any(token, UNSAFE_WORDS) ||
        (sql_token_is(token, "*") && sql_token_is_any(after, ", from")))
        return false;
    if (token.kind != TOKEN_SYMBOL && sql_token_is(after, "("))
        return sql_token_is_any(token, SAFE_CALLS) ||
               sql_token_is(sql_token_next(&rest), "distinct");

    const size_t index = sql_token_is(before, "as")
                             ? NO_ID
                             : sql_schema_find_column(rewrite->schema, unquoted(token).text);
    if (index == NO_ID)
        return !sql_token_is_any(unquoted(token), "rowid oid _rowid_");
    rewrite->keys |= UINT64_C(1) << index;
    /* Hardly any rows agree in these. */
    const SqlColumn *column = sql_schema_column(rewrite->schema, index);
    return !(column->flags & ~(unsigned)SQL_HIDDEN) && column->storage != STORED_INT64 &&
           (column->storage != STORED_ROW || column->via);
}

/* Takes `COLUMN < NUMBER` or the like, if that is a whole condition. */
static bool take_bound(Rewrite *rewrite)
{
    Text rest = rewrite->rest;
    const SqlToken name = sql_token_column(&rest).name;
    const size_t index =
        name.kind == TOKEN_WORD ? sql_schema_find_column(rewrite->schema, name.text) : NO_ID;
    if (index == NO_ID || !sql_column_is_exact(sql_schema_column(rewrite->schema, index)) ||
        !sql_token_is_any(sql_token_next(&rest), "< > ="))
        return false;
    SqlToken value = sql_token_next(&rest);
    if (sql_token_is(value, "="))
        value = sql_token_next(&rest);
    if (value.kind != TOKEN_NUMBER || !ends_clause(sql_token_peek(rest), "and " LATER_CLAUSES))
        return false;
    while (rewrite->rest.at < rest.at)
        take(rewrite);
    return true;
}

/* An AND joins whole conditions only outside parentheses, and before any BETWEEN or CASE. */
static bool take_conditions(Rewrite *rewrite)
{
    bool is_flat = true;
    for (int depth = 0; !ends_clause(sql_token_peek(rewrite->rest), LATER_CLAUSES);) {
        const bool begins =
            is_flat && depth == 0 && sql_token_is_any(rewrite->previous, "where and");
        if (begins && take_bound(rewrite))
            continue;
        if (!take_term(rewrite))
            return false;
        depth += sql_token_is(rewrite->previous, "(") - sql_token_is(rewrite->previous, ")");
        is_flat &= !sql_token_is_any(rewrite->previous, "between case");
    }
    return true;
}

/* From FROM to the end of WHERE, which is left ready for one more condition. */
static bool take_source(Rewrite *rewrite)
{
    take(rewrite);
    take(rewrite);
    if (sql_token_is(sql_token_peek(rewrite->rest), "as"))
        take(rewrite);
    if (!ends_clause(sql_token_peek(rewrite->rest), "where " LATER_CLAUSES) &&
        take(rewrite).kind != TOKEN_WORD)
        return false;
    if (ends_clause(sql_token_peek(rewrite->rest), LATER_CLAUSES)) {
        buffer_add(&rewrite->sql, TEXT(" WHERE "));
        return true;
    }
    const bool taken = sql_token_is(take(rewrite), "where") && take_conditions(rewrite);
    buffer_add(&rewrite->sql, TEXT(" AND "));
    return taken;
}

static bool take_statement(Rewrite *rewrite, size_t *end_of_conditions)
{
    if (!sql_token_is(take(rewrite), "select"))
        return false;
    while (!sql_token_is(sql_token_peek(rewrite->rest), "from"))
        if (!take_term(rewrite))
            return false;
    const uint64_t shown = rewrite->keys;
    if (!take_source(rewrite))
        return false;
    rewrite->filters = rewrite->keys;
    rewrite->keys = shown;
    *end_of_conditions = rewrite->sql.count;
    while (sql_token_peek(rewrite->rest).kind != TOKEN_END)
        if (!take_term(rewrite))
            return false;
    return rewrite->has_total;
}

/* Takes an item of a list off `rest`. False if it was the last. */
static bool skip_item(Text *rest)
{
    SqlToken token;
    while (!ends_clause(token = sql_token_next(rest), ", from " LATER_CLAUSES))
        if (sql_token_is(token, "("))
            sql_token_close(rest);
    return sql_token_is(token, ",");
}

/* The columns that are whole terms of GROUP BY, by name or by their position in the result. */
static uint64_t grouped_columns(const SqlSchema *schema, Text sql)
{
    sql_token_next(&sql);
    Text terms = sql;
    while (!ends_clause(sql_token_next(&terms), "group"))
        continue;
    uint64_t columns = 0;
    for (bool more = sql_token_next(&terms).kind; more; more = skip_item(&terms)) {
        Text rest = terms;
        int64_t position;
        if (text_to_int(sql_token_next(&rest).text, &position) &&
            ends_clause(sql_token_peek(rest), ", " LATER_CLAUSES))
            for (rest = sql; position > 1 && skip_item(&rest); position--)
                continue;
        else
            rest = terms;
        const SqlToken name = sql_token_column(&rest).name;
        if (ends_clause(sql_token_peek(rest), ", as from " LATER_CLAUSES))
            columns |= column_bit(schema, name.text);
    }
    return columns;
}

/* Which row of a group is shown matters only to a column that may differ within it. */
static uint64_t merge_keys(const Rewrite *rewrite, Text sql)
{
    const bool shows_row = rewrite->keys & ~grouped_columns(rewrite->schema, sql);
    return rewrite->keys | rewrite->filters | (shows_row ? rewrite->records : 0);
}

/* The table after the first FROM, if it can merge rows. */
static const SqlSchema *find_table(Text sql)
{
    for (SqlToken token; (token = sql_token_next(&sql)).kind && !sql_token_is(token, "from");)
        continue;
    const SqlSchema *schema = sql_schema_find(sql_token_next(&sql).text);
    return schema && !schema->select &&
                   sql_schema_find_column(schema, TEXT(SQL_MERGE_COLUMN)) != NO_ID
               ? schema
               : NULL;
}

sqlite3_stmt *sql_totals_rewrite(sqlite3_stmt *original, const SqlRoutines *routines)
{
    if (sql_routines_define_any(routines, SAFE_CALLS " " TOTAL_CALLS))
        return NULL;
    const Text text = text_of(sqlite3_sql(original));
    Rewrite rewrite = { .schema = find_table(text), .rest = text };
    sqlite3_stmt *statement = NULL;
    size_t split;
    if (rewrite.schema && take_statement(&rewrite, &split)) {
        char *sql =
            alloc_printf("%.*s" SQL_MERGE_COLUMN " = %llu %s", (int)split, rewrite.sql.at,
                         (unsigned long long)merge_keys(&rewrite, text), rewrite.sql.at + split);
        sqlite3_prepare_v2(sqlite3_db_handle(original), sql, -1, &statement, NULL);
        free(sql);
    }
    buffer_free(&rewrite.sql);
    return statement;
}

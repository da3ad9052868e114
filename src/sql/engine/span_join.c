/* Copies both tables, sweeps their times in order, and joins the pieces back to the copies. The
 * cost is that of sorting and of the result, also where rows of one table overlap, as slices do. */
#include "sql/engine/span_join.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "sql/parse/token.h"

#define DROP_WORK_TABLES                                                   \
    "DROP TABLE IF EXISTS temp._span0; DROP TABLE IF EXISTS temp._span1; " \
    "DROP TABLE IF EXISTS temp._span_piece"

typedef struct {
    int64_t partition, ts, end, row;
    int64_t covered; /* its time before this has been put into pieces */
} Span;

typedef struct {
    SpanSide given;
    COLUMN(Span) spans; /* by partition, then time */
    size_t first, end;  /* those of the current partition */
    COLUMN(Span *) open;
} Side;

typedef struct {
    sqlite3 *connection;
    Side sides[2];
    Text partition_column;
    int64_t partition;
    sqlite3_stmt *insert;
    Error *error;
    bool failed;
} Join;

static void check(Join *join, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !join->failed)
        join->failed = !fail(join->error, "%s", sqlite3_errmsg(join->connection));
}

/* Frees `sql`. NULL after any failure. */
static sqlite3_stmt *prepare(Join *join, char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!join->failed)
        check(join, sqlite3_prepare_v2(join->connection, sql, -1, &statement, NULL));
    free(sql);
    return statement;
}

static void run(Join *join, char *sql)
{
    sqlite3_stmt *statement = prepare(join, sql);
    if (statement)
        check(join, sqlite3_step(statement));
    sqlite3_finalize(statement);
}

/* What had not ended counts as an instant. */
static void load_side(Join *join, int which)
{
    Side *side = &join->sides[which];
    const Text partition = side->given.partition.size ? side->given.partition : TEXT("0");
    run(join, alloc_printf("CREATE TEMP TABLE _span%d AS SELECT * FROM %.*s", which,
                           TEXT_ARG(side->given.table)));
    sqlite3_stmt *rows =
        prepare(join, alloc_printf("SELECT %.*s AS _part, ts, ts + max(dur, 0), rowid FROM _span%d "
                                   "WHERE _part NOT NULL AND ts + dur NOT NULL ORDER BY 1, 2",
                                   TEXT_ARG(partition), which));
    int status = SQLITE_OK;
    while (!join->failed && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        if (sqlite3_column_type(rows, 0) != SQLITE_INTEGER)
            join->failed =
                !fail(join->error, "the partition %.*s must be an integer", TEXT_ARG(partition));
        const int64_t ts = sqlite3_column_int64(rows, 1);
        column_push(&side->spans,
                    (Span){ sqlite3_column_int64(rows, 0), ts, sqlite3_column_int64(rows, 2),
                            sqlite3_column_int64(rows, 3), ts });
    }
    check(join, status);
    sqlite3_finalize(rows);
}

/* Row 0 is no row. */
static void add_piece(Join *join, int64_t ts, int64_t end, int which, int64_t row,
                      int64_t other_row)
{
    if (join->failed)
        return;
    const int64_t values[] = { ts, end, join->partition, which ? other_row : row,
                               which ? row : other_row };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        sqlite3_bind_int64(join->insert, (int)i + 1, values[i]);
    check(join, sqlite3_step(join->insert));
    sqlite3_reset(join->insert);
}

/* Overlaps arrive in the order of their starts, so what lies before one stays uncovered. An instant
 * is covered once `covered` has passed it. */
static void cover(Join *join, int which, Span *span, int64_t from, int64_t to)
{
    if (join->sides[which].given.keeps_rest && span->covered < from)
        add_piece(join, span->covered, from, which, span->row, 0);
    span->covered = span->ts == span->end ? INT64_MAX : MAX(span->covered, to);
}

static void begin_span(Join *join, int which, Span *span)
{
    Side *other = &join->sides[!which];
    size_t kept = 0;
    for (size_t i = 0; i < other->open.count; i++) {
        Span *partner = other->open.at[i];
        if (partner->end <= span->ts && partner->ts != span->ts)
            continue;
        other->open.at[kept++] = partner;
        const int64_t end = MIN(span->end, partner->end);
        cover(join, !which, partner, span->ts, end);
        cover(join, which, span, span->ts, end);
        add_piece(join, span->ts, end, which, span->row, partner->row);
    }
    other->open.count = kept;
    column_push(&join->sides[which].open, span);
}

static void add_rests(Join *join, int which)
{
    Side *side = &join->sides[which];
    for (size_t i = side->first; i < side->end; i++) {
        Span *span = &side->spans.at[i];
        if (side->given.keeps_rest && (span->covered < span->end || span->covered == span->ts))
            add_piece(join, span->covered, span->end, which, span->row, 0);
        span->covered = span->ts;
    }
    side->open.count = 0;
}

static void sweep_partition(Join *join)
{
    const Side *left = &join->sides[0], *right = &join->sides[1];
    size_t next[2] = { left->first, right->first };
    while (!join->failed && (next[0] < left->end || next[1] < right->end)) {
        const int which =
            next[0] == left->end ||
            (next[1] < right->end && right->spans.at[next[1]].ts < left->spans.at[next[0]].ts);
        begin_span(join, which, &join->sides[which].spans.at[next[which]++]);
    }
    add_rests(join, 0);
    add_rests(join, 1);
}

/* A table without partitions takes part in all of the other's. False after the last. */
static bool next_partition(Join *join)
{
    bool found = false, takes_turns[2];
    for (int i = 0; i < 2; i++) {
        const Side *side = &join->sides[i];
        takes_turns[i] = side->given.partition.size || !join->partition_column.size;
        if (takes_turns[i] && side->end < side->spans.count) {
            const int64_t partition = side->spans.at[side->end].partition;
            join->partition = found ? MIN(join->partition, partition) : partition;
            found = true;
        }
    }
    for (int i = 0; i < 2; i++) {
        Side *side = &join->sides[i];
        side->first = takes_turns[i] ? side->end : 0;
        while (side->end < side->spans.count &&
               (!takes_turns[i] || side->spans.at[side->end].partition == join->partition))
            side->end++;
    }
    return found;
}

static void list_other_columns(Join *join, int which, Buffer *list)
{
    const Text partition = join->sides[which].given.partition;
    sqlite3_stmt *all = prepare(join, alloc_printf("SELECT * FROM _span%d", which));
    for (int i = 0; i < sqlite3_column_count(all); i++) {
        const char *name = sqlite3_column_name(all, i);
        if (sql_token_is_any((SqlToken){ TOKEN_WORD, text_of(name) }, "ts dur") ||
            sql_token_is(sql_token_peek(partition), name))
            continue;
        buffer_printf(list, ", _span%d.\"", which);
        for (; name && *name; name++)
            buffer_add(list, *name == '"' ? TEXT("\"\"") : (Text){ name, 1 });
        buffer_add_char(list, '"');
    }
    sqlite3_finalize(all);
}

static void create_result(Join *join, Text name)
{
    Buffer columns = { 0 };
    if (join->partition_column.size)
        buffer_printf(&columns, ", p.part AS %.*s", TEXT_ARG(join->partition_column));
    list_other_columns(join, 0, &columns);
    list_other_columns(join, 1, &columns);
    run(join,
        alloc_printf(
            "CREATE TABLE %.*s AS SELECT p.ts, p.ts_end - p.ts AS dur%s FROM _span_piece p "
            "LEFT JOIN _span0 ON _span0.rowid = p.row0 LEFT JOIN _span1 ON _span1.rowid = p.row1 "
            "ORDER BY p.part, p.ts, p.row0, p.row1",
            TEXT_ARG(name), buffer_string(&columns)));
    buffer_free(&columns);
}

bool sql_span_join(sqlite3 *connection, Text name, const SpanSide sides[2], Error *error)
{
    Join join = { connection,
                  { { .given = sides[0] }, { .given = sides[1] } },
                  sides[0].partition.size ? sides[0].partition : sides[1].partition,
                  .error = error };
    /* A join that was cancelled may have left them. */
    check(&join, sqlite3_exec(connection, DROP_WORK_TABLES, NULL, NULL, NULL));
    load_side(&join, 0);
    load_side(&join, 1);
    run(&join,
        alloc_string("CREATE TEMP TABLE _span_piece (ts INT, ts_end INT, part INT, row0, row1)"));
    join.insert = prepare(&join, alloc_string("INSERT INTO _span_piece VALUES (?, ?, ?, ?, ?)"));
    run(&join, alloc_string("SAVEPOINT _span"));
    while (!join.failed && next_partition(&join))
        sweep_partition(&join);
    sqlite3_finalize(join.insert);
    sqlite3_exec(connection, "RELEASE _span", NULL, NULL, NULL);
    create_result(&join, name);
    sqlite3_exec(connection, DROP_WORK_TABLES, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        column_free(&join.sides[i].spans);
        column_free(&join.sides[i].open);
    }
    return !join.failed;
}

/* Sweeps over gathered rows. Each costs no more than sorting its input and writing its result. */
#include "base/alloc.h"
#include "base/sort.h"
#include "sql/generators/gathering.h"

#define FOUR(name, type, a, b, c, d) \
    "," name #a type "," name #b type "," name #c type "," name #d type
#define SIXTEEN(name, type)      \
    FOUR(name, type, 0, 1, 2, 3) \
    FOUR(name, type, 4, 5, 6, 7) FOUR(name, type, 8, 9, 10, 11) FOUR(name, type, 12, 13, 14, 15)

static SqlValue length(int64_t from, int64_t to)
{
    return sql_integer(wrapping_subtract(to, from));
}

/* ---- Intersection ---- */

/* The time that the tables up to one share. Partitions are those of the first table. */
typedef struct {
    const Gathering *table;
    GatheredRows pieces; /* each with the id of this table's row; those of the first are borrowed */
    IdColumn earlier;    /* by piece: the one of the stage before from which it was cut */
} Stage;

/* One partition of the stage before, or of the table. */
typedef struct {
    const GatheredRow *rows;
    size_t next, end;
    IdColumn open;
} Side;

static void begin_row(Stage *stage, Side sides[2], int which)
{
    const uint32_t position = (uint32_t)sides[which].next++;
    const GatheredRow *row = &sides[which].rows[position];
    Side *other = &sides[!which];
    size_t kept = 0;
    for (size_t i = 0; i < other->open.count; i++) {
        const uint32_t open = other->open.at[i];
        const GatheredRow *partner = &other->rows[open];
        if (partner->end <= row->ts && partner->ts != row->ts)
            continue;
        other->open.at[kept++] = open;
        column_push(&stage->pieces,
                    (GatheredRow){ (which ? row : partner)->id, row->ts,
                                   .end = MIN(row->end, partner->end),
                                   .partition = (which ? partner : row)->partition });
        column_push(&stage->earlier, which ? open : position);
    }
    other->open.count = kept;
    column_push(&sides[which].open, position);
}

static void cut_partition(Stage *stage, Side sides[2], const Progress *progress)
{
    const Side *a = &sides[0], *b = &sides[1];
    sides[0].open.count = sides[1].open.count = 0;
    while ((a->next < a->end || b->next < b->end) && !progress_cancelled(progress))
        begin_row(stage, sides,
                  a->next == a->end ||
                      (b->next < b->end && b->rows[b->next].ts < a->rows[a->next].ts));
}

static void cut(Stage *stage, const Gathering *first_table, const Progress *progress)
{
    const GatheredRows *before = &stage[-1].pieces, *rows = &stage->table->rows;
    Side sides[2] = { { .rows = before->at }, { .rows = rows->at } };
    while (sides[0].next < before->count && sides[1].next < rows->count) {
        sides[0].end = gathered_partition_end(before, sides[0].next);
        sides[1].end = gathered_partition_end(rows, sides[1].next);
        const int order = gathering_compare(first_table, before->at[sides[0].next].partition,
                                            stage->table, rows->at[sides[1].next].partition);
        if (order == 0)
            cut_partition(stage, sides, progress);
        sides[order > 0].next = sides[order > 0].end;
    }
    column_free(&sides[0].open);
    column_free(&sides[1].open);
}

static void generate_piece(Generation *generation, const Stage *stages, size_t position)
{
    enum { FIRST_ID = 2, FIRST_PARTITION = FIRST_ID + GENERATOR_MAX_ARGUMENTS };
    const size_t count = generation->argument_count;
    const GatheredRow *piece = &stages[count - 1].pieces.at[position];
    GENERATE(generation, sql_integer(piece->ts), length(piece->ts, piece->end));
    gathering_generate(stages[0].table, piece->partition, generation, FIRST_PARTITION);
    for (size_t i = count; i--;) {
        const SqlValue id = sql_integer(stages[i].pieces.at[position].id);
        generate_cells(generation, FIRST_ID + i, &id, 1);
        position = i ? stages[i].earlier.at[position] : 0;
    }
}

static bool intersect(Generation *generation)
{
    const size_t count = generation->argument_count;
    Stage stages[GENERATOR_MAX_ARGUMENTS] = { 0 };
    for (size_t i = 0; i < count; i++)
        if (!(stages[i].table = gathering_in(generation, i, "_intervals")))
            return false;
    if (!count)
        return true;
    stages[0].pieces = stages[0].table->rows;
    for (size_t i = 1; i < count; i++)
        cut(&stages[i], stages[0].table, generation->data->progress);
    for (size_t i = 0; i < stages[count - 1].pieces.count && generation_may_go_on(generation); i++)
        generate_piece(generation, stages, i);
    for (size_t i = 1; i < count; i++) {
        column_free(&stages[i].pieces);
        column_free(&stages[i].earlier);
    }
    return generation_may_go_on(generation);
}

/* ---- Starts and ends ---- */

typedef struct {
    int64_t ts;
    uint32_t row;
    bool is_end;
} Edge;

typedef COLUMN(Edge) Edges;

/* By time and then by row, so also by partition. */
static Edges edges_of(const GatheredRows *rows, bool all_end, unsigned jobs)
{
    Edges edges = { 0 };
    for (uint32_t i = 0; i < rows->count; i++) {
        column_push(&edges, (Edge){ rows->at[i].ts, i, false });
        if (all_end || !rows->at[i].is_endless)
            column_push(&edges, (Edge){ rows->at[i].end, i, true });
    }
    SORT_BY(&edges, i, edges.at[i].ts, jobs);
    return edges;
}

static bool count_overlaps(Generation *generation)
{
    const Gathering *table = gathering_in(generation, 0, "_intervals");
    if (!table)
        return false;
    Edges edges = edges_of(&table->rows, false, generation->data->jobs);
    int64_t *counts = ALLOC(int64_t, table->partition_count + 1);
    for (size_t i = 0; i < edges.count; i++) {
        const Edge *edge = &edges.at[i];
        const uint32_t partition = table->rows.at[edge->row].partition;
        counts[partition] += edge->is_end ? -1 : 1;
        if (i + 1 < edges.count && edge[1].ts == edge->ts &&
            table->rows.at[edge[1].row].partition == partition)
            continue;
        GENERATE(generation, sql_integer(edge->ts), sql_integer(counts[partition]));
        gathering_generate(table, partition, generation, 2);
    }
    free(counts);
    column_free(&edges);
    return true;
}

static bool cut_at_edges(Generation *generation)
{
    const Gathering *table = gathering_in(generation, 0, "_intervals");
    if (!table)
        return false;
    Edges edges = edges_of(&table->rows, true, generation->data->jobs);
    IdColumn open = { 0 };
    for (size_t at = 0, group = 1; at < edges.count && generation_may_go_on(generation); group++) {
        const int64_t ts = edges.at[at].ts;
        for (; at < edges.count && edges.at[at].ts == ts; at++)
            if (!edges.at[at].is_end)
                column_push(&open, edges.at[at].row);
        size_t kept = 0;
        for (size_t i = 0; i < open.count; i++) {
            const GatheredRow *row = &table->rows.at[open.at[i]];
            GENERATE(
                generation, sql_integer(ts), length(ts, at < edges.count ? edges.at[at].ts : ts),
                sql_integer((int64_t)group), sql_integer(row->id), sql_integer(row->end == ts));
            if (row->end != ts)
                open.at[kept++] = open.at[i];
        }
        open.count = kept;
    }
    column_free(&open);
    column_free(&edges);
    return generation_may_go_on(generation);
}

/* ---- Unions and steps ---- */

static bool unite(Generation *generation)
{
    const Gathering *table = gathering_in(generation, 0, "_intervals");
    if (!table)
        return false;
    const int64_t gap = sqlite3_value_int64(generation->arguments[1]);
    const GatheredRows *rows = &table->rows;
    for (size_t i = 0; i < rows->count;) {
        GatheredRow merged = rows->at[i++];
        for (; i < rows->count && rows->at[i].partition == merged.partition &&
               rows->at[i].ts <= saturating_add(merged.end, gap);
             i++)
            merged.end = MAX(merged.end, rows->at[i].end);
        GENERATE(generation, sql_integer(merged.ts), length(merged.ts, merged.end));
        gathering_generate(table, merged.partition, generation, 2);
    }
    return true;
}

/* Of a run of equal values the first two count, and the last if another value follows. */
static bool is_step(const GatheredRow *rows, size_t i, size_t count)
{
    const double value = rows[i].value;
    return i < 2 || rows[i - 1].value != value || rows[i - 2].value != value ||
           (i + 1 < count && rows[i + 1].value != value);
}

static void step_through(Generation *generation, const Gathering *table, const GatheredRow *rows,
                         size_t count)
{
    enum { FIRST_PARTITION = 6 };
    for (size_t i = 0, next = 1; i < count; i = next++) {
        while (next < count && !is_step(rows, next, count))
            next++;
        const GatheredRow *row = &rows[i];
        GENERATE(generation, sql_integer(row->id), sql_integer(row->ts),
                 length(row->ts, next < count ? rows[next].ts : generation->data->trace->facts.end),
                 sql_real(row->value), next < count ? sql_real(rows[next].value) : sql_null(),
                 i ? sql_real(row->value - row[-1].value) : sql_null());
        gathering_generate(table, row->partition, generation, FIRST_PARTITION);
    }
}

static bool make_steps(Generation *generation)
{
    const Gathering *table = gathering_in(generation, 0, "_readings");
    for (size_t first = 0, end; table && first < table->rows.count; first = end) {
        end = gathered_partition_end(&table->rows, first);
        step_through(generation, table, &table->rows.at[first], end - first);
    }
    return table != NULL;
}

/* p0 and so on are the partition columns; BLOB leaves a value as it is. */
const Generator sql_interval_generators[] = {
    { "_intersection", "ts, dur" SIXTEEN("id_", "") SIXTEEN("p", " BLOB"), 1, intersect },
    { "_overlap_counts", "ts, value, p0 BLOB", 1, count_overlaps },
    { "_cuts", "ts, dur, group_id, id, interval_ends_at_ts", 1, cut_at_edges },
    { "_union", "ts, dur" SIXTEEN("p", " BLOB"), 2, unite },
    { "_steps", "id, ts, dur, value REAL, next_value REAL, delta_value REAL, p0", 1, make_steps },
    { 0 },
};

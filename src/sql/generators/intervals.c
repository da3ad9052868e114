/* Sweeps over gathered rows. Each costs no more than sorting them. */
#include "base/alloc.h"
#include "base/sort.h"
#include "sql/generators/gathering.h"

/* ---- Counts ---- */

typedef struct {
    int64_t ts;
    uint32_t row;
    bool is_end;
} Edge;

typedef COLUMN(Edge) Edges;

/* By time and then by row, so also by partition. */
static Edges edges_of(const GatheredRows *rows, unsigned jobs)
{
    Edges edges = { 0 };
    for (uint32_t i = 0; i < rows->count; i++) {
        column_push(&edges, (Edge){ rows->at[i].ts, i, false });
        if (!rows->at[i].is_endless)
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
    Edges edges = edges_of(&table->rows, generation->data->jobs);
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
        GENERATE(generation, sql_integer(merged.ts), generated_length(merged.ts, merged.end));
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
                 generated_length(row->ts, next < count ? rows[next].ts
                                                        : generation->data->trace->facts.end),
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

const Generator sql_interval_generators[] = {
    { "_overlap_counts", "ts, value, p0 BLOB", 1, count_overlaps },
    { "_union", "ts, dur" PARTITION_COLUMNS, 2, unite },
    { "_steps", "id, ts, dur, value REAL, next_value REAL, delta_value REAL, p0", 1, make_steps },
    { 0 },
};

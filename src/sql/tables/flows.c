/* Flows: all of them, and those that can be reached from one slice. */
#include "base/sort.h"
#include "sql/engine/table.h"

/* A search from slice to slice. */
typedef struct {
    SqlTable *table;
    IdColumn *flows;
    IdColumn slices;
    Map seen; /* by (id, whether it is a flow's) */
} Walk;

static bool is_new(Walk *walk, uint32_t id, bool is_flow)
{
    const size_t count = walk->seen.used;
    return map_intern(&walk->seen, id, is_flow, count) == count;
}

static void reach(Walk *walk, SliceId slice)
{
    if (slice != NO_ID && is_new(walk, slice, false))
        column_push(&walk->slices, slice);
}

static void cross(Walk *walk, uint32_t row, bool forward)
{
    const Flow *flow = &walk->table->data->trace->flows.at[row];
    if (is_new(walk, row, true))
        column_push(walk->flows, row);
    reach(walk, forward ? flow->in : flow->out);
}

static void cross_all(Walk *walk, SliceId slice, bool forward)
{
    SqlField *end = sql_table_field(walk->table, forward ? "slice_out" : "slice_in");
    const SqlSpan span = sql_table_find(walk->table, end, slice);
    for (uint32_t at = span.at; at < span.end; at++)
        cross(walk, sql_span_row(&span, at), forward);
}

/* Adds the flows that `rows` lacks. */
static void search(SqlTable *table, int64_t start, IdColumn *rows, void (*step)(Walk *, SliceId))
{
    Walk walk = { .table = table, .flows = rows };
    for (size_t i = 0; i < rows->count; i++)
        is_new(&walk, rows->at[i], true);
    if (start >= 0 && (size_t)start < table->data->trace->slices.ts.count)
        reach(&walk, (SliceId)start);
    for (size_t done = 0; done < walk.slices.count; done++)
        step(&walk, walk.slices.at[done]);
    column_free(&walk.slices);
    map_free(&walk.seen);
}

static void step_out(Walk *walk, SliceId slice)
{
    cross_all(walk, slice, true);
}

static void step_in(Walk *walk, SliceId slice)
{
    cross_all(walk, slice, false);
}

static void step_back(Walk *walk, SliceId slice)
{
    cross_all(walk, slice, false);
    reach(walk, walk->table->data->trace->slices.parent.at[slice]);
}

/* Only the children in which some flow begins are of interest. */
static void step_forward(Walk *walk, SliceId slice)
{
    const Map *sources = &walk->table->data->flow_sources;
    cross_all(walk, slice, true);
    for (SliceId child = slice; (child = map_get(sources, slice, child)) != NO_ID;)
        reach(walk, child);
}

static void list_sources(SqlTable *table)
{
    const Trace *trace = table->data->trace;
    Map *sources = &table->data->flow_sources;
    Map listed = { 0 };
    for (uint32_t row = 0; row < table->row_count; row++) {
        SliceId child = trace->flows.at[row].out, parent;
        for (; (parent = trace->slices.parent.at[child]) != NO_ID &&
               map_get(&listed, child, 0) == NO_ID;
             child = parent) {
            const SliceId first = map_get(sources, parent, parent);
            if (first != NO_ID)
                map_put(sources, parent, child, first);
            map_put(sources, parent, parent, child);
            map_put(&listed, child, 0, 0);
        }
    }
    map_free(&listed);
    table->data->has_flow_sources = true;
}

static void select_following(SqlTable *table, int64_t slice, IdColumn *rows)
{
    if (!table->data->has_flow_sources)
        list_sources(table);
    search(table, slice, rows, step_forward);
}

static void select_preceding(SqlTable *table, int64_t slice, IdColumn *rows)
{
    search(table, slice, rows, step_back);
}

static void select_connected(SqlTable *table, int64_t slice, IdColumn *rows)
{
    search(table, slice, rows, step_out);
    search(table, slice, rows, step_in);
}

static size_t open_flows(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    return data->trace->flows.count - data->trace->facts.implied_flows;
}

static const SqlColumn start[] = { { START_ARGUMENT } };

static const SqlColumn columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_FLOWS) },
    { ALWAYS_NULL("arg_set_id") },
};

#define FROM_SLICE(function) \
    { COLUMNS(start), COLUMNS(columns) }, .open = open_flows, .select = function

const SqlSchema sql_flow_tables[] = {
    { "flow", "arrows from one slice to another", { COLUMNS(columns) }, .open = open_flows },
    { "following_flow", "the flows that lead on from a slice, or from those inside it",
      FROM_SLICE(select_following) },
    { "preceding_flow", "the flows that lead up to a slice, or to those around it",
      FROM_SLICE(select_preceding) },
    { "directly_connected_flow", "the chains of flows that leave a slice, or arrive at it",
      FROM_SLICE(select_connected) },
    { 0 },
};

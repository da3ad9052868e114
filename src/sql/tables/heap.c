/* What each stack allocated and freed: between dumps where a trace has those, else in all. */
#include "base/numbers.h"
#include "sql/engine/schema.h"

/* Each stack of a process has two rows. The second begins as what is still in use. */
static void add_metric(SqlData *data, Map *pairs, MetricId metric, bool is_in_use, bool is_size)
{
    const Trace *trace = data->trace;
    for (uint32_t i = 0; metric != NO_ID && i < trace->metrics.at[metric].run_count; i++) {
        const SampleRun *run = &trace->runs.at[trace->metrics.at[metric].first_run + i];
        for (uint32_t row = run->first; row < run->first + run->count; row++) {
            const HeapChange none = { trace->facts.end, .thread = run->thread,
                                      .stack = trace->samples.stack.at[row] };
            const uint32_t pair =
                map_intern(pairs, none.stack, trace->threads.at[run->thread].process,
                           data->heap_changes.count);
            while (data->heap_changes.count < pair + (size_t)2)
                column_push(&data->heap_changes, none);
            HeapChange *change = &data->heap_changes.at[pair + is_in_use];
            *(is_size ? &change->size : &change->count) += trace->samples.weight.at[row];
        }
    }
}

static MetricId either_metric(const Trace *trace, MetricRole role, MetricRole other)
{
    const MetricId metric = trace_metric_that(trace, role);
    return metric != NO_ID ? metric : trace_metric_that(trace, other);
}

static void sum_samples(SqlData *data)
{
    const Trace *trace = data->trace;
    const MetricId bytes = trace_metric_that(trace, MEASURES_ALLOCATED_BYTES);
    const MetricId blocks = trace_metric_that(trace, MEASURES_ALLOCATED_OBJECTS);
    const MetricId kept_bytes = either_metric(trace, MEASURES_LIVE_BYTES, MEASURES_LEAKED_BYTES);
    const MetricId kept_blocks =
        either_metric(trace, MEASURES_LIVE_OBJECTS, MEASURES_LEAKED_OBJECTS);
    Map pairs = { 0 };
    add_metric(data, &pairs, bytes == NO_ID ? kept_bytes : bytes, false, true);
    add_metric(data, &pairs, blocks, false, false);
    add_metric(data, &pairs, kept_bytes, true, true);
    add_metric(data, &pairs, kept_blocks, true, false);
    map_free(&pairs);
    for (size_t row = 0; row < data->heap_changes.count; row += 2) {
        HeapChange *allocated = &data->heap_changes.at[row], *freed = allocated + 1;
        freed->size = kept_bytes == NO_ID ? 0 : freed->size - allocated->size;
        freed->count =
            blocks == NO_ID || kept_blocks == NO_ID ? NO_NUMBER : freed->count - allocated->count;
        if (blocks == NO_ID)
            allocated->count = NO_NUMBER;
    }
}

static size_t open_changes(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    if (!data->heap_changes.count)
        column_append(&data->heap_changes, data->trace->heap_changes.at,
                      data->trace->heap_changes.count);
    if (!data->heap_changes.count)
        sum_samples(data);
    return data->heap_changes.count;
}

static bool changes_anything(SqlData *data, uint32_t row)
{
    const HeapChange *change = &data->heap_changes.at[row];
    return change->stack != EMPTY_STACK &&
           (change->size || (change->count && change->count != NO_NUMBER));
}

static SqlValue number(const SqlCell *cell)
{
    int64_t value;
    memcpy(&value, (const char *)&cell->data->heap_changes.at[cell->row] + cell->column->field,
           sizeof value);
    return value == NO_NUMBER ? sql_null() : sql_integer(value);
}

static SqlValue heap_name(const SqlCell *cell)
{
    return sql_known_text(trace_text(cell->trace, cell->data->heap_changes.at[cell->row].heap));
}

static uint32_t to_process(SqlData *data, uint32_t row)
{
    return data->trace->threads.at[data->heap_changes.at[row].thread].process;
}

static uint32_t to_stack(SqlData *data, uint32_t row)
{
    return data->heap_changes.at[row].stack;
}

#define NUMBER(member) COMPUTED(#member, SQL_INTEGER, number), .field = offsetof(HeapChange, member)

static const SqlColumn columns[] = {
    { ROW_NUMBER("id") },
    { NUMBER(ts) },
    { ROW_NUMBER("upid"), .via = to_process },
    { COMPUTED("heap_name", SQL_TEXT, heap_name) },
    { ROW_NUMBER("callsite_id"), .via = to_stack },
    { NUMBER(count) },
    { NUMBER(size) },
};

const SqlSchema sql_heap_tables[] = {
    { "heap_profile_allocation",
      "what each stack allocated, and as negative rows freed",
      { COLUMNS(columns) },
      .open = open_changes,
      .keep = changes_anything },
    { 0 },
};

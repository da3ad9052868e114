/* Samples in time order, and the stacks, frames and load objects that they refer to. */
#include "base/numbers.h"
#include "base/sort.h"
#include "sql/tables/stored.h"

static size_t open_samples(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    const Trace *trace = data->trace;
    const size_t count = trace->samples.ts.count;
    if (data->sample_order.count == count)
        return count;
    data->sample_order = sort_order(trace->samples.ts.at, count, data->jobs);
    column_resize(&data->sample_runs, count);
    for (uint32_t run = 0; run < trace->runs.count; run++)
        for (uint32_t i = 0; i < trace->runs.at[run].count; i++)
            data->sample_runs.at[trace->runs.at[run].first + i] = run;
    sort_apply(&data->sample_runs, &data->sample_order);
    return count;
}

uint32_t sql_to_sample(SqlData *data, uint32_t row)
{
    return data->sample_order.at[row];
}

static uint32_t to_timed_sample(SqlData *data, uint32_t row)
{
    return data->trace->facts.has_time ? sql_to_sample(data, row) : NO_ID;
}

static uint32_t to_run(SqlData *data, uint32_t row)
{
    return data->sample_runs.at[row];
}

static uint32_t to_metric(SqlData *data, uint32_t row)
{
    return data->trace->runs.at[to_run(data, row)].metric;
}

static bool is_recorded(SqlData *data, uint32_t row)
{
    return !(data->trace->metrics.at[to_metric(data, row)].flags & METRIC_DERIVED);
}

/* Those of a device only restate slices. */
static bool is_own_event(SqlData *data, uint32_t row)
{
    return !(data->trace->metrics.at[to_metric(data, row)].flags & METRIC_DEVICE);
}

static SqlValue cpu_mode(const SqlCell *cell)
{
    static const char *const modes[SAMPLE_STATE_COUNT] = {
        [SAMPLE_USER] = "user",
        [SAMPLE_KERNEL] = "kernel",
        [SAMPLE_HYPERVISOR] = "hypervisor",
        [SAMPLE_GUEST_KERNEL] = "guest_kernel",
        [SAMPLE_GUEST_USER] = "guest_user",
    };
    const uint8_t state = cell->trace->samples.state.at[cell->row];
    return sql_text(text_of(state < SAMPLE_STATE_COUNT && modes[state] ? modes[state] : "unknown"));
}

static SqlValue sample_count(const SqlCell *cell)
{
    const IntColumn *repeats = &cell->trace->samples.repeats;
    return sql_integer(wrapping_add(1, repeats->count ? repeats->at[cell->row] : 0));
}

static SqlValue sample_args(const SqlCell *cell)
{
    const IdColumn *args = &cell->trace->samples.args;
    return args->count && args->at[cell->row]
               ? sql_integer(arg_set_of(cell->trace, TRACE_SAMPLES, cell->row))
               : sql_null();
}

/* The trace's stacks and locations also hold the names of slices, which are not shown here. */
static void mark_sampled(SqlData *data)
{
    const Trace *trace = data->trace;
    if (data->sampled_stacks.count)
        return;
    column_resize(&data->sampled_stacks, trace->stacks.parent.count);
    column_resize(&data->sampled_locations, trace->locations.count);
    for (size_t i = 0; i < trace->runs.count; i++) {
        const SampleRun *run = &trace->runs.at[i];
        if (trace->metrics.at[run->metric].flags & METRIC_DEVICE)
            continue;
        for (size_t row = run->first; row < run->first + run->count; row++)
            data->sampled_stacks.at[trace->samples.stack.at[row]] = true;
    }
    for (size_t i = 0; i < trace->heap_changes.count; i++)
        data->sampled_stacks.at[trace->heap_changes.at[i].stack] = true;
    for (size_t stack = data->sampled_stacks.count - 1; stack > EMPTY_STACK; stack--) {
        if (data->sampled_stacks.at[stack]) {
            data->sampled_stacks.at[trace->stacks.parent.at[stack]] = true;
            data->sampled_locations.at[trace->stacks.location.at[stack]] = true;
        }
    }
}

static size_t open_callsites(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    mark_sampled(data);
    return data->sampled_stacks.count;
}

static bool is_sampled_stack(SqlData *data, uint32_t stack)
{
    return stack != EMPTY_STACK && data->sampled_stacks.at[stack];
}

/* These three are computed because the stacks move when the trace is indexed. */
static SqlValue callsite_depth(const SqlCell *cell)
{
    return sql_integer((int64_t)cell->trace->stacks.depth.at[cell->row] - 1);
}

static SqlValue callsite_parent(const SqlCell *cell)
{
    const StackId parent = cell->trace->stacks.parent.at[cell->row];
    return parent == EMPTY_STACK ? sql_null() : sql_integer(parent);
}

static SqlValue callsite_frame(const SqlCell *cell)
{
    return sql_integer(cell->trace->stacks.location.at[cell->row]);
}

static size_t open_frames(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    mark_sampled(data);
    return data->sampled_locations.count;
}

static bool is_sampled_location(SqlData *data, uint32_t location)
{
    return data->sampled_locations.at[location];
}

static SqlValue frame_name(const SqlCell *cell)
{
    const Symbols *symbols = sql_data_profile(cell->data)->symbols;
    const Function *function = symbols_function(symbols, symbols_function_of(symbols, cell->row));
    return function->unknown ? sql_null() : sql_text(function_bare_name(function));
}

static SqlValue frame_address(const SqlCell *cell)
{
    const Location *location = &cell->trace->locations.at[cell->row];
    return location->flags & LOCATION_ADDRESS ? sql_integer((int64_t)location->address)
                                              : sql_null();
}

static SqlValue mapping_name(const SqlCell *cell)
{
    const Object *object = &cell->trace->objects.at[cell->row];
    return sql_known_text(trace_text(cell->trace, object->path ? object->path : object->name));
}

static const SqlColumn sample_columns[] = {
    { ROW_NUMBER("id") },
    { STORED("ts", INT64, samples.ts), .via = to_timed_sample, .flags = SQL_SORTED },
    { FIELD("utid", ID, runs, thread), .via = to_run },
    { STORED("cpu", INT16, samples.cpu), .via = sql_to_sample },
    { COMPUTED("cpu_mode", SQL_TEXT, cpu_mode), .via = sql_to_sample },
    { STORED("callsite_id", NONZERO_ID, samples.stack), .via = sql_to_sample },
    { ALWAYS_NULL("unwind_error") },
    { FIELD("metric", STRING, metrics, name), .via = to_metric },
    { STORED("weight", INT64, samples.weight), .via = sql_to_sample },
    { COMPUTED("sample_count", SQL_INTEGER, sample_count), .via = sql_to_sample },
    { COMPUTED("sample_arg_set_id", SQL_INTEGER, sample_args), .via = sql_to_sample },
    { DESCRIBED(TRACE_SAMPLES) },
};

static const SqlColumn callsite_columns[] = {
    { ROW_NUMBER("id") },
    { COMPUTED("depth", SQL_INTEGER, callsite_depth) },
    { COMPUTED("parent_id", SQL_INTEGER, callsite_parent) },
    { COMPUTED("frame_id", SQL_INTEGER, callsite_frame) },
};

static const SqlColumn frame_columns[] = {
    { ROW_NUMBER("id") },
    { COMPUTED("name", SQL_TEXT, frame_name) },
    { FIELD("mapping", ID, locations, object) },
    { COMPUTED("rel_pc", SQL_INTEGER, frame_address), .flags = SQL_ANY_INTEGER },
};

static const SqlColumn mapping_columns[] = {
    { ROW_NUMBER("id") },
    { FIELD("build_id", STRING, objects, build_id) },
    { ALWAYS_NULL("start") },
    { ALWAYS_NULL("end") },
    { COMPUTED("name", SQL_TEXT, mapping_name) },
};

const SqlSchema sql_sample_tables[] = {
    { "perf_sample",
      "the recorded samples of every metric",
      { COLUMNS(sample_columns) },
      open_samples,
      .keep = is_recorded,
      .place = PLACE_SAMPLE },
    { "sample",
      "the same, and those of derived metrics such as off-cpu",
      { COLUMNS(sample_columns) },
      .open = open_samples,
      .keep = is_own_event,
      .place = PLACE_SAMPLE },
    { "stack_profile_callsite",
      "the stacks of samples, as a tree",
      { COLUMNS(callsite_columns) },
      open_callsites,
      .keep = is_sampled_stack },
    { "stack_profile_frame",
      "addresses, with their function",
      { COLUMNS(frame_columns) },
      open_frames,
      .keep = is_sampled_location,
      .is_code = true },
    { "stack_profile_mapping", "load objects", { COLUMNS(mapping_columns) }, ROWS_OF(objects) },
    { 0 },
};

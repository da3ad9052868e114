/* What a system said of itself: its packages, CPUs, clocks and metadata. */
#include "sql/tables/facts.h"

#include "base/numbers.h"
#include "base/sort.h"

static const SystemFact *fact_at(const SqlData *data, uint32_t row)
{
    return &data->trace->system_facts.at[row];
}

static SqlValue fact_arg(SqlData *data, uint32_t row, const char *key)
{
    const StringId id = sql_data_find_string(data, text_of(key));
    Arg arg;
    return args_find(data->trace, fact_at(data, row)->args, id, &arg) ? sql_arg_value(&arg)
                                                                      : sql_null();
}

static int64_t fact_integer(SqlData *data, uint32_t row, const char *key)
{
    const SqlValue value = row == NO_ID ? sql_null() : fact_arg(data, row, key);
    return value.type == SQL_INTEGER ? value.integer : 0;
}

SqlValue sql_fact_arg(const SqlCell *cell)
{
    const SqlValue value = fact_arg(cell->data, cell->row, cell->column->key);
    return value.type == cell->column->type ? value : sql_null();
}

SqlValue sql_fact_args(const SqlCell *cell)
{
    return fact_at(cell->data, cell->row)->args
               ? sql_integer(arg_set_of(cell->trace, TRACE_SYSTEM_FACTS, cell->row))
               : sql_null();
}

/* ---- Tracks ---- */

size_t sql_open_with_track_facts(SqlData *data, const SqlSchema *schema)
{
    const Trace *trace = data->trace;
    const bool is_listed = data->named_facts.used;
    for (uint32_t row = 0; !is_listed && row < trace->system_facts.count; row++)
        map_intern(&data->named_facts, fact_at(data, row)->name, fact_at(data, row)->kind, row);
    return schema->source == offsetof(Trace, tracks) ? trace->tracks.count : trace->slices.ts.count;
}

uint32_t sql_to_counter_fact(SqlData *data, uint32_t track)
{
    return map_get(&data->named_facts, data->trace->tracks.at[track].name, FACT_COUNTER);
}

uint32_t sql_to_gpu_fact(SqlData *data, uint32_t track)
{
    const TrackId parent = data->trace->tracks.at[track].parent;
    return parent == NO_ID
               ? NO_ID
               : map_get(&data->named_facts, data->trace->tracks.at[parent].name, FACT_GPU);
}

/* ---- CPUs; a row is a CPU's number ---- */

static SqlCpu *note_cpu(SqlData *data, int64_t cpu)
{
    if (cpu < 0 || cpu > MAX_CPU)
        return NULL;
    SqlCpu *known = column_reach(&data->cpus, (size_t)cpu);
    if (!known->exists)
        *known = (SqlCpu){ .exists = true, .fact = NO_ID };
    return known;
}

/* Numbers the distinct values of an argument from 0. False if some CPU lacks it. */
static bool rank_cpus(SqlData *data, const char *key)
{
    IntColumn values = { 0 };
    for (size_t cpu = 0; cpu < data->cpus.count; cpu++)
        column_push(&values, data->cpus.at[cpu].exists
                                 ? fact_integer(data, data->cpus.at[cpu].fact, key)
                                 : INT64_MAX);
    IdColumn order = sort_order(values.at, values.count, 1);
    const bool is_known = order.count && values.at[order.at[0]] > 0;
    for (size_t i = 1; is_known && i < order.count; i++)
        data->cpus.at[order.at[i]].cluster = data->cpus.at[order.at[i - 1]].cluster +
                                             (values.at[order.at[i]] != values.at[order.at[i - 1]]);
    column_free(&values);
    column_free(&order);
    return is_known;
}

static size_t open_cpus(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    const Trace *trace = data->trace;
    if (data->cpus.count)
        return data->cpus.count;
    for (size_t row = 0; row < trace->sched.cpu.count; row++)
        note_cpu(data, trace->sched.cpu.at[row]);
    for (size_t row = 0; row < trace->samples.cpu.count; row++)
        note_cpu(data, trace->samples.cpu.at[row]);
    for (size_t row = 0; row < trace->tracks.count; row++)
        note_cpu(data, trace->tracks.at[row].cpu);
    for (uint32_t row = 0; row < trace->system_facts.count; row++) {
        const SystemFact *fact = fact_at(data, row);
        SqlCpu *cpu = fact->kind == FACT_CPU ? note_cpu(data, fact->number) : NULL;
        if (cpu)
            cpu->fact = row;
    }
    if (!rank_cpus(data, "capacity"))
        rank_cpus(data, "max_frequency");
    return data->cpus.count;
}

static bool cpu_exists(SqlData *data, uint32_t cpu)
{
    return data->cpus.at[cpu].exists;
}

static uint32_t to_cpu_fact(SqlData *data, uint32_t cpu)
{
    return data->cpus.at[cpu].fact;
}

static SqlValue cluster(const SqlCell *cell)
{
    return sql_integer(cell->data->cpus.at[cell->row].cluster);
}

/* ---- Clocks ---- */

static bool is_reading(SqlData *data, uint32_t row)
{
    return fact_at(data, row)->kind == FACT_CLOCK;
}

static SqlValue clock_id(const SqlCell *cell)
{
    for (uint32_t id = 1; clock_name(id); id++)
        if (text_is(trace_text(cell->trace, fact_at(cell->data, cell->row)->name), clock_name(id)))
            return sql_integer(id);
    return sql_null();
}

bool sql_read_clock(SqlData *data, SqlClock clock, int64_t ts, int64_t *reading)
{
    IdColumn *rows = &data->clock_readings[clock];
    const char *name = clock == SQL_MONOTONIC ? "MONOTONIC" : "REALTIME";
    const bool is_listed = rows->count;
    for (uint32_t row = 0; !is_listed && row < data->trace->system_facts.count; row++)
        if (is_reading(data, row) &&
            text_is(trace_text(data->trace, fact_at(data, row)->name), name))
            column_push(rows, row);
    if (!rows->count) {
        *reading = wrapping_add(ts, data->trace->facts.time_base);
        return clock == SQL_REALTIME && data->trace->facts.has_time_base;
    }
    size_t later = 1;
    BISECT(later, rows->count, fact_at(data, rows->at[later])->number <= ts);
    const uint32_t row = rows->at[later - 1];
    *reading =
        wrapping_add(fact_at(data, row)->value, wrapping_subtract(ts, fact_at(data, row)->number));
    if (later < rows->count)
        *reading = MIN(*reading, fact_at(data, rows->at[later])->value);
    return true;
}

/* ---- Metadata: the settings, and then the facts ---- */

static size_t open_metadata(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    return data->trace->settings.count + data->trace->system_facts.count;
}

static uint32_t to_metadata_fact(SqlData *data, uint32_t row)
{
    const size_t settings = data->trace->settings.count;
    return row < settings ? NO_ID : (uint32_t)(row - settings);
}

static uint32_t to_integer_fact(SqlData *data, uint32_t row)
{
    const uint32_t fact = to_metadata_fact(data, row);
    return fact == NO_ID || fact_at(data, fact)->text ? NO_ID : fact;
}

static bool is_metadata(SqlData *data, uint32_t row)
{
    const uint32_t fact = to_metadata_fact(data, row);
    return fact == NO_ID || fact_at(data, fact)->kind == FACT_METADATA;
}

static SqlValue metadata_name(const SqlCell *cell)
{
    const uint32_t fact = to_metadata_fact(cell->data, cell->row);
    return sql_known_text(trace_text(cell->trace, fact == NO_ID
                                                      ? cell->trace->settings.at[cell->row].key
                                                      : fact_at(cell->data, fact)->name));
}

static SqlValue metadata_text(const SqlCell *cell)
{
    const uint32_t fact = to_metadata_fact(cell->data, cell->row);
    if (fact == NO_ID)
        return sql_known_text(trace_text(cell->trace, cell->trace->settings.at[cell->row].value));
    return sql_known_text(trace_text(cell->trace, fact_at(cell->data, fact)->text));
}

static SqlValue is_setting(const SqlCell *cell)
{
    return sql_integer(cell->row < cell->trace->settings.count);
}

/* A fact does not say whose it is, which is plain only if there is one input. */
static uint32_t to_input(SqlData *data, uint32_t row)
{
    const Trace *trace = data->trace;
    if (row >= trace->settings.count)
        return trace->inputs.count == 1 ? 0 : NO_ID;
    return trace->settings.at[row].input < trace->inputs.count ? trace->settings.at[row].input
                                                               : NO_ID;
}

static bool is_package(SqlData *data, uint32_t row)
{
    return fact_at(data, row)->kind == FACT_PACKAGE;
}

#define FACT_INTEGER(title) \
    COMPUTED(title, SQL_INTEGER, sql_fact_arg), .flags = SQL_ANY_INTEGER, .key = (title)

static const SqlColumn fact_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_SYSTEM_FACTS) },
};

static const SqlColumn package_columns[] = {
    { ROW_NUMBER("id") },
    { FIELD("package_name", STRING, system_facts, name) },
    { FIELD("uid", INT64, system_facts, number) },
    { FACT_INTEGER("debuggable") },
    { FACT_INTEGER("profileable_from_shell") },
    { FACT_INTEGER("version_code") },
};

static const SqlColumn cpu_columns[] = {
    { ROW_NUMBER("id") },
    { ROW_NUMBER("ucpu") },
    { ROW_NUMBER("cpu") },
    { COMPUTED("cluster_id", SQL_INTEGER, cluster) },
    { FIELD("processor", STRING, system_facts, name), .via = to_cpu_fact },
    { FACT_INTEGER("capacity"), .via = to_cpu_fact },
    { COMPUTED("arg_set_id", SQL_INTEGER, sql_fact_args), .via = to_cpu_fact },
};

static const SqlColumn clock_columns[] = {
    { ROW_NUMBER("id") },
    { FIELD("ts", INT64, system_facts, number) },
    { COMPUTED("clock_id", SQL_INTEGER, clock_id) },
    { FIELD("clock_name", STRING, system_facts, name) },
    { FIELD("clock_value", INT64, system_facts, value) },
    { FIELD("snapshot_id", ID, system_facts, snapshot) },
};

static const SqlColumn metadata_columns[] = {
    { COMPUTED("name", SQL_TEXT, metadata_name) },
    { COMPUTED("str_value", SQL_TEXT, metadata_text) },
    { FIELD("file", STRING, inputs, path), .via = to_input },
    { FIELD("int_value", INT64, system_facts, value), .via = to_integer_fact },
    { COMPUTED("_is_setting", SQL_INTEGER, is_setting), .flags = SQL_HIDDEN },
};

const SqlSchema sql_fact_tables[] = {
    { "metadata",
      "the recording's settings, and what else it says of itself",
      { COLUMNS(metadata_columns) },
      .open = open_metadata,
      .keep = is_metadata },
    { "cpu",
      "CPUs, and the clusters of equal ones",
      { COLUMNS(cpu_columns) },
      .open = open_cpus,
      .keep = cpu_exists },
    { "package_list",
      "the apps of a phone",
      { COLUMNS(package_columns) },
      ROWS_OF(system_facts),
      .keep = is_package },
    { "clock_snapshot",
      "what several clocks showed at one time",
      { COLUMNS(clock_columns) },
      ROWS_OF(system_facts),
      .keep = is_reading },
    { "system_fact",
      "all that the system said of itself",
      { COLUMNS(fact_columns) },
      ROWS_OF(system_facts) },
    { 0 },
};

/* Lookups and storage that the tables share. */
#include "sql/engine/data.h"

#include "base/alloc.h"
#include "load/load.h"

void sql_data_forget_selection(SqlData *data)
{
    for (size_t i = 0; i < VIEW_COUNT; i++)
        report_free(&data->reports[i]);
    if (data->tree)
        call_tree_free(data->tree);
    data->tree = NULL;
}

void sql_data_free(SqlData *data)
{
    sql_data_forget_selection(data);
    selection_free(&data->selection);
    map_free(&data->strings);
    column_free(&data->sample_order);
    column_free(&data->sample_runs);
    column_free(&data->sampled_stacks);
    column_free(&data->sampled_locations);
    column_free(&data->args);
    map_free(&data->named_facts);
    column_free(&data->cpus);
    for (size_t i = 0; i < COUNT_OF(data->clock_readings); i++)
        column_free(&data->clock_readings[i]);
    column_free(&data->heap_changes);
    map_free(&data->flow_sources);
    buffer_free(&data->scratch);
    if (data->second_trace) {
        map_free(&data->kernel->strings);
        free(data->kernel);
        trace_free(data->second_trace);
    }
}

static void map_strings(SqlData *data)
{
    const size_t count = trace_string_count(data->trace);
    map_reserve(&data->strings, count);
    for (StringId id = 0; id < count; id++) {
        const uint64_t hash = text_hash(trace_text(data->trace, id));
        uint32_t earlier = 0;
        while (map_get(&data->strings, hash, earlier) != NO_ID)
            earlier++;
        map_put(&data->strings, hash, earlier, id);
    }
}

StringId sql_data_find_string(SqlData *data, Text text)
{
    if (!data->strings.used)
        map_strings(data);
    const uint64_t hash = text_hash(text);
    for (uint32_t earlier = 0;; earlier++) {
        const StringId id = map_get(&data->strings, hash, earlier);
        if (id == NO_ID || text_equal(trace_text(data->trace, id), text))
            return id;
    }
}

SqlValue sql_data_text(SqlData *data, const char *text)
{
    buffer_cut(&data->scratch, 0);
    buffer_add(&data->scratch, text_of(text));
    return sql_known_text(buffer_text(&data->scratch));
}

SqlValue sql_arg_value(const Arg *arg)
{
    switch (arg->type) {
    case ARG_NULL: return sql_null();
    case ARG_REAL: return sql_real(arg->real);
    case ARG_STRING:
    case ARG_TEXT: return sql_text(arg->text);
    default: return sql_integer(arg->integer);
    }
}

SqlValue sql_data_arg(const SqlData *data, int64_t set, StringId key)
{
    const ArgsId args = arg_set_args(data->trace, set);
    Arg arg;
    return args && key != NO_ID && args_find(data->trace, args, key, &arg) ? sql_arg_value(&arg)
                                                                           : sql_null();
}

static bool is_of_kernel(const SqlData *data, int64_t set)
{
    return data->kernel && set >= data->first_kernel_set &&
           (size_t)(set - data->first_kernel_set) < data->kernel->trace->kernel_events.count;
}

static ArgsId kernel_args(const SqlData *data, int64_t set)
{
    return data->kernel->trace->kernel_events.at[set - data->first_kernel_set].args;
}

SqlValue sql_data_named_arg(SqlData *data, int64_t set, Text key)
{
    if (!is_of_kernel(data, set))
        return sql_data_arg(data, set, sql_data_find_string(data, key));
    const StringId id = sql_data_find_string(data->kernel, key);
    Arg arg;
    return args_find(data->kernel->trace, kernel_args(data, set), id, &arg) ? sql_arg_value(&arg)
                                                                            : sql_null();
}

ArgReader sql_data_open_args(const SqlData *data, int64_t set)
{
    return is_of_kernel(data, set) ? args_open(data->kernel->trace, kernel_args(data, set))
                                   : args_open(data->trace, arg_set_args(data->trace, set));
}

bool sql_data_load_kernel_events(SqlData *data)
{
    data->first_kernel_set = arg_set_of(data->trace, TRACE_KERNEL_EVENTS, 0);
    if (!data->trace->facts.omits_kernel_events)
        data->kernel = data;
    if (data->kernel)
        return true;
    /* A load counts its bytes there, and a statement only looks whether it was cancelled. */
    Progress *progress = (Progress *)(uintptr_t)data->progress;
    data->second_trace = load_with_kernel_events(data->trace, progress, &data->error);
    if (!data->second_trace)
        return fail(&data->error, "cannot read the kernel's events: %s", data->error.message);
    data->kernel = ALLOC(SqlData, 1);
    data->kernel->trace = data->second_trace;
    return true;
}

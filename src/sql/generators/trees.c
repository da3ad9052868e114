/* The call tree of the whole trace, and the choice of the metrics for it. */
#include "analysis/calls/call_tree.h"
#include "base/alloc.h"
#include "sql/engine/functions.h"
#include "sql/engine/generator.h"
#include "sql/engine/module.h"

/* What a metric is wanted for, and the roles that will do, the best first. */
static const struct {
    const char *purpose;
    size_t count;
    MetricRole roles[6];
} purposes[] = {
    { "cpu",
      6,
      { MEASURES_CPU_TIME, MEASURES_CYCLES, MEASURES_INSTRUCTIONS, MEASURES_WALL_TIME,
        MEASURES_THREAD_TIME, MEASURES_UNKNOWN } },
    { "allocated", 1, { MEASURES_ALLOCATED_BYTES } },
    { "unfreed", 2, { MEASURES_LIVE_BYTES, MEASURES_LEAKED_BYTES } },
};

static bool is_sampled(const Metric *metric)
{
    return metric->count && !(metric->flags & (METRIC_SLICES | METRIC_DEVICE));
}

/* Unknown weights are taken for plain samples, unless something shows that they are not. */
static bool may_be_plain(const Trace *trace, const Metric *metric)
{
    for (MetricId id = 0; id < trace->metrics.count; id++)
        if (is_sampled(&trace->metrics.at[id]) && trace->metrics.at[id].role != MEASURES_UNKNOWN)
            return false;
    return !(metric->flags & (METRIC_TRACED | METRIC_DERIVED)) && metric->unit != UNIT_BYTES;
}

static bool plays(const Trace *trace, const Metric *metric, MetricRole role)
{
    return is_sampled(metric) && metric->role == role &&
           (role != MEASURES_UNKNOWN || may_be_plain(trace, metric));
}

static StringId metric_for(const Trace *trace, Text purpose)
{
    for (size_t i = 0; i < COUNT_OF(purposes); i++)
        for (size_t j = 0; text_is(purpose, purposes[i].purpose) && j < purposes[i].count; j++)
            for (MetricId id = 0; id < trace->metrics.count; id++)
                if (plays(trace, &trace->metrics.at[id], purposes[i].roles[j]))
                    return trace->metrics.at[id].name;
    return 0;
}

static void give_metric(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const Trace *trace = ((const SqlData *)sqlite3_user_data(context))->trace;
    const StringId name = metric_for(trace, sql_text_in(values[0]));
    sql_module_result(context, sql_known_text(trace_text(trace, name)), true);
}

const SqlFunction sql_metric_functions[] = {
    { "_metric_for", 1, .run = give_metric },
    { 0 },
};

static void generate_node(Generation *generation, const CallTree *tree, NodeId node)
{
    enum { FIRST_WEIGHT = 6, WEIGHTS = 4 };
    const NodeId parent = tree->nodes->parent.at[node];
    Symbols *symbols = tree->profile->symbols;
    const Trace *trace = tree->profile->trace;
    const FunctionId id = tree->nodes->function.at[node];
    const Function *function = symbols_function(symbols, id);
    const Object *object = &trace->objects.at[function->object];
    const Frame place = symbols_definition(symbols, id);
    GENERATE(generation, sql_integer(node), parent == ROOT_NODE ? sql_null() : sql_integer(parent),
             sql_known_text(function_bare_name(function)),
             generated_string(generation, object->path ? object->path : object->name),
             sql_known_text(symbols_file_path(symbols, place.file)),
             place.line ? sql_integer(place.line) : sql_null());
    const Measure *measure = tree->measures;
    for (size_t i = 0; i < 2; i++) {
        if (sqlite3_value_type(generation->arguments[i]) == SQLITE_NULL)
            continue;
        const Weight self = measure->self.at[node], total = measure->total.at[node];
        const SqlValue cells[WEIGHTS] = { sql_integer(self.count), sql_integer(total.count),
                                          sql_integer(self.value), sql_integer(total.value) };
        generate_cells(generation, FIRST_WEIGHT + i * WEIGHTS, cells, WEIGHTS);
        measure += tree->measure_count > 1;
    }
}

/* Takes the names of two metrics. The columns of one that is NULL are NULL. */
static bool list_nodes(Generation *generation)
{
    Selection selection = { 0 };
    for (size_t i = 0; i < 2; i++)
        if (sqlite3_value_type(generation->arguments[i]) != SQLITE_NULL)
            selection_add_metric(&selection, sql_text_in(generation->arguments[i]).at, SHOW_BOTH);
    if (!selection.metrics.count)
        return true;
    CallTree *tree = call_tree_new_uncompared(sql_data_profile(generation->data), &selection,
                                              generation->data->progress, &generation->error);
    selection_free(&selection);
    if (!tree)
        return false;
    for (NodeId node = 1; node < tree->nodes->parent.count && generation_may_go_on(generation);
         node++)
        if (call_tree_has_weight(tree, node))
            generate_node(generation, tree, node);
    call_tree_free(tree);
    return generation_may_go_on(generation);
}

const Generator sql_tree_generators[] = {
    { "_call_tree",
      "id, parent_id, name TEXT, mapping_name TEXT, source_file TEXT, line_number, self_count, "
      "total_count, self_weight, total_weight, self_count_2, total_count_2, self_weight_2, "
      "total_weight_2",
      2, list_nodes },
    { 0 },
};

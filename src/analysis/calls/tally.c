/* Tallies that need only the call nodes: functions, objects, callers and callees. */
#include "analysis/calls/flat_sum.h"
#include "analysis/calls/stack_map.h"
#include "analysis/calls/tally_builder.h"
#include "base/alloc.h"

void tally_free(Tally *tally)
{
    column_free(&tally->keys);
    column_free(&tally->self);
    column_free(&tally->total);
}

TallyBuilder tally_builder_new(const CallTree *tree)
{
    return (TallyBuilder){ .tally.measure_count = tree->measure_count };
}

static void make_room(Tally *tally)
{
    column_resize(&tally->self, tally->keys.count * tally->measure_count);
    column_resize(&tally->total, tally->keys.count * tally->measure_count);
}

uint32_t tally_builder_row(TallyBuilder *builder, uint64_t wide, uint32_t narrow, TallyKey key)
{
    uint32_t row = map_get(&builder->rows, wide, narrow);
    if (row == NO_ID) {
        row = (uint32_t)builder->tally.keys.count;
        map_put(&builder->rows, wide, narrow, row);
        column_push(&builder->tally.keys, key);
        make_room(&builder->tally);
    }
    return row;
}

uint32_t tally_builder_name(TallyBuilder *builder, Text name)
{
    if (!builder->names)
        builder->names = string_pool_new();
    return string_pool_intern(builder->names, name);
}

KeySums tally_builder_sums(const TallyBuilder *builder, size_t measure, const uint32_t *rows)
{
    const Tally *tally = &builder->tally;
    return (KeySums){ rows, tally->keys.count, tally->measure_count, tally->self.at + measure,
                      tally->total.at + measure };
}

static bool row_has_weight(const Tally *tally, size_t row)
{
    for (size_t i = 0; i < tally->measure_count; i++)
        if (!weight_is_zero(tally_total(tally, row)[i]))
            return true;
    return false;
}

Tally tally_builder_finish(TallyBuilder *builder)
{
    Tally tally = builder->tally;
    const size_t width = tally.measure_count;
    size_t kept = 0;
    for (size_t row = 0; row < tally.keys.count; row++) {
        if (!row_has_weight(&tally, row))
            continue;
        tally.keys.at[kept] = tally.keys.at[row];
        memmove(tally.self.at + kept * width, tally_self(&tally, row), width * sizeof(Weight));
        memmove(tally.total.at + kept * width, tally_total(&tally, row), width * sizeof(Weight));
        kept++;
    }
    tally.keys.count = kept;
    tally.self.count = tally.total.count = kept * width;
    map_free(&builder->rows);
    if (builder->names)
        string_pool_free(builder->names);
    return tally;
}

/* `by_function` has each function's row; with NULL, rows are functions. */
static Tally sum_functions(const CallTree *tree, TallyBuilder *builder, const IdColumn *by_function)
{
    const IdColumn *functions = tree->flat ? &tree->map->frames.functions : &tree->nodes->function;
    IdColumn rows = { .at = functions->at, .count = functions->count };
    if (by_function) {
        rows = (IdColumn){ 0 };
        column_resize(&rows, functions->count);
        for (size_t i = 0; i < rows.count; i++)
            rows.at[i] = functions->at[i] == NO_ID ? NO_ID : by_function->at[functions->at[i]];
    }
    for (size_t i = 0; i < tree->measure_count; i++) {
        const Measure *measure = &tree->measures[i];
        const KeySums sums = tally_builder_sums(builder, i, rows.at);
        if (tree->flat)
            flat_sum(tree, measure, tree->map->frames.first.at, &sums);
        else
            call_nodes_sum(tree->nodes, &measure->self, &measure->total, &sums,
                           tree->profile->jobs);
    }
    column_free(&rows);
    return tally_builder_finish(builder);
}

static TallyKey function_key(const CallTree *tree, FunctionId function)
{
    return (TallyKey){ call_tree_function(tree, function).name, function, .id = function };
}

Tally tally_functions(const CallTree *tree)
{
    TallyBuilder builder = tally_builder_new(tree);
    for (FunctionId function = 0; function < tree->function_count; function++)
        column_push(&builder.tally.keys, function_key(tree, function));
    make_room(&builder.tally);
    return sum_functions(tree, &builder, NULL);
}

Tally tally_objects(const CallTree *tree)
{
    TallyBuilder builder = tally_builder_new(tree);
    IdColumn by_function = { 0 };
    column_resize(&by_function, tree->function_count);
    for (FunctionId function = 0; function < tree->function_count; function++) {
        const Text object = call_tree_function(tree, function).object;
        const Text name = object.size ? object : TEXT("[unknown]");
        by_function.at[function] = tally_builder_row(&builder, tally_builder_name(&builder, name),
                                                     0, (TallyKey){ name, .function = NO_ID });
    }
    const Tally tally = sum_functions(tree, &builder, &by_function);
    column_free(&by_function);
    return tally;
}

Tally tally_unnamed(const CallTree *tree)
{
    TallyBuilder builder = tally_builder_new(tree);
    IdColumn by_function = { 0 };
    for (FunctionId function = 0; function < tree->function_count; function++) {
        const FunctionInfo info = call_tree_function(tree, function);
        const ObjectId object = symbols_function(info.profile->symbols, info.id)->object;
        const TallyKey key = { info.object, .function = function };
        column_push(&by_function, tally_builder_row(&builder, info.unknown ? object : NO_ID,
                                                    info.profile != tree->profile, key));
    }
    const Tally tally = sum_functions(tree, &builder, &by_function);
    column_free(&by_function);
    return tally;
}

/* Sums the few nodes that border on a fragment. They must come in the order of their ids. */
typedef struct {
    const CallTree *tree;
    TallyBuilder builder;
    IdColumn counted_until; /* by row */
} Border;

static void border_add(Border *border, FunctionId function, NodeId node)
{
    const CallTree *tree = border->tree;
    const uint32_t row =
        tally_builder_row(&border->builder, function, 0, function_key(tree, function));
    if (row == border->counted_until.count)
        column_push(&border->counted_until, ROOT_NODE);
    const bool outermost = node >= border->counted_until.at[row];
    if (outermost)
        border->counted_until.at[row] = tree->nodes->end.at[node];
    Tally *tally = &border->builder.tally;
    for (size_t i = 0; i < tree->measure_count; i++) {
        weight_add(&tally->self.at[row * tree->measure_count + i], tree->measures[i].self.at[node]);
        if (outermost)
            weight_add(&tally->total.at[row * tree->measure_count + i],
                       tree->measures[i].total.at[node]);
    }
}

static Tally border_finish(Border *border)
{
    column_free(&border->counted_until);
    return tally_builder_finish(&border->builder);
}

/* The node that calls the fragment, if the fragment ends at `node`; else NO_ID. */
static NodeId fragment_caller(const CallNodes *nodes, NodeId node, const FunctionId *fragment,
                              size_t length)
{
    for (; length > 0; node = nodes->parent.at[node])
        if (node == ROOT_NODE || nodes->function.at[node] != fragment[--length])
            return NO_ID;
    return node;
}

Neighbours neighbours_of(const CallTree *tree, const FunctionId *fragment, size_t length)
{
    const CallNodes *nodes = tree->nodes;
    Neighbours result = { 0 };
    Border callers = { tree, .builder = tally_builder_new(tree) };
    Border callees = { tree, .builder = tally_builder_new(tree) };
    uint8_t *is_end = ALLOC(uint8_t, nodes->parent.count);
    NodeId counted_until = ROOT_NODE;
    for (NodeId node = 1; length && node < nodes->parent.count; node++) {
        if (node < counted_until && is_end[nodes->parent.at[node]] &&
            call_tree_has_weight(tree, node))
            border_add(&callees, nodes->function.at[node], node);
        const NodeId caller = fragment_caller(nodes, node, fragment, length);
        if (caller == NO_ID || !call_tree_has_weight(tree, node))
            continue;
        is_end[node] = true;
        if (caller != ROOT_NODE)
            border_add(&callers, nodes->function.at[caller], node);
        for (size_t i = 0; i < tree->measure_count; i++) {
            weight_add(&result.self[i], tree->measures[i].self.at[node]);
            if (node >= counted_until)
                weight_add(&result.total[i], tree->measures[i].total.at[node]);
        }
        counted_until = MAX(counted_until, nodes->end.at[node]);
    }
    free(is_end);
    result.callers = border_finish(&callers);
    result.callees = border_finish(&callees);
    return result;
}

void neighbours_free(Neighbours *neighbours)
{
    tally_free(&neighbours->callers);
    tally_free(&neighbours->callees);
}

/* Tallies by what call nodes forget: files, lines, addresses and categories. Where a walk over the
 * stacks will not do, each builds a small tree of just the frames that it is about. */
#include "analysis/calls/comparison.h"
#include "analysis/calls/flat_sum.h"
#include "analysis/calls/node_builder.h"
#include "analysis/calls/tally_builder.h"
#include "analysis/calls/weigh.h"
#include "base/alloc.h"

/* In place of a row: a frame that no row stands for, but which takes self weight from its caller.
 */
#define OTHER_FRAME NO_ID

typedef enum { BY_FILE, BY_LINE, BY_LINE_OF_FILE, BY_ADDRESS, BY_CATEGORY } Subject;

typedef struct {
    const CallTree *tree;
    Subject subject;
    FunctionId function; /* NO_ID for all */
    Text path;           /* for BY_LINE_OF_FILE */
    TallyBuilder builder;

    /* For the measure at hand. The rows of location l are from first[l] up to first[l + 1]. */
    const Measure *measure;
    Side side;
    Symbols *symbols;
    IdColumn first, rows;
} FrameTally;

static size_t level_count(const FrameTally *self, LocationId location)
{
    return self->side.map->no_inline ? 1 : symbols_frame_count(self->symbols, location);
}

static FunctionId function_at(const FrameTally *self, LocationId location, size_t level)
{
    return level ? symbols_frame(self->symbols, location, level).function
                 : symbols_function_of(self->symbols, location);
}

static bool is_wanted(const FrameTally *self, FunctionId function)
{
    return self->function == NO_ID || side_function(&self->side, function) == self->function;
}

static bool is_removed(const FrameTally *self, FunctionId function)
{
    return self->side.map->removed.count && self->side.map->removed.at[function];
}

/* Two builds may lie in different directories, so a comparison goes by base names. */
static Text file_identity(const FrameTally *self, Text path)
{
    return self->tree->compared ? text_base_name(path) : path;
}

/* A base's line as the new source numbers it, supposing that its function moved as a whole. */
static uint32_t aligned_line(const FrameTally *self, Frame frame, FunctionId function)
{
    const FunctionInfo now = call_tree_function(self->tree, function);
    if (!frame.line || now.profile == self->measure->profile)
        return frame.line;
    const Frame before = symbols_definition(self->symbols, frame.function);
    const Frame after = symbols_definition(now.profile->symbols, now.id);
    const bool known =
        before.file == frame.file && before.line && after.line && frame.line >= before.line;
    return known ? frame.line - before.line + after.line : frame.line;
}

static uint32_t source_row(FrameTally *self, Frame frame)
{
    TallyKey key = { symbols_file_path(self->symbols, frame.file), NO_ID, .id = frame.file };
    if (self->subject != BY_FILE) {
        key.function = side_function(&self->side, frame.function);
        key.line = self->measure->is_base ? aligned_line(self, frame, key.function) : frame.line;
    }
    const Text identity = file_identity(self, key.name);
    if (self->subject == BY_LINE_OF_FILE)
        return key.line && text_equal(identity, file_identity(self, self->path))
                   ? tally_builder_row(&self->builder, key.line, 0, key)
                   : OTHER_FRAME;
    const uint32_t file =
        self->tree->compared ? tally_builder_name(&self->builder, identity) : frame.file;
    return tally_builder_row(&self->builder, (uint64_t)file << 32 | key.line, key.function, key);
}

static void list_source_rows(FrameTally *self, LocationId location)
{
    for (size_t level = 0; level < level_count(self, location); level++) {
        const FunctionId function = function_at(self, location, level);
        if (is_removed(self, function))
            continue;
        const uint32_t row = is_wanted(self, function)
                                 ? source_row(self, symbols_frame(self->symbols, location, level))
                                 : OTHER_FRAME;
        column_push(&self->rows, row);
    }
}

static void list_address_row(FrameTally *self, LocationId id, const Location *location)
{
    bool wanted = false, shown = false;
    for (size_t level = 0; level < level_count(self, id); level++) {
        wanted |= is_wanted(self, function_at(self, id, level));
        shown |= !is_removed(self, function_at(self, id, level));
    }
    if (!shown)
        return;
    const FunctionId function = side_function(&self->side, function_at(self, id, 0));
    const TallyKey key = { call_tree_function(self->tree, function).name, function, id,
                           .address = location->address };
    const uint32_t row = wanted ? tally_builder_row(&self->builder, id, 0, key) : OTHER_FRAME;
    column_push(&self->rows, row);
}

static void list_rows(FrameTally *self, LocationId id)
{
    const Trace *trace = self->measure->profile->trace;
    const Location *location = &trace->locations.at[id];
    if (self->subject == BY_CATEGORY) {
        if (!location->category)
            return;
        const TallyKey key = { trace_text(trace, location->category), .function = NO_ID };
        const uint32_t name = tally_builder_name(&self->builder, key.name);
        const uint32_t row = tally_builder_row(&self->builder, name, 0, key);
        column_push(&self->rows, row);
    } else if (stack_map_shows(self->side.map, location)) {
        if (self->subject == BY_ADDRESS)
            list_address_row(self, id, location);
        else
            list_source_rows(self, id);
    }
}

/* A byte for each stack at or below which there is weight, to be freed. Sets those of their
 * locations in `used`. */
static uint8_t *find_live_stacks(const FrameTally *self, const Stacks *stacks, uint8_t *used)
{
    uint8_t *live = ALLOC(uint8_t, stacks->parent.count);
    for (size_t i = 0; i < self->measure->stacks.count; i++) {
        const StackId stack = self->measure->stacks.at[i].id;
        live[stack] = !stack_is_dropped(&self->side.map->dropped, stack);
    }
    const uint32_t *parents = stacks->parent.at, *locations = stacks->location.at;
    for (size_t stack = stacks->parent.count - 1; stack > EMPTY_STACK; stack--)
        if (live[stack])
            live[parents[stack]] = used[locations[stack]] = true;
    return live;
}

static void list_live_locations(FrameTally *self, const Trace *trace, const uint8_t *used)
{
    if (self->side.map->no_inline && self->subject < BY_ADDRESS) {
        IdColumn needed = { 0 };
        for (LocationId id = 0; id < trace->locations.count; id++)
            if (used[id] && is_wanted(self, function_at(self, id, 0)))
                column_push(&needed, id);
        if (needed.count)
            symbols_resolve(self->symbols, needed.at, needed.count, NULL);
        column_free(&needed);
    }

    self->first.count = self->rows.count = 0;
    for (LocationId id = 0; id < trace->locations.count; id++) {
        column_push(&self->first, (uint32_t)self->rows.count);
        if (used[id])
            list_rows(self, id);
    }
    column_push(&self->first, (uint32_t)self->rows.count);
}

/* Returns the node of each stack. Frames above a focus are left out, but a category is inherited
 * from them all the same. */
static IdColumn build_nodes(const FrameTally *self, const Stacks *stacks, const uint8_t *live,
                            CallNodes *nodes)
{
    const bool may_be_focused = self->subject != BY_CATEGORY && !self->tree->flat;
    NodeBuilder builder = node_builder_new();
    IdColumn node_of = { 0 };
    column_resize(&node_of, stacks->parent.count);
    for (size_t stack = 1; stack < node_of.count; stack++) {
        if (!live[stack] || (may_be_focused && self->side.map->stack_nodes.at[stack] == ROOT_NODE))
            continue;
        const LocationId location = stacks->location.at[stack];
        NodeId node = node_of.at[stacks->parent.at[stack]];
        for (size_t i = self->first.at[location]; i < self->first.at[location + 1]; i++)
            if (self->rows.at[i] != builder.nodes.at[node].function)
                node = node_builder_append(&builder, node, self->rows.at[i], false);
        node_of.at[stack] = node;
    }
    IdColumn places = node_builder_finish(&builder, nodes);
    ids_translate(&node_of, &places);
    column_free(&places);
    return node_of;
}

static void sum_on_tree(const FrameTally *self, size_t index, const uint8_t *live)
{
    const Measure *measure = self->measure;
    CallNodes nodes;
    IdColumn node_of = build_nodes(self, &measure->profile->trace->stacks, live, &nodes);
    Weights own = { 0 };
    column_resize(&own, nodes.parent.count);
    for (size_t i = 0; i < measure->stacks.count; i++) {
        const Total *stack = &measure->stacks.at[i];
        if (!stack_is_dropped(&self->side.map->dropped, stack->id))
            weight_add(&own.at[node_of.at[stack->id]], (Weight){ stack->weight, stack->count });
    }
    for (size_t node = 0; measure->scale != 1 && node < own.count; node++)
        own.at[node] = measure_scaled(measure, own.at[node]);
    Weights total = call_nodes_accumulate(&nodes, &own, measure->profile->jobs);
    const KeySums sums = tally_builder_sums(&self->builder, index, nodes.function.at);
    call_nodes_sum(&nodes, &own, &total, &sums, measure->profile->jobs);

    column_free(&total);
    column_free(&own);
    column_free(&node_of);
    call_nodes_free(&nodes);
}

static void sum_measure(FrameTally *self, size_t index)
{
    const Measure *measure = self->measure = &self->tree->measures[index];
    const Trace *trace = measure->profile->trace;
    self->side = call_tree_side(self->tree, measure);
    self->symbols = measure->profile->symbols;
    uint8_t *used = ALLOC(uint8_t, trace->locations.count);
    uint8_t *live = find_live_stacks(self, &trace->stacks, used);
    list_live_locations(self, trace, used);
    free(used);
    if (self->builder.tally.keys.count && (self->tree->flat || flat_sum_suits(self->tree))) {
        const KeySums sums = tally_builder_sums(&self->builder, index, self->rows.at);
        flat_sum(self->tree, measure, self->first.at, &sums);
    } else if (self->builder.tally.keys.count) {
        sum_on_tree(self, index, live);
    }
    free(live);
}

static Tally tally_frames(const CallTree *tree, Subject subject, FunctionId function, Text path)
{
    FrameTally self = { tree, subject, function, path, .builder = tally_builder_new(tree) };
    for (size_t i = 0; i < tree->measure_count; i++)
        if (subject != BY_ADDRESS || tree->measures[i].profile == tree->profile)
            sum_measure(&self, i);
    column_free(&self.first);
    column_free(&self.rows);
    return tally_builder_finish(&self.builder);
}

Tally tally_files(const CallTree *tree)
{
    return tally_frames(tree, BY_FILE, NO_ID, TEXT(""));
}

Tally tally_lines(const CallTree *tree, FunctionId function)
{
    return tally_frames(tree, BY_LINE, function, TEXT(""));
}

Tally tally_file_lines(const CallTree *tree, Text path)
{
    return tally_frames(tree, BY_LINE_OF_FILE, NO_ID, path);
}

Tally tally_addresses(const CallTree *tree, FunctionId function)
{
    return tally_frames(tree, BY_ADDRESS, function, TEXT(""));
}

Tally tally_categories(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    for (size_t id = 0; id < trace->locations.count; id++)
        if (trace->locations.at[id].category)
            return tally_frames(tree, BY_CATEGORY, NO_ID, TEXT(""));
    return (Tally){ .measure_count = tree->measure_count };
}

Weight unsure_caller_weight(const CallTree *tree, FunctionId function)
{
    const Trace *trace = tree->profile->trace;
    const StackTotals *stacks = &tree->measures[0].stacks;
    Weight sum = { 0 };
    for (size_t i = 0; i < stacks->count; i++) {
        const Total *stack = &stacks->at[i];
        const LocationId location = trace->stacks.location.at[stack->id];
        if (trace->locations.at[location].flags & LOCATION_LEAF_ONLY &&
            symbols_function_of(tree->profile->symbols, location) == function &&
            !stack_is_dropped(&tree->map->dropped, stack->id) &&
            symbols_hides_caller(tree->profile->symbols, location))
            weight_add(&sum, (Weight){ stack->weight, stack->count });
    }
    return sum;
}

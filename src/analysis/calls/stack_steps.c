/* What each filter and transform does to a StackMap. A name is judged once for each function or
 * location, and the verdict then spreads over the tree in one pass. */
#include "analysis/calls/node_builder.h"
#include "analysis/calls/origin.h"
#include "analysis/calls/stack_map.h"
#include "analysis/selection/pattern.h"
#include "analysis/selection/step_value.h"
#include "base/alloc.h"
#include "base/expression.h"
#include "symbols/names.h"

static size_t node_count(const StackMap *map)
{
    return map->nodes.parent.count;
}

static bool function_matches(const Step *step, Pattern pattern, const Expression *expression,
                             const FunctionInfo *function)
{
    switch (step->kind) {
    case STEP_MATCH:
        return name_has_expression(function->name, expression) ||
               (function->object.size && expression_is_in(expression, function->object)) ||
               (function->category.size && expression_is_in(expression, function->category));
    case STEP_FILTER:
        return pattern_is_inside(pattern.text, function->name) ||
               pattern_is_inside(pattern.text, function->object) ||
               pattern_is_inside(pattern.text, function->category);
    case STEP_MY_CODE: return origin_of(function->profile, function->id) != ORIGIN_OWN;
    case STEP_OBJECT:
    case STEP_FOLD_OBJECT:
        return pattern_matches(pattern,
                               function->object.size ? function->object : TEXT("[unknown]"));
    case STEP_JS_ONLY:
        return function->language != LANGUAGE_JAVASCRIPT &&
               !(function->flags & LOCATION_SCRIPT_LABEL);
    default: return pattern_matches_function(pattern, function->name);
    }
}

/* A byte for each function that any of the steps names, to be freed. */
static uint8_t *match_functions(const StackMap *map, Profile *profile, const Step *const *steps,
                                size_t count)
{
    uint8_t *matches = ALLOC(uint8_t, map->function_count);
    for (size_t i = 0; i < count; i++) {
        const Pattern pattern = pattern_of(text_of(steps[i]->value));
        Error ignored;
        Expression *expression =
            steps[i]->kind == STEP_MATCH ? expression_new(pattern.text, &ignored) : NULL;
        for (FunctionId id = 0; id < map->function_count; id++) {
            const FunctionInfo function = function_info(profile, id);
            matches[id] |= function_matches(steps[i], pattern, expression, &function);
        }
        expression_free(expression);
    }
    return matches;
}

static uint8_t *match_nodes(const StackMap *map, const uint8_t *functions)
{
    uint8_t *marks = ALLOC(uint8_t, node_count(map));
    for (size_t node = 1; node < node_count(map); node++)
        marks[node] = functions[map->nodes.function.at[node]];
    return marks;
}

static bool node_is_named(const StackMap *map, Profile *profile, size_t node, Pattern pattern)
{
    const Function *function = symbols_function(profile->symbols, map->nodes.function.at[node]);
    return pattern_matches_function(pattern, function->name);
}

/* Marks the nodes at which a path of patterns ends. It starts at a root, or anywhere. */
static uint8_t *match_path(const StackMap *map, Profile *profile, const Step *step, bool from_root)
{
    PatternPath path = pattern_path(text_of(step->value));
    IdColumn ends = { 0 }, next = { 0 };
    for (NodeId node = 0; node < (from_root ? 1 : node_count(map)); node++)
        column_push(&ends, node);
    for (size_t i = 0; i < path.count; i++) {
        next.count = 0;
        for (size_t j = 0; j < ends.count; j++) {
            const NodeId *end = map->nodes.end.at;
            for (NodeId child = ends.at[j] + 1; child < end[ends.at[j]]; child = end[child])
                if (node_is_named(map, profile, child, path.at[i]))
                    column_push(&next, child);
        }
        const IdColumn spare = ends;
        ends = next;
        next = spare;
    }
    uint8_t *marks = ALLOC(uint8_t, node_count(map));
    for (size_t i = 0; i < ends.count; i++)
        marks[ends.at[i]] = true;
    column_free(&ends);
    column_free(&next);
    column_free(&path);
    return marks;
}

static void spread_to_descendants(const IdColumn *parents, uint8_t *marks)
{
    for (size_t i = 1; i < parents->count; i++)
        marks[i] |= marks[parents->at[i]];
}

/* Gives the map a `dropped` of its own. */
static uint8_t *own_dropped(StackMap *map)
{
    const ByteColumn before = map->dropped;
    map->dropped = (ByteColumn){ 0 };
    column_resize(&map->dropped, map->stack_nodes.count);
    if (before.count)
        memcpy(map->dropped.at, before.at, before.count);
    return map->dropped.at;
}

static void keep_nodes(StackMap *map, const uint8_t *marks, bool wanted)
{
    uint8_t *dropped = own_dropped(map);
    for (size_t stack = 0; stack < map->stack_nodes.count; stack++)
        dropped[stack] |= marks[map->stack_nodes.at[stack]] != wanted;
}

/* Rebuilds the tree without the nodes that are not marked; their children move up. */
static void keep_frames(StackMap *map, const uint8_t *marks)
{
    const CallNodes old = map->nodes;
    NodeBuilder builder = node_builder_new();
    IdColumn moved = { 0 };
    column_resize(&moved, old.parent.count);
    for (size_t node = 1; node < moved.count; node++) {
        const NodeId parent = moved.at[old.parent.at[node]];
        moved.at[node] = marks[node] ? node_builder_child(&builder, parent, old.function.at[node],
                                                          old.inlined.at[node])
                                     : parent;
    }
    IdColumn places = node_builder_finish(&builder, &map->nodes);
    ids_translate(&moved, &places);

    const IdColumn before = map->stack_nodes;
    map->stack_nodes = (IdColumn){ 0 };
    column_append(&map->stack_nodes, before.at, before.count);
    ids_translate(&map->stack_nodes, &moved);
    column_free(&places);
    column_free(&moved);
}

static void remove_functions(StackMap *map, const uint8_t *functions, uint8_t *marks)
{
    for (size_t node = 0; node < node_count(map); node++)
        marks[node] = !marks[node];
    keep_frames(map, marks);

    const ByteColumn before = map->removed;
    map->removed = (ByteColumn){ 0 };
    column_append(&map->removed, functions, map->function_count);
    for (size_t function = 0; function < before.count; function++)
        map->removed.at[function] |= before.at[function];
}

static void collapse_recursion(StackMap *map)
{
    const FunctionId *functions = map->nodes.function.at;
    uint8_t *marks = ALLOC(uint8_t, node_count(map));
    for (size_t node = 1; node < node_count(map); node++)
        marks[node] = functions[node] != functions[map->nodes.parent.at[node]];
    keep_frames(map, marks);
    free(marks);
}

static void apply_by_name(StackMap *map, Profile *profile, const Step *const *steps, size_t count)
{
    const StepKind kind = steps[0]->kind;
    const bool is_path = kind == STEP_STACK || kind == STEP_SUBTREE;
    uint8_t *functions = is_path ? NULL : match_functions(map, profile, steps, count);
    uint8_t *marks = is_path ? match_path(map, profile, steps[0], kind == STEP_SUBTREE)
                             : match_nodes(map, functions);
    if (kind >= STEP_MERGE) {
        remove_functions(map, functions, marks);
    } else {
        if (kind != STEP_LEAF)
            spread_to_descendants(&map->nodes.parent, marks);
        keep_nodes(map, marks, kind != STEP_EXCLUDE);
        if (kind == STEP_FOCUS || kind == STEP_SUBTREE)
            keep_frames(map, marks);
    }
    free(marks);
    free(functions);
}

/* The pattern may be the whole path or any of its ends. */
static bool path_matches(Pattern pattern, Text path)
{
    for (; path.size; text_split(&path, '/'))
        if (pattern_matches(pattern, path))
            return true;
    return false;
}

static void match_lines(Profile *profile, const Step *step, uint8_t *locations)
{
    Text file = text_of(step->value);
    uint32_t line = 0;
    if (step->kind == STEP_LINE)
        line_parse(file, &file, &line);
    const Pattern pattern = pattern_of(file);
    Symbols *symbols = profile->symbols;
    for (LocationId id = 0; id < profile->trace->locations.count; id++) {
        for (size_t level = symbols_frame_count(symbols, id); level-- > 0;) {
            const Frame frame = symbols_frame(symbols, id, level);
            locations[id] |= (!line || frame.line == line) &&
                             path_matches(pattern, symbols_file_path(symbols, frame.file));
        }
    }
}

static void match_address(const Trace *trace, const Step *step, uint8_t *locations)
{
    Text object;
    uint64_t address;
    if (!address_parse(text_of(step->value), &object, &address))
        return;
    for (size_t id = 0; id < trace->locations.count; id++) {
        const Location *location = &trace->locations.at[id];
        locations[id] =
            location->flags & LOCATION_ADDRESS && location->address == address &&
            pattern_matches(pattern_of(object),
                            trace_text(trace, trace->objects.at[location->object].name));
    }
}

static void match_category(const Trace *trace, const Step *step, uint8_t *locations)
{
    const Pattern pattern = pattern_of(text_of(step->value));
    for (size_t id = 0; id < trace->locations.count; id++)
        locations[id] =
            pattern_matches(pattern, trace_text(trace, trace->locations.at[id].category));
}

static void apply_by_location(StackMap *map, Profile *profile, const Step *step)
{
    const Trace *trace = profile->trace;
    uint8_t *locations = ALLOC(uint8_t, trace->locations.count);
    if (step->kind == STEP_ADDRESS)
        match_address(trace, step, locations);
    else if (step->kind == STEP_CATEGORY)
        match_category(trace, step, locations);
    else
        match_lines(profile, step, locations);

    uint8_t *marks = ALLOC(uint8_t, map->stack_nodes.count);
    uint8_t *dropped = own_dropped(map);
    dropped[EMPTY_STACK] = true;
    for (size_t stack = 1; stack < map->stack_nodes.count; stack++) {
        const LocationId location = trace->stacks.location.at[stack];
        const bool inherits =
            step->kind != STEP_CATEGORY || !trace->locations.at[location].category;
        marks[stack] = (inherits && marks[trace->stacks.parent.at[stack]]) || locations[location];
        dropped[stack] |= !marks[stack];
    }
    free(marks);
    free(locations);
}

bool stack_map_apply(StackMap *map, Profile *profile, const Step *const *steps, size_t count,
                     const Progress *progress)
{
    const StepKind kind = steps[0]->kind;
    const bool needs_lines = kind == STEP_FILE || kind == STEP_LINE;
    if (progress_cancelled(progress) || ((needs_lines || kind == STEP_MY_CODE) &&
                                         !symbols_resolve(profile->symbols, NULL, 0, progress)))
        return false;
    if (needs_lines || kind == STEP_ADDRESS || kind == STEP_CATEGORY)
        apply_by_location(map, profile, steps[0]);
    else if (kind == STEP_COLLAPSE_RECURSION)
        collapse_recursion(map);
    else
        apply_by_name(map, profile, steps, count);
    return true;
}

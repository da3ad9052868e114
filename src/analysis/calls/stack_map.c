/* Maps stacks to call nodes, and keeps the maps so that one more step costs only that step. */
#include "analysis/calls/stack_map.h"

#include <pthread.h>

#include "analysis/calls/node_builder.h"
#include "analysis/calls/stack_union.h"
#include "base/alloc.h"

enum { KEPT_MAPS = 8 };

typedef struct {
    char *key;
    StackMap *map;
} CacheEntry;

struct StackMapCache {
    pthread_mutex_t lock;
    CacheEntry entries[KEPT_MAPS]; /* the latest first */
};

StackMapCache *stack_map_cache_new(void)
{
    StackMapCache *cache = ALLOC(StackMapCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void stack_map_cache_free(StackMapCache *cache)
{
    for (size_t i = 0; i < KEPT_MAPS; i++) {
        free(cache->entries[i].key);
        stack_map_release(cache->entries[i].map);
    }
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static void frame_table_free(FrameTable *table)
{
    column_free(&table->first);
    column_free(&table->functions);
    column_free(&table->inlined);
}

void stack_map_release(StackMap *map)
{
    while (map && atomic_fetch_sub(&map->users, 1) == 1) {
        StackMap *source = map->source;
        call_nodes_free(&map->nodes);
        column_free(&map->stack_nodes);
        column_free(&map->dropped);
        column_free(&map->removed);
        frame_table_free(&map->frames);
        free(map);
        map = source;
    }
}

static void move_to_front(StackMapCache *cache, size_t index, CacheEntry entry)
{
    memmove(cache->entries + 1, cache->entries, index * sizeof entry);
    cache->entries[0] = entry;
    atomic_fetch_add(&entry.map->users, 1);
}

static StackMap *cache_find(StackMapCache *cache, Text key)
{
    StackMap *map = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; !map && i < KEPT_MAPS && cache->entries[i].map; i++) {
        if (text_is(key, cache->entries[i].key)) {
            map = cache->entries[i].map;
            move_to_front(cache, i, cache->entries[i]);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return map;
}

static void cache_add(StackMapCache *cache, Text key, StackMap *map)
{
    pthread_mutex_lock(&cache->lock);
    const CacheEntry oldest = cache->entries[KEPT_MAPS - 1];
    move_to_front(cache, KEPT_MAPS - 1, (CacheEntry){ alloc_printf("%.*s", TEXT_ARG(key)), map });
    pthread_mutex_unlock(&cache->lock);
    free(oldest.key);
    stack_map_release(oldest.map);
}

FunctionInfo function_info(Profile *profile, FunctionId id)
{
    const Trace *trace = profile->trace;
    const Function *function = symbols_function(profile->symbols, id);
    const Location *location = &trace->locations.at[function->location];
    return (FunctionInfo){
        .name = function->name,
        .object = trace_text(trace, trace->objects.at[function->object].name),
        .category = trace_text(trace, location->category),
        .flags = location->flags,
        .language = location->language,
        .unknown = function->unknown,
        .profile = profile,
        .id = id,
    };
}

static FrameTable frame_table_new(const StackMap *map, Profile *profile)
{
    const Trace *trace = profile->trace;
    FrameTable table = { 0 };
    for (LocationId id = 0; id < trace->locations.count; id++) {
        column_push(&table.first, (uint32_t)table.functions.count);
        const Location *location = &trace->locations.at[id];
        if (!stack_map_shows(map, location))
            continue;
        column_push(&table.functions, symbols_function_of(profile->symbols, id));
        column_push(&table.inlined, (location->flags & LOCATION_INLINED) != 0);
        const size_t levels = map->no_inline ? 1 : symbols_frame_count(profile->symbols, id);
        for (size_t level = 1; level < levels; level++) {
            column_push(&table.functions, symbols_frame(profile->symbols, id, level).function);
            column_push(&table.inlined, true);
        }
    }
    column_push(&table.first, (uint32_t)table.functions.count);
    return table;
}

static bool is_one_to_one(const FrameTable *table, size_t function_count)
{
    uint8_t *seen = ALLOC(uint8_t, function_count);
    bool distinct = true;
    for (size_t id = 0; distinct && id + 1 < table->first.count; id++)
        distinct = table->first.at[id + 1] == id + 1 && !table->inlined.at[id] &&
                   !seen[table->functions.at[id]]++;
    free(seen);
    return distinct;
}

/* Where each location is a function of its own, as with slices, stacks are nodes already. */
static void adopt_stacks(StackMap *map, const Stacks *stacks, const FrameTable *table)
{
    NodeBuilder builder = node_builder_new();
    column_reserve(&builder.nodes, stacks->parent.count);
    for (size_t stack = 1; stack < stacks->parent.count; stack++)
        node_builder_append(&builder, stacks->parent.at[stack],
                            table->functions.at[stacks->location.at[stack]], false);
    map->stack_nodes = node_builder_finish(&builder, &map->nodes);
}

StackMap *stack_map_flat(Profile *profile, const Selection *selection, const Progress *progress)
{
    if (!selection->no_inline && !symbols_resolve(profile->symbols, NULL, 0, progress))
        return NULL;
    StackMap *map = ALLOC(StackMap, 1);
    map->users = 1;
    map->no_inline = selection->no_inline;
    map->show_hidden = selection->show_hidden;
    map->frames = frame_table_new(map, profile);
    map->function_count = symbols_function_count(profile->symbols);
    NodeBuilder root = node_builder_new();
    IdColumn places = node_builder_finish(&root, &map->nodes);
    column_free(&places);
    return map;
}

static StackMap *plain_map(Profile *profile, const Selection *selection, bool across_metrics,
                           const Progress *progress)
{
    StackMap *map = stack_map_flat(profile, selection, progress);
    if (!map)
        return NULL;
    call_nodes_free(&map->nodes);
    if (!across_metrics && is_one_to_one(&map->frames, map->function_count))
        adopt_stacks(map, &profile->trace->stacks, &map->frames);
    else
        map->stack_nodes =
            stacks_unite(&profile->trace->stacks, &map->frames, profile->jobs, &map->nodes);
    frame_table_free(&map->frames);
    return map;
}

#define BORROWED(column)                           \
    {                                              \
        .at = (column).at, .count = (column).count \
    }

/* Takes over the caller's use of `source`. */
static StackMap *borrow_map(StackMap *source)
{
    StackMap *map = ALLOC(StackMap, 1);
    *map = (StackMap){
        .nodes = { BORROWED(source->nodes.parent), BORROWED(source->nodes.function),
                   BORROWED(source->nodes.end), BORROWED(source->nodes.inlined) },
        .stack_nodes = BORROWED(source->stack_nodes),
        .dropped = BORROWED(source->dropped),
        .removed = BORROWED(source->removed),
        .function_count = source->function_count,
        .no_inline = source->no_inline,
        .show_hidden = source->show_hidden,
        .source = source,
        .users = 1,
    };
    return map;
}

/* The steps that concern stacks. The first `key_sizes[n]` bytes of `key` name the map after n. */
typedef struct {
    COLUMN(const Step *) steps;
    Buffer key;
    COLUMN(size_t) key_sizes;
} Recipe;

static Recipe recipe_new(const Selection *selection, bool across_metrics)
{
    Recipe recipe = { 0 };
    buffer_printf(&recipe.key, "%d%d%d", selection->no_inline, selection->show_hidden,
                  across_metrics);
    column_push(&recipe.key_sizes, recipe.key.count);
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (step->off || (int)step->kind < FIRST_STACK_STEP)
            continue;
        column_push(&recipe.steps, step);
        buffer_printf(&recipe.key, " %d %zu %s", step->kind, strlen(step->value), step->value);
        column_push(&recipe.key_sizes, recipe.key.count);
    }
    return recipe;
}

static Text recipe_key(const Recipe *recipe, size_t steps)
{
    return text_head(buffer_text(&recipe->key), recipe->key_sizes.at[steps]);
}

/* Whether a step must be applied together with the one before it. */
static bool joins_previous(const Recipe *recipe, size_t step)
{
    return step > 0 && step < recipe->steps.count && recipe->steps.at[step]->kind == STEP_LEAF &&
           recipe->steps.at[step - 1]->kind == STEP_LEAF;
}

StackMap *stack_map_get(Profile *profile, const Selection *selection, bool across_metrics,
                        const Progress *progress)
{
    Recipe recipe = recipe_new(selection, across_metrics);
    StackMap *map = NULL;
    size_t done = recipe.steps.count + 1;
    while (!map && done > 0)
        if (!joins_previous(&recipe, --done))
            map = cache_find(profile->maps, recipe_key(&recipe, done));
    if (!map && (map = plain_map(profile, selection, across_metrics, progress)))
        cache_add(profile->maps, recipe_key(&recipe, 0), map);

    while (map && done < recipe.steps.count) {
        const size_t first = done++;
        while (joins_previous(&recipe, done))
            done++;
        map = borrow_map(map);
        if (stack_map_apply(map, profile, recipe.steps.at + first, done - first, progress)) {
            cache_add(profile->maps, recipe_key(&recipe, done), map);
        } else {
            stack_map_release(map);
            map = NULL;
        }
    }
    column_free(&recipe.steps);
    column_free(&recipe.key_sizes);
    buffer_free(&recipe.key);
    return map;
}

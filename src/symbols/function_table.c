/* Interns functions. */
#include "symbols/function_table.h"

#include "base/alloc.h"

static FunctionSlot *slot_of(FunctionTable *table, FunctionId id)
{
    return &table->blocks[id >> FUNCTION_BLOCK_BITS][id % FUNCTION_BLOCK];
}

FunctionId function_table_append(FunctionTable *table, Function function)
{
    const FunctionId id = atomic_load_explicit(&table->count, memory_order_relaxed);
    if (id == NO_ID)
        exhausted("too many functions");
    FunctionSlot **block = &table->blocks[id >> FUNCTION_BLOCK_BITS];
    if (!*block)
        *block = alloc_resize(NULL, FUNCTION_BLOCK * sizeof **block);
    FunctionSlot *slot = &(*block)[id % FUNCTION_BLOCK];
    slot->first = function;
    atomic_init(&slot->renamed, NULL);
    atomic_store_explicit(&table->count, id + 1, memory_order_release);
    return id;
}

/* The location that says where the function is defined; only a named one can. */
static const Location *definition_of(const FunctionTable *table, const Function *function)
{
    static const Location nowhere;
    const Trace *trace = table->trace;
    const Location *location = function->location < trace->locations.count
                                   ? &trace->locations.at[function->location]
                                   : NULL;
    const bool is_named = location && location->name && !(location->flags & LOCATION_RESOLVED);
    return is_named ? location : &nowhere;
}

static bool is_same(const FunctionTable *table, const Function *a, const Function *b)
{
    const Location *at = definition_of(table, a), *bt = definition_of(table, b);
    return text_equal(a->name, b->name) && a->unknown == b->unknown && at->file == bt->file &&
           at->first_line == bt->first_line && at->column == bt->column;
}

FunctionId function_table_intern(FunctionTable *table, Function function, bool lasts)
{
    const Location *at = definition_of(table, &function);
    uint64_t key =
        text_hash(function.name) +
        ((uint64_t)map_hash((uint64_t)at->first_line << 32 | at->column, at->file) << 16);
    FunctionId id;
    for (; (id = map_get(&table->by_identity, key, function.object)) != NO_ID; key++)
        if (is_same(table, &slot_of(table, id)->first, &function))
            return id;
    if (!lasts)
        function.name.at = arena_text(&table->names, function.name);
    id = function_table_append(table, function);
    map_put(&table->by_identity, key, function.object, id);
    return id;
}

void function_table_set_place(FunctionTable *table, FunctionId id, Text place)
{
    FunctionSlot *slot = slot_of(table, id);
    Buffer name = { 0 };
    buffer_add(&name, slot->first.name);
    buffer_add(&name, text_head(place, UINT16_MAX));
    Function *renamed = arena_alloc(&table->names, sizeof *renamed);
    *renamed = slot->first;
    renamed->name = arena_keep(&table->names, buffer_text(&name));
    renamed->place_size = (uint16_t)(name.count - slot->first.name.size);
    atomic_store_explicit(&slot->renamed, renamed, memory_order_release);
    buffer_free(&name);
}

void function_table_free(FunctionTable *table)
{
    for (size_t i = 0; i < FUNCTION_BLOCK && table->blocks[i]; i++)
        free(table->blocks[i]);
    map_free(&table->by_identity);
    arena_free(&table->names);
}

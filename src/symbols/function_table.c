/* Interns functions. */
#include "symbols/function_table.h"

#include "base/alloc.h"

FunctionId function_table_append(FunctionTable *table, Function function)
{
    const FunctionId id = atomic_load_explicit(&table->count, memory_order_relaxed);
    if (id == NO_ID)
        exhausted("too many functions");
    Function **block = &table->blocks[id >> FUNCTION_BLOCK_BITS];
    if (!*block)
        *block = alloc_resize(NULL, FUNCTION_BLOCK * sizeof **block);
    (*block)[id % FUNCTION_BLOCK] = function;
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
        if (is_same(table, function_table_at(table, id), &function))
            return id;
    if (!lasts)
        function.name.at = arena_text(&table->names, function.name);
    id = function_table_append(table, function);
    map_put(&table->by_identity, key, function.object, id);
    return id;
}

void function_table_free(FunctionTable *table)
{
    for (size_t i = 0; i < FUNCTION_BLOCK && table->blocks[i]; i++)
        free(table->blocks[i]);
    map_free(&table->by_identity);
    arena_free(&table->names);
}

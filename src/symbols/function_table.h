/* The distinct functions of a trace. Adding takes the caller's lock; reading takes none, because
 * the records lie in blocks that never move. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "symbols/symbols.h"

enum { FUNCTION_BLOCK_BITS = 16, FUNCTION_BLOCK = 1 << FUNCTION_BLOCK_BITS };

typedef struct {
    Function first;
    _Atomic(const Function *) renamed; /* or NULL */
} FunctionSlot;

typedef struct {
    const Trace *trace;
    FunctionSlot *blocks[FUNCTION_BLOCK];
    _Atomic uint32_t count;
    Map by_identity;
    Arena names;
} FunctionTable;

static inline const Function *function_table_at(const FunctionTable *table, FunctionId id)
{
    const FunctionSlot *slot = &table->blocks[id >> FUNCTION_BLOCK_BITS][id % FUNCTION_BLOCK];
    const Function *renamed = atomic_load_explicit(&slot->renamed, memory_order_acquire);
    return renamed ? renamed : &slot->first;
}

/* Adds a function that is known to be new, and whose name will last. */
FunctionId function_table_append(FunctionTable *table, Function function);

/* Finds or adds. Besides name and object, the file, first line and column of the function's
 * location tell functions apart. A new name is copied unless `lasts`. */
FunctionId function_table_intern(FunctionTable *table, Function function, bool lasts);

/* Gives a twin a new ending, such as " (in b.c)". It is still found by its bare name. */
void function_table_set_place(FunctionTable *table, FunctionId id, Text place);

/* Releases what the table holds. */
void function_table_free(FunctionTable *table);

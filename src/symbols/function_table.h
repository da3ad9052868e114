/* The distinct functions of a trace. Adding takes the caller's lock; reading takes none, because
 * the records lie in blocks that never move. */
#pragma once

#include "base/arena.h"
#include "symbols/symbols.h"

enum { FUNCTION_BLOCK_BITS = 16, FUNCTION_BLOCK = 1 << FUNCTION_BLOCK_BITS };

typedef struct {
    const Trace *trace;
    Function *blocks[FUNCTION_BLOCK];
    _Atomic uint32_t count;
    Map by_identity;
    Arena names;
} FunctionTable;

static inline const Function *function_table_at(const FunctionTable *table, FunctionId id)
{
    return &table->blocks[id >> FUNCTION_BLOCK_BITS][id % FUNCTION_BLOCK];
}

/* Adds a function that is known to be new, and whose name will last. */
FunctionId function_table_append(FunctionTable *table, Function function);

/* Finds or adds. Besides name and object, the file, first line and column of the function's
 * location tell functions apart. A new name is copied unless `lasts`. */
FunctionId function_table_intern(FunctionTable *table, Function function, bool lasts);

/* Releases what the table holds. */
void function_table_free(FunctionTable *table);

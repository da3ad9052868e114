/* Tells apart the functions of one object that share a name, by where they are defined, and gives
 * each the shortest place that no other has. For one thread at a time. */
#pragma once

#include "base/string_pool.h"
#include "symbols/debug_info.h"
#include "symbols/function_table.h"

/* What is known about the origin of some code. Any part may be 0. */
typedef struct {
    Definition definition;
    const Symbol *symbol; /* NULL for inlined code */
    Text unit;            /* the symbol's */
} Provenance;

typedef struct Twin Twin;

typedef struct {
    FunctionTable *functions;
    StringPool *strings;
    Map by_function;
    COLUMN(Twin) twins;
} Twins;

void twins_init(Twins *twins, FunctionTable *functions);
void twins_free(Twins *twins);

/* Says where the first function of its name is from, which the next call needs. */
void twins_introduce(Twins *twins, FunctionId first, const Provenance *provenance);
bool twins_know(const Twins *twins, FunctionId function);

/* Finds or adds the function that has the name of `first` and that provenance. */
FunctionId twins_intern(Twins *twins, FunctionId first, const Provenance *provenance,
                        LocationId location);

/* Whether code that has the function's name and that provenance belongs to it. */
bool twins_match(Twins *twins, FunctionId function, const Provenance *provenance);

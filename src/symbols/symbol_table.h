/* Named address ranges, from any source: ELF, kallsyms or a JIT compiler. A zeroed table is empty.
 */
#pragma once

#include "base/text.h"
#include "symbols/ranges.h"

typedef enum { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL } Binding;

typedef struct {
    uint64_t start, end;
    Text name;       /* mangled; borrowed from whatever the table was read from */
    uint8_t binding; /* Binding */
    bool open_ended; /* it has no size: `end` is only a limit, and the next symbol ends it */
    bool is_stub;    /* a PLT entry that leads to `name` */
    bool is_thumb;
} Symbol;

typedef struct {
    COLUMN(Symbol) symbols;
    RangeTable ranges;
} SymbolTable;

typedef enum {
    ALIAS_PLAINEST, /* the name that perf would choose */
    ALIAS_LATEST,   /* the one added last */
} AliasRule;

/* Ends the adding of symbols. `rule` chooses among those that start at one address. */
void symbol_table_seal(SymbolTable *table, AliasRule rule);

/* Both may give NULL. The second searches linearly, and finds aliases too. */
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
const Symbol *symbol_table_named(const SymbolTable *table, Text name);

void symbol_table_free(SymbolTable *table);

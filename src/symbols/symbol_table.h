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
    uint32_t unit; /* of a local symbol, in `units`, from 1; 0 if unknown */
} Symbol;

typedef struct {
    COLUMN(Symbol) symbols;
    RangeTable ranges;
    COLUMN(Text) units; /* the names of the source files that were linked */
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

/* The source file that a local symbol was linked from; may be empty. */
static inline Text symbol_table_unit(const SymbolTable *table, const Symbol *symbol)
{
    return symbol->unit ? table->units.at[symbol->unit - 1] : TEXT("");
}

void symbol_table_free(SymbolTable *table);

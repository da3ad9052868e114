/* Named address ranges: the choice among aliases, and the extent of symbols without a size. */
#include "symbols/symbol_table.h"

#include "base/alloc.h"

static size_t leading_underscores(Text name)
{
    size_t count = 0;
    while (count < name.size && name.at[count] == '_')
        count++;
    return count;
}

static bool is_plainer(const Symbol *a, const Symbol *b)
{
    if (a->open_ended != b->open_ended)
        return b->open_ended;
    if (a->binding != b->binding)
        return a->binding > b->binding;
    const size_t a_marks = leading_underscores(a->name), b_marks = leading_underscores(b->name);
    return a_marks != b_marks ? a_marks < b_marks : a->name.size > b->name.size;
}

void symbol_table_seal(SymbolTable *table, AliasRule rule)
{
    Symbol *symbols = table->symbols.at;
    IdColumn order = ranges_order(symbols, table->symbols.count, sizeof *symbols);
    uint64_t covered = 0;
    for (size_t next = 0; next < order.count;) {
        Symbol *best = &symbols[order.at[next++]];
        for (; next < order.count && symbols[order.at[next]].start == best->start; next++)
            if (rule == ALIAS_LATEST || is_plainer(&symbols[order.at[next]], best))
                best = &symbols[order.at[next]];
        if (!best->open_ended)
            covered = MAX(covered, best->end);
        else if (best->start < covered)
            continue; /* a label inside a function */
        else if (next < order.count)
            best->end = MIN(best->end, symbols[order.at[next]].start);
        ranges_add(&table->ranges, best->start, best->end, (uint32_t)(best - symbols));
    }
    column_free(&order);
    ranges_seal(&table->ranges);
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    const Range *range = ranges_find(&table->ranges, address);
    return range ? &table->symbols.at[range->value] : NULL;
}

const Symbol *symbol_table_named(const SymbolTable *table, Text name)
{
    for (size_t i = 0; i < table->symbols.count; i++)
        if (text_equal(table->symbols.at[i].name, name))
            return &table->symbols.at[i];
    return NULL;
}

void symbol_table_free(SymbolTable *table)
{
    column_free(&table->symbols);
    column_free(&table->ranges);
    column_free(&table->units);
}

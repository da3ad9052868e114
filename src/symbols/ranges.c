/* Address ranges that may nest. */
#include "symbols/ranges.h"

#include <string.h>

#include "base/sort.h"

void ranges_add(RangeTable *table, uint64_t start, uint64_t end, uint32_t value)
{
    if (start >= end)
        return;
    Range *last = table->count ? column_last(table) : NULL;
    if (last && last->value == value && last->end == start)
        last->end = end;
    else
        column_push(table, (Range){ start, end, value, NO_ID });
}

IdColumn ranges_order(const void *items, size_t count, size_t size)
{
    IntColumn keys = { 0 };
    column_resize(&keys, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t address;
        memcpy(&address, (const char *)items + i * size, sizeof address);
        keys.at[i] = (int64_t)(address ^ UINT64_C(1) << 63);
    }
    const IdColumn order = sort_order(keys.at, count, 1);
    column_free(&keys);
    return order;
}

/* The first range from `index` outwards that ends after `address`. */
static uint32_t reaching(const RangeTable *table, uint32_t index, uint64_t address)
{
    while (index != NO_ID && table->at[index].end <= address)
        index = table->at[index].outer;
    return index;
}

void ranges_seal(RangeTable *table)
{
    bool ascending = true;
    for (size_t i = 1; i < table->count && ascending; i++)
        ascending = table->at[i - 1].start <= table->at[i].start;
    if (!ascending) {
        IdColumn order = ranges_order(table->at, table->count, sizeof(Range));
        sort_apply(table, &order);
        column_free(&order);
    }
    for (uint32_t i = 0; i < table->count; i++)
        table->at[i].outer = i ? reaching(table, i - 1, table->at[i].end) : NO_ID;
}

const Range *ranges_find(const RangeTable *table, uint64_t address)
{
    uint32_t low = 0;
    BISECT(low, (uint32_t)table->count, table->at[low].start <= address);
    const uint32_t found = low ? reaching(table, low - 1, address) : NO_ID;
    return found == NO_ID ? NULL : &table->at[found];
}

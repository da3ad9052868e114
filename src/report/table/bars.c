/* Block characters, and what stands for them in ASCII. */
#include "report/table/bars.h"

#include <math.h>

#include "base/alloc.h"
#include "base/utf8.h"

enum { LEVELS = 8, LOWEST_BLOCK = 0x2581, FULL_BLOCK = 0x2588 };

static size_t steps_of(double share, size_t steps)
{
    return share > 0 ? (size_t)ceil(fmin(share, 1) * (double)steps) : 0;
}

void bars_sparkline(Buffer *line, const int64_t *values, size_t count, bool ascii)
{
    int64_t largest = 1;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, values[i]);
    for (size_t i = 0; i < count; i++) {
        const size_t level = steps_of((double)values[i] / (double)largest, LEVELS);
        if (ascii || !level)
            buffer_add_char(line, " .:-=+*#@"[level]);
        else
            utf8_add(line, LOWEST_BLOCK + (uint32_t)level - 1);
    }
}

Text bars_horizontal(Table *table, double share, size_t width, bool ascii)
{
    Buffer bar = { 0 };
    for (size_t eighths = steps_of(share, width * LEVELS); eighths;) {
        const size_t part = MIN(eighths, (size_t)LEVELS);
        utf8_add(&bar, ascii ? '#' : FULL_BLOCK + LEVELS - (uint32_t)part);
        eighths -= part;
    }
    const Text text = table_keep(table, buffer_text(&bar));
    buffer_free(&bar);
    return text;
}

/* Each entry of a table covers some bytes of instructions, and moves the line. */
#include "record/runtimes/python/lines.h"

#include "base/cursor.h"

/* An entry says after how many bytes the line moves. */
static int64_t line_in_3_9(Cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; cursor_left(&table) >= 2;) {
        end += cursor_u8(&table);
        if (end > offset)
            break;
        line += (int8_t)cursor_u8(&table);
    }
    return line;
}

static int64_t line_in_3_10(Cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; cursor_left(&table) >= 2;) {
        end += cursor_u8(&table);
        const int8_t step = (int8_t)cursor_u8(&table);
        line += step == INT8_MIN ? 0 : step;
        if (end > offset)
            return step == INT8_MIN ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, the lowest first; the very lowest is the sign. */
static int64_t signed_number(Cursor table)
{
    enum { BITS = 6, MORE = 1 << BITS, MOST_BITS = 36 };
    int64_t value = 0;
    for (int shift = 0, byte = MORE; byte & MORE && shift < MOST_BITS; shift += BITS) {
        byte = cursor_u8(&table);
        value |= (int64_t)(byte & (MORE - 1)) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set. It also has a form, and a length. */
static int64_t line_since_3_11(Cursor table, int64_t line, uint64_t offset)
{
    enum { FIRST = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    for (uint64_t end = 0; cursor_left(&table);) {
        const unsigned byte = cursor_u8(&table), form = byte >> 3 & 0xF;
        if (!(byte & FIRST))
            continue;
        if (form >= SAME_LINE && form != NO_LINE)
            line += form < NO_COLUMNS ? form - SAME_LINE : signed_number(table);
        end += 2 * (uint64_t)((byte & 7) + 1);
        if (end > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t python_line_at(unsigned minor, Text table, uint32_t first_line, uint64_t offset)
{
    const Cursor bytes = cursor_on(table, false);
    const int64_t line = minor == 9    ? line_in_3_9(bytes, first_line, offset)
                         : minor == 10 ? line_in_3_10(bytes, first_line, offset)
                                       : line_since_3_11(bytes, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

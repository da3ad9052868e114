/* Writes the entry in the compiled form of term(5), which ncurses accepts as hexadecimal digits. */
#include "ui/term/terminfo.h"

#include "base/alloc.h"
#include "base/buffer.h"

enum { MAGIC = 0432, ABSENT = 0xFFFF };

/* Positions in the format's arrays of booleans and numbers. */
enum { AUTO_MARGINS = 1, EATS_NEWLINE = 4, BOOLEAN_COUNT = 6 };
enum { MAX_COLOURS = 13, MAX_PAIRS = 14, NUMBER_COUNT = 15 };

static const char *const STRINGS[] = {
    [2] = "\r",                                        /* cr */
    [5] = "\033[H\033[2J",                             /* clear */
    [6] = "\033[K",                                    /* el */
    [10] = "\033[%i%p1%d;%p2%dH",                      /* cup */
    [13] = "\033[?25l",                                /* civis */
    [16] = "\033[?25h",                                /* cnorm */
    [27] = "\033[1m",                                  /* bold */
    [28] = "\033[?1049h",                              /* smcup */
    [30] = "\033[2m",                                  /* dim */
    [34] = "\033[7m",                                  /* rev */
    [36] = "\033[4m",                                  /* smul */
    [39] = "\033[m",                                   /* sgr0 */
    [40] = "\033[?1049l",                              /* rmcup */
    [44] = "\033[24m",                                 /* rmul */
    [297] = "\033[39;49m",                             /* op */
    [359] = "\033[%?%p1%{8}%<%t3%p1%d%e38;5;%p1%d%;m", /* setaf */
    [360] = "\033[%?%p1%{8}%<%t4%p1%d%e48;5;%p1%d%;m", /* setab */
};

static void add_short(Buffer *hex, size_t value)
{
    buffer_printf(hex, "%02zx%02zx", value & 0xFF, value >> 8);
}

static void add_string(Buffer *hex, const char *string)
{
    do
        buffer_printf(hex, "%02x", (unsigned)*string);
    while (*string++);
}

char *terminfo_built_in(unsigned colours)
{
    Buffer offsets = { 0 }, table = { 0 }, entry = { 0 };
    for (size_t i = 0; i < COUNT_OF(STRINGS); i++) {
        add_short(&offsets, STRINGS[i] ? table.count / 2 : ABSENT);
        if (STRINGS[i])
            add_string(&table, STRINGS[i]);
    }
    const size_t header[] = { MAGIC,        sizeof BUILT_IN_TERMINAL, BOOLEAN_COUNT,
                              NUMBER_COUNT, COUNT_OF(STRINGS),        table.count / 2 };
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_short(&entry, header[i]);
    add_string(&entry, BUILT_IN_TERMINAL);
    const size_t padding = (sizeof BUILT_IN_TERMINAL + BOOLEAN_COUNT) % 2;
    for (size_t i = 0; i < BOOLEAN_COUNT + padding; i++)
        buffer_printf(&entry, "%02x", i == AUTO_MARGINS || i == EATS_NEWLINE);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        add_short(&entry, i == MAX_COLOURS ? colours : i == MAX_PAIRS ? INT16_MAX : ABSENT);
    char *value = alloc_printf("hex:%s%s%s", entry.at, offsets.at, table.at);
    buffer_free(&offsets);
    buffer_free(&table);
    buffer_free(&entry);
    return value;
}

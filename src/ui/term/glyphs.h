/* Stand-ins for the characters that a terminal cannot show. */
#pragma once

#include <stdint.h>

typedef enum {
    REPERTOIRE_ASCII,
    REPERTOIRE_CONSOLE, /* UTF-8 with the few hundred glyphs of a Linux console font */
    REPERTOIRE_UNICODE,
} Repertoire;

/* The character itself if it is in the repertoire, else one of a single cell that is. */
uint32_t glyph_stand_in(uint32_t character, Repertoire repertoire);

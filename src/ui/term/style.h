/* How a cell looks. Colours are numbers of the 256-colour palette, which the terminal reduces to
 * what it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int16_t Colour;
enum { DEFAULT_COLOUR = -1 };

enum {
    STYLE_BOLD = 1 << 0,
    STYLE_DIM = 1 << 1,
    STYLE_UNDERLINE = 1 << 2,
    STYLE_REVERSE = 1 << 3,
};

typedef struct {
    Colour ink;
    Colour paper;
    uint8_t attributes;
} Style;

#define PLAIN ((Style){ DEFAULT_COLOUR, DEFAULT_COLOUR, 0 })

static inline Style style_ink(Colour ink)
{
    return (Style){ ink, DEFAULT_COLOUR, 0 };
}

static inline Style style_with(Style style, unsigned attributes)
{
    style.attributes |= (uint8_t)attributes;
    return style;
}

/* `top`, with `below` showing through wherever it has no colour of its own. */
Style style_over(Style below, Style top);

/* Black or white text, whichever reads better on that background. */
Style style_on(Colour paper);

/* The closest of the eight basic colours. */
Colour colour_basic(Colour colour);

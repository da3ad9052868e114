/* Arithmetic on styles and on the 256-colour palette. */
#include "ui/term/style.h"

#include "base/alloc.h"

enum { FIRST_CUBE = 16, FIRST_GREY = 232, BLACK = 0, WHITE = 7, CUBE_WHITE = 231 };

typedef struct {
    int red, green, blue;
} Rgb;

static int cube_level(int step)
{
    return step ? 55 + 40 * step : 0;
}

static Rgb colour_rgb(Colour colour)
{
    if (colour >= FIRST_GREY) {
        const int level = 8 + 10 * (colour - FIRST_GREY);
        return (Rgb){ level, level, level };
    }
    if (colour >= FIRST_CUBE) {
        const int cube = colour - FIRST_CUBE;
        return (Rgb){ cube_level(cube / 36), cube_level(cube / 6 % 6), cube_level(cube % 6) };
    }
    const int level = colour < 8 ? 205 : 255;
    return (Rgb){ colour & 1 ? level : 0, colour & 2 ? level : 0, colour & 4 ? level : 0 };
}

Style style_over(Style below, Style top)
{
    /* Reverse video over reverse video must still stand out. */
    const unsigned reverse = (below.attributes ^ top.attributes) & STYLE_REVERSE;
    unsigned attributes = (below.attributes | top.attributes) & ~(unsigned)STYLE_REVERSE;
    if (top.ink != DEFAULT_COLOUR || top.attributes & STYLE_REVERSE)
        attributes &= ~(unsigned)STYLE_DIM | top.attributes;
    return (Style){
        .ink = top.ink == DEFAULT_COLOUR ? below.ink : top.ink,
        .paper = top.paper == DEFAULT_COLOUR ? below.paper : top.paper,
        .attributes = (uint8_t)(attributes | reverse),
    };
}

Style style_on(Colour paper)
{
    const Rgb rgb = colour_rgb(paper);
    const bool light = 299 * rgb.red + 587 * rgb.green + 114 * rgb.blue > 115000;
    if (paper < FIRST_CUBE)
        return (Style){ light ? BLACK : WHITE, paper, 0 };
    return (Style){ light ? FIRST_CUBE : CUBE_WHITE, paper, 0 };
}

Colour colour_basic(Colour colour)
{
    if (colour < FIRST_CUBE)
        return colour < 8 ? colour : (Colour)(colour - 8);
    const Rgb rgb = colour_rgb(colour);
    const int high = MAX(rgb.red, MAX(rgb.green, rgb.blue));
    const int low = MIN(rgb.red, MIN(rgb.green, rgb.blue));
    if (high == low)
        return high < 96 ? BLACK : WHITE;
    const int middle = (high + low) / 2;
    return (Colour)((rgb.red > middle) | (rgb.green > middle) << 1 | (rgb.blue > middle) << 2);
}

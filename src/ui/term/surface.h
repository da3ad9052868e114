/* A rectangle of screen cells to draw on. Everything is clipped to it, and any bytes are safe to
 * draw: controls, bidirectional marks and invalid UTF-8 never reach the terminal.
 *
 * Write lines, blocks and arrows as plain Unicode. A terminal that lacks one gets the stand-in of
 * the same width from glyphs.c. */
#pragma once

#include "base/column.h"
#include "base/expression.h"
#include "base/text.h"
#include "ui/term/theme.h"

/* The cell to the right of a wide character holds the character 0. */
typedef struct {
    uint32_t character;
    uint32_t combining;
    Style style;
} Glyph;

/* The whole screen. A zeroed Canvas is empty. */
typedef struct {
    COLUMN(Glyph) glyphs;
    int width, height;
    int caret_x, caret_y; /* the terminal's own cursor; hidden if negative */
} Canvas;

typedef struct {
    int x, y, width, height;
} Rect;

typedef struct {
    Canvas *canvas;
    const Theme *theme;
    int left, top; /* in the canvas */
    int width, height;
} Surface;

/* Blanks the canvas at that size, and gives the surface that covers it. */
Surface canvas_begin(Canvas *canvas, const Theme *theme, int width, int height);
void canvas_free(Canvas *canvas);

static inline bool rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

static inline Style surface_style(Surface surface, Role role)
{
    return surface.theme->styles[role];
}

/* What lies within both. It may be empty, and can still be drawn on. */
Surface surface_part(Surface surface, int x, int y, int width, int height);

/* These three return the column after the last that they used. `x` may be negative. */
int surface_put(Surface surface, int x, int y, Style style, uint32_t character);
int surface_text(Surface surface, int x, int y, Style style, Text text);
int surface_print(Surface surface, int x, int y, Style style, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Text in a field of `width` cells, ending in an ellipsis if it is cut. Cells that the text does
 * not need are left alone. The first returns the column after the text. */
int surface_fit(Surface surface, int x, int y, int width, Style style, Text text);
void surface_fit_right(Surface surface, int x, int y, int width, Style style, Text text);

/* Repeats a character over `width` cells of a row. */
void surface_fill(Surface surface, int x, int y, int width, Style style, uint32_t character);

/* The style of what is drawn there. */
Style surface_style_at(Surface surface, int x, int y);

/* Lays a style over what is drawn there, as for a cursor or a selected range. */
void surface_tint(Surface surface, int x, int y, int width, Style style);

/* Tints every occurrence of `needle`, in any case, in a row that is already drawn. */
void surface_tint_matches(Surface surface, int y, Text needle, Style style);

/* The same for an expression, to which each stretch of text between double blanks is a text of its
 * own. */
void surface_tint_expression(Surface surface, int y, const Expression *expression, Style style);

/* A horizontal bar over `share` of `width` cells, to an eighth of a cell. */
void surface_bar(Surface surface, int x, int y, int width, Style style, double share);

/* Text broken at blanks and at line ends, from row `y` down. Returns the next free row. */
int surface_wrap(Surface surface, int y, Style style, Text text);
int surface_wrapped_rows(Text text, int width);

/* What an empty pane says: why, and what to do. */
void surface_notice(Surface surface, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Shows the terminal's cursor there. */
void surface_caret(Surface surface, int x, int y);

/* The block that fills `eighths` (0 to 8) of a cell from the bottom. */
static inline uint32_t glyph_rising(int eighths)
{
    return eighths <= 0 ? ' ' : U'▁' + (uint32_t)(eighths > 8 ? 7 : eighths - 1);
}

/* Clipped drawing on the canvas. Every character passes through surface_put. */
#include "ui/term/surface.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "base/wrap.h"

Surface canvas_begin(Canvas *canvas, const Theme *theme, int width, int height)
{
    canvas->width = MAX(width, 0);
    canvas->height = MAX(height, 0);
    canvas->caret_x = canvas->caret_y = -1;
    column_resize(&canvas->glyphs, (size_t)canvas->width * (size_t)canvas->height);
    for (size_t i = 0; i < canvas->glyphs.count; i++)
        canvas->glyphs.at[i] = (Glyph){ ' ', 0, PLAIN };
    return (Surface){ canvas, theme, 0, 0, canvas->width, canvas->height };
}

void canvas_free(Canvas *canvas)
{
    column_free(&canvas->glyphs);
}

Surface surface_part(Surface surface, int x, int y, int width, int height)
{
    const int left = MIN(MAX(x, 0), surface.width), top = MIN(MAX(y, 0), surface.height);
    surface.left += left;
    surface.top += top;
    surface.width = MAX(MIN(x + width, surface.width) - left, 0);
    surface.height = MAX(MIN(y + height, surface.height) - top, 0);
    return surface;
}

/* NULL outside the surface. */
static Glyph *glyph_at(Surface surface, int x, int y)
{
    if (x < 0 || x >= surface.width || y < 0 || y >= surface.height)
        return NULL;
    const size_t row = (size_t)(surface.top + y) * (size_t)surface.canvas->width;
    return &surface.canvas->glyphs.at[row + (size_t)(surface.left + x)];
}

/* Overwrites a cell. If it was half of a wide character, the other half becomes a blank. */
static void set_glyph(Surface surface, int x, int y, Style style, uint32_t character)
{
    Glyph *glyph = glyph_at(surface, x, y);
    if (!glyph)
        return;
    if (!glyph->character)
        glyph[-1] = (Glyph){ ' ', 0, glyph[-1].style };
    else if (surface.left + x + 1 < surface.canvas->width && !glyph[1].character)
        glyph[1].character = ' ';
    *glyph = (Glyph){ character, 0, style };
}

static uint32_t made_safe(uint32_t character)
{
    if (character >= '\t' && character <= '\r')
        return ' ';
    return utf8_is_unsafe(character) ? '?' : character;
}

int surface_put(Surface surface, int x, int y, Style style, uint32_t character)
{
    character = made_safe(character);
    const unsigned cells = utf8_cells(character);
    if (cells == 1) {
        set_glyph(surface, x, y, style, character);
    } else if (cells == 0) {
        Glyph *base = glyph_at(surface, x - 1, y);
        if (base)
            (base->character ? base : base - 1)->combining = character;
    } else {
        set_glyph(surface, x, y, style, ' ');
        set_glyph(surface, x + 1, y, style, ' ');
        Glyph *left = glyph_at(surface, x, y), *right = glyph_at(surface, x + 1, y);
        if (left && right) {
            left->character = character;
            right->character = 0;
        }
    }
    return x + (int)cells;
}

int surface_text(Surface surface, int x, int y, Style style, Text text)
{
    while (text.size && x <= surface.width)
        x = surface_put(surface, x, y, style, utf8_next(&text));
    return x;
}

int surface_print(Surface surface, int x, int y, Style style, const char *format, ...)
{
    Buffer text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    x = surface_text(surface, x, y, style, buffer_text(&text));
    buffer_free(&text);
    return x;
}

/* The longest start of `text` that takes at most `limit` cells; `cells` is how many. */
static Text head_within(Text text, int limit, int *cells)
{
    Text rest = text;
    *cells = 0;
    while (rest.size) {
        Text after = rest;
        const int next = *cells + (int)utf8_cells(made_safe(utf8_next(&after)));
        if (next > limit)
            break;
        *cells = next;
        rest = after;
    }
    return text_head(text, text.size - rest.size);
}

int surface_fit(Surface surface, int x, int y, int width, Style style, Text text)
{
    int cells;
    if (width <= 0)
        return x;
    if (head_within(text, width, &cells).size == text.size)
        return surface_text(surface, x, y, style, text);
    x = surface_text(surface, x, y, style, head_within(text, width - 1, &cells));
    return surface_put(surface, x, y, style, U'…');
}

void surface_fit_right(Surface surface, int x, int y, int width, Style style, Text text)
{
    int cells;
    if (head_within(text, width, &cells).size < text.size)
        cells = width;
    surface_fit(surface, x + width - cells, y, cells, style, text);
}

void surface_fill(Surface surface, int x, int y, int width, Style style, uint32_t character)
{
    const int end = MIN(x + width, surface.width);
    for (x = MAX(x, 0); x < end; x++)
        surface_put(surface, x, y, style, character);
}

Style surface_style_at(Surface surface, int x, int y)
{
    const Glyph *glyph = glyph_at(surface, x, y);
    return glyph ? glyph->style : PLAIN;
}

void surface_tint(Surface surface, int x, int y, int width, Style style)
{
    const int end = MIN(x + width, surface.width);
    for (x = MAX(x, 0); x < end; x++) {
        Glyph *glyph = glyph_at(surface, x, y);
        if (glyph)
            glyph->style = style_over(glyph->style, style);
    }
}

static uint32_t lower_case(uint32_t character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

/* The column after `needle` if it is drawn at `x`, else `x`. */
static int match_end(Surface surface, int x, int y, Text needle)
{
    int end = x;
    while (needle.size) {
        const uint32_t wanted = utf8_next(&needle);
        const Glyph *glyph = glyph_at(surface, end, y);
        if (!glyph || lower_case(glyph->character) != lower_case(wanted))
            return x;
        end += (int)utf8_cells(wanted);
    }
    return end;
}

void surface_tint_matches(Surface surface, int y, Text needle, Style style)
{
    for (int x = 0; needle.size && x < surface.width;) {
        const int end = match_end(surface, x, y, needle);
        surface_tint(surface, x, y, end - x, style);
        x = MAX(end, x + 1);
    }
}

/* A byte for each cell. Lines, bars and arrows part texts as blanks do. */
static char cell_byte(Surface surface, int x, int y)
{
    const Glyph *glyph = glyph_at(surface, x, y);
    const uint32_t character = glyph ? glyph->character : ' ';
    return character >= U'←' && character <= U'◿' ? ' '
           : character && character < 0x7F        ? (char)character
                                                  : 0x7F;
}

void surface_tint_expression(Surface surface, int y, const Expression *expression, Style style)
{
    Buffer row = { 0 };
    for (int x = 0; x < surface.width; x++)
        buffer_add_char(&row, cell_byte(surface, x, y));
    for (Text rest = buffer_text(&row); (rest = text_trim(rest)).size;) {
        const Text field = text_head(rest, text_find(rest, "  "));
        size_t from = 0;
        for (Text match; (match = expression_find(expression, field, from)).size;) {
            surface_tint(surface, (int)(match.at - row.at), y, (int)match.size, style);
            from = (size_t)(match.at - field.at) + match.size;
        }
        rest = text_from(rest, field.size);
    }
    buffer_free(&row);
}

void surface_bar(Surface surface, int x, int y, int width, Style style, double share)
{
    if (!(share > 0) || width <= 0)
        return;
    const int eighths = MAX((int)(MIN(share, 1) * width * 8 + 0.5), 1);
    surface_fill(surface, x, y, eighths / 8, style, U'█');
    if (eighths % 8)
        surface_put(surface, x + eighths / 8, y, style, U'█' + (uint32_t)(8 - eighths % 8));
}

static int wrap(Surface surface, int y, int end, Style style, Text text)
{
    while (text.size && y < end) {
        Text line = text_split(&text, '\n');
        do {
            int cells;
            Text head = head_within(line, MAX(surface.width, 2), &cells);
            const size_t blank = wrap_last_break(line, head.size);
            const bool at_blank = head.size < line.size && blank != TEXT_NOT_FOUND;
            if (at_blank)
                head.size = blank;
            surface_text(surface, 0, y++, style, head);
            line = text_from(line, head.size + at_blank);
        } while (line.size && y < end);
    }
    return y;
}

int surface_wrap(Surface surface, int y, Style style, Text text)
{
    return wrap(surface, y, surface.height, style, text);
}

int surface_wrapped_rows(Text text, int width)
{
    return wrap((Surface){ .width = width }, 0, INT16_MAX, PLAIN, text);
}

void surface_notice(Surface surface, const char *format, ...)
{
    Buffer text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const Surface inside = surface_part(surface, 1, 0, surface.width - 2, surface.height);
    surface_wrap(inside, surface.height > 4, surface_style(surface, ROLE_FAINT),
                 buffer_text(&text));
    buffer_free(&text);
}

void surface_caret(Surface surface, int x, int y)
{
    if (glyph_at(surface, x, y)) {
        surface.canvas->caret_x = surface.left + x;
        surface.canvas->caret_y = surface.top + y;
    }
}

/* A page of keys: the lines under each heading flow down as many columns as fit. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/shell/popup.h"

enum { LEAST_COLUMN_WIDTH = 38, MAX_COLUMNS = 3, GAP = 2 };

typedef struct {
    const PopupLine *at;
    size_t count;
} Lines;

static int indent_of(Lines lines, int width)
{
    size_t widest = (size_t)width / 6; /* enough for most, so that sections line up */
    for (size_t i = 0; i < lines.count; i++)
        widest = MAX(widest, utf8_width(text_of(lines.at[i].label)));
    return MIN((int)widest + GAP, width / 2);
}

static int draw_column(Lines lines, Surface column, int y)
{
    const int indent = indent_of(lines, column.width);
    const Surface texts = surface_part(column, indent, 0, column.width - indent, column.height);
    for (size_t i = 0; i < lines.count; i++) {
        const Text text = text_of(lines.at[i].text);
        surface_fit(column, 0, y, indent - 1, surface_style(column, ROLE_KEY),
                    text_of(lines.at[i].label));
        surface_wrap(texts, y, PLAIN, text);
        y += surface_wrapped_rows(text, column.width - indent);
    }
    return y;
}

static int draw_section(Lines lines, Surface body, int y)
{
    const int columns = MIN(MAX((body.width + GAP) / LEAST_COLUMN_WIDTH, 1), MAX_COLUMNS);
    const int pitch = (body.width + GAP) / columns;
    int end = y;
    for (int i = 0; i < columns; i++) {
        const size_t left = (size_t)(columns - i), count = (lines.count + left - 1) / left;
        const int bottom =
            draw_column((Lines){ lines.at, count },
                        surface_part(body, i * pitch, 0, pitch - GAP, body.height), y);
        end = MAX(end, bottom);
        lines = (Lines){ lines.at + count, lines.count - count };
    }
    return end;
}

int popup_draw_page(const Popup *popup, Surface body, int y)
{
    const int top = y;
    surface_wrap(body, y, PLAIN, text_of(popup->preface));
    y += surface_wrapped_rows(text_of(popup->preface), body.width);
    for (size_t i = 0; i < popup->lines.count;) {
        const PopupLine *heading = &popup->lines.at[i++];
        Lines section = { heading + 1, 0 };
        for (; i < popup->lines.count && popup->lines.at[i].label; i++)
            section.count++;
        y += y > top;
        surface_text(body, 0, y, surface_style(body, ROLE_STRONG), text_of(heading->text));
        y = draw_section(section, body, y + 1);
    }
    return y - top;
}

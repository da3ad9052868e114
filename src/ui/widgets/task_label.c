/* Cuts a name at the end that says less. */
#include "ui/widgets/task_label.h"

#include "base/buffer.h"
#include "base/utf8.h"

enum { TELLING_BYTES = 6 };

/* Without the stub of a word at its start, if enough remains. A path keeps its slash. */
static Text whole_words(Text end)
{
    for (size_t i = 0; i + TELLING_BYTES < end.size; i++)
        if (end.at[i] == '/' || end.at[i] == '.')
            return text_from(end, i + (end.at[i] == '.'));
    return end;
}

int task_label_draw_end(Surface surface, int x, int y, int width, Style style, Text name)
{
    size_t cells = utf8_width(name);
    if (width < 2 || cells <= (size_t)width)
        return surface_fit(surface, x, y, width, style, name);
    while (name.size && cells >= (size_t)width)
        cells -= utf8_cells(utf8_next(&name));
    if (name.at[-1] != '.')
        name = whole_words(name);
    return surface_fit(surface, surface_put(surface, x, y, style, U'…'), y, width - 1, style, name);
}

/* Makes "loader 7" of "thread 7 (loader)", or "loader" if that is too wide. False for a name of any
 * other shape. */
static bool put_brackets_first(Buffer *shorter, Text name, size_t width)
{
    const size_t open = text_find(name, " (");
    if (open == TEXT_NOT_FOUND || !open || !is_digit(name.at[open - 1]) || !text_ends(name, ")"))
        return false;
    const Text before = text_head(name, open);
    const Text number = text_from(before, text_find_last(before, ' '));
    buffer_add(shorter, text_from(text_head(name, name.size - 1), open + 2));
    if (utf8_width(buffer_text(shorter)) + number.size <= width)
        buffer_add(shorter, number);
    return true;
}

int task_label_draw(Surface surface, int x, int y, int width, Style style, Text name)
{
    Buffer shorter = { 0 };
    if (width > 0 && utf8_width(name) > (size_t)width &&
        put_brackets_first(&shorter, name, (size_t)width))
        name = buffer_text(&shorter);
    const bool qualified =
        text_find_char(name, '.') != text_find_last(name, '.') || text_starts(name, "/");
    x = (qualified ? task_label_draw_end : surface_fit)(surface, x, y, width, style, name);
    buffer_free(&shorter);
    return x;
}

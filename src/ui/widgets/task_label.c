/* Cuts a name at the end that says less. */
#include "ui/widgets/task_label.h"

#include "base/utf8.h"

int task_label_draw_end(Surface surface, int x, int y, int width, Style style, Text name)
{
    size_t cells = utf8_width(name);
    if (width < 2 || cells <= (size_t)width)
        return surface_fit(surface, x, y, width, style, name);
    while (name.size && cells >= (size_t)width)
        cells -= utf8_cells(utf8_next(&name));
    return surface_fit(surface, surface_put(surface, x, y, style, U'…'), y, width - 1, style, name);
}

int task_label_draw(Surface surface, int x, int y, int width, Style style, Text name)
{
    const bool qualified =
        text_find_char(name, '.') != text_find_last(name, '.') || text_starts(name, "/");
    return (qualified ? task_label_draw_end : surface_fit)(surface, x, y, width, style, name);
}

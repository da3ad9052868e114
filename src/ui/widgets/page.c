/* Pages of facts. */
#include "ui/widgets/page.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { LABEL_LIMIT = 24, GAP = 2, BAR_WIDTH = 30 };

void page_heading(Page *page, const char *heading)
{
    page->heading = arena_keep(&page->strings, text_of(heading));
}

PageLine *page_add(Page *page, Role role, Text label, const char *format, ...)
{
    if (page->heading.size) {
        if (page->lines.count)
            column_push(&page->lines, (PageLine){ .text = TEXT(" ") });
        column_push(&page->lines, (PageLine){ .text = page->heading, .role = ROLE_STRONG });
        page->heading.size = 0;
    }
    Buffer text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const PageLine line = { arena_keep(&page->strings, label),
                            arena_keep(&page->strings, buffer_text(&text)), .role = role };
    buffer_free(&text);
    column_push(&page->lines, line);
    return column_last(&page->lines);
}

void page_free(Page *page)
{
    column_free(&page->lines);
    arena_free(&page->strings);
}

static int label_width(const Page *page, int room)
{
    size_t width = 0;
    for (size_t i = 0; i < page->lines.count; i++)
        width = MAX(width, utf8_width(page->lines.at[i].label));
    return MIN((int)MIN(width, (size_t)LABEL_LIMIT), room / 3);
}

static int indent_of(const PageLine *line, int labels)
{
    return line->label.size ? labels + GAP : 0;
}

/* The first line from which the rest of the page still fills the surface. */
static size_t last_top(const Page *page, Surface surface, int labels)
{
    size_t top = page->lines.count;
    for (int rows = 0; top > 0; top--) {
        const PageLine *line = &page->lines.at[top - 1];
        rows += MAX(surface_wrapped_rows(line->text, surface.width - indent_of(line, labels)), 1);
        if (rows > surface.height)
            break;
    }
    return MIN(top, page->lines.count - 1);
}

void page_draw(const Page *page, Scroll *scroll, const Pane *pane, Surface surface)
{
    if (!page->lines.count)
        return;
    const Surface inside = surface_part(surface, 1, 0, surface.width - 2, surface.height);
    const int labels = label_width(page, inside.width);
    const size_t end = last_top(page, inside, labels);
    scroll->height = surface.height;
    scroll->cursor = MIN(scroll->cursor, end);
    int y = 0;
    for (size_t i = scroll->cursor; i < page->lines.count && y < inside.height; i++) {
        const PageLine *line = &page->lines.at[i];
        const int x = indent_of(line, labels), after = x + (int)utf8_width(line->text) + GAP;
        const Style bar = line->category.size
                              ? style_ink(theme_colour_of_category(surface.theme, line->category))
                              : surface_style(inside, ROLE_GRAPH);
        surface_fit(inside, 0, y, labels, surface_style(inside, ROLE_FAINT), line->label);
        surface_bar(inside, after, y, MIN(inside.width - after, BAR_WIDTH), bar, line->share);
        const int next = surface_wrap(surface_part(inside, x, 0, inside.width, inside.height), y,
                                      surface_style(inside, line->role), line->text);
        y = MAX(next, y + 1);
    }
    for (y = 0; y < inside.height; y++)
        browser_tint_matches(pane->browser, inside, y);
    if (scroll->cursor < end)
        surface_put(surface, surface.width - 1, surface.height - 1,
                    surface_style(surface, ROLE_KEY), U'↓');
}

static bool line_matches(const Browser *browser, const void *context, size_t position)
{
    const PageLine *line = &((const Page *)context)->lines.at[position];
    return browser_matches(browser, line->label) || browser_matches(browser, line->text);
}

bool page_act(const Page *page, Scroll *scroll, Pane *pane, Action action)
{
    scroll->count = page->lines.count;
    if (action != ACTION_COPY)
        return scroll_act(scroll, action) ||
               scroll_search(scroll, pane->browser, action, line_matches, page);
    Buffer text = { 0 };
    for (const PageLine *line = page->lines.at; line < page->lines.at + page->lines.count; line++)
        buffer_printf(&text, "%.*s%s%.*s\n", TEXT_ARG(line->label), line->label.size ? ": " : "",
                      TEXT_ARG(line->text));
    browser_copy(pane->browser, buffer_text(&text));
    buffer_free(&text);
    return true;
}

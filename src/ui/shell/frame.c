/* One frame: the bars, each pane under its title, and whatever lies on top of them. */
#include "ui/shell/frame.h"

#include "ui/shell/banner.h"
#include "ui/shell/bars.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"

enum { LEAST_HEIGHT_FOR_BARS = 6 };

static Rect pane_area(Browser *browser, int width, int height)
{
    const int bar = height >= LEAST_HEIGHT_FOR_BARS;
    const int top = bar ? bar + banner_rows(browser, width, height) : 0;
    return (Rect){ 0, top, width, height - top - bar };
}

void frame_arrange(Browser *browser)
{
    int width, height;
    terminal_size(browser->terminal, &width, &height);
    windows_arrange(browser, pane_area(browser, width, height));
}

/* The part of a title row that still shows nothing but its rule. */
static Surface free_part(Surface title)
{
    const Glyph *row = &title.canvas->glyphs.at[title.top * title.canvas->width + title.left];
    int used = title.width;
    while (used > 0 && row[used - 1].character == U'─')
        used--;
    return surface_part(title, used + 1, 0, title.width - used - 2, 1);
}

static void draw_pane(Pane *pane, Surface whole)
{
    const Browser *browser = pane->browser;
    const Surface title = surface_part(whole, 0, 0, whole.width, 1);
    const bool maximised = windows_is_maximised(browser);
    const Role role = pane_has_focus(pane) ? ROLE_FOCUSED_TITLE : ROLE_TITLE;
    surface_fill(title, 0, 0, title.width, surface_style(title, ROLE_BORDER), U'─');
    const int x = surface_print(title, 1, 0, surface_style(title, role), " %s%s ",
                                pane->folded && !maximised ? "▸ " : "", pane->type->name);
    if (pane->type->draw_title)
        pane->type->draw_title(pane, surface_part(title, x, 0, title.width - x, 1));
    if (pane_has_focus(pane) && whole.canvas->width < WIDE_COLUMNS)
        browser_draw_hints(browser, free_part(title), surface_style(title, ROLE_KEY),
                           surface_style(title, ROLE_FAINT));
    if (whole.height > 1)
        pane->type->draw(pane, surface_part(whole, 0, 1, whole.width, whole.height - 1));
}

static void draw_divider(const Arrangement *arrangement, Surface screen, Rect line)
{
    const Style style = surface_style(screen, ROLE_BORDER);
    for (int y = line.y; y <= line.y + line.height; y++) {
        bool left = false, right = false, across = false;
        for (size_t i = 0; i < arrangement->count; i++) {
            const Rect pane = arrangement->panes[i].rect;
            if (pane.height && pane.y == y) {
                left |= pane.x + pane.width == line.x;
                right |= pane.x == line.x + 1;
                across |= rect_contains(pane, line.x, y);
            }
        }
        if (y < line.y + line.height)
            surface_put(screen, line.x, y, style,
                        y == line.y     ? U'┬'
                        : left && right ? U'┼'
                        : left          ? U'┤'
                        : right         ? U'├'
                                        : U'│');
        else if (across && screen.canvas->glyphs.at[y * screen.width + line.x].character == U'─')
            surface_put(screen, line.x, y, style, U'┴');
    }
}

static Surface part_at(Surface screen, Rect rect)
{
    return surface_part(screen, rect.x, rect.y, rect.width, rect.height);
}

void frame_draw(Browser *browser, Canvas *canvas)
{
    const Arrangement *arrangement = windows_arrangement(browser);
    int width, height;
    terminal_size(browser->terminal, &width, &height);
    const Surface screen = canvas_begin(canvas, &browser->config.theme, width, height);
    const Surface area = part_at(screen, pane_area(browser, width, height));
    const Surface last_row = surface_part(screen, 0, height - 1, width, 1);
    if (!arrangement->focus)
        surface_notice(area, "This trace has nothing for this screen to show.");
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->panes[i].rect.height > 0)
            draw_pane(arrangement->panes[i].pane, part_at(screen, arrangement->panes[i].rect));
    for (size_t i = 0; i < arrangement->divider_count; i++)
        draw_divider(arrangement, screen, arrangement->dividers[i]);
    if (height >= LEAST_HEIGHT_FOR_BARS) {
        header_draw(browser, surface_part(screen, 0, 0, width, 1));
        banner_draw(browser, surface_part(screen, 0, 1, width, area.top - 1));
        key_bar_draw(browser, last_row);
    }
    dialogs_draw(browser, area, last_row);
}

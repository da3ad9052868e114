/* The keys of the screens on the last row, and those of the focused pane wherever there is room. */
#include "ui/shell/bars.h"
#include "ui/shell/windows.h"

enum { GAP = 2 };

/* Draws " KEY label", and returns where it ends. */
static int draw_key(const Browser *browser, Surface row, int x, Action action, const char *label,
                    const Style styles[2])
{
    Buffer key = { 0 };
    keymap_describe(&browser->config.keymap, action, 1, &key);
    const bool is_sign = key.count == 1 && strchr(":?", key.at[0]);
    if (key.count) {
        x = surface_print(row, x, 0, styles[0], " %s", key.at);
        x = surface_print(row, x, 0, styles[1], "%s%s", is_sign || !*label ? "" : " ", label);
    }
    buffer_free(&key);
    return x;
}

/* The items of the key bar are the screens up to SQL, then the help. Returns the item's end. */
enum { BAR_ITEMS = SCREEN_SQL + 2, LEAST_NAMED_WIDTH = 80, FULL_BAR_WIDTH = 91 };

static Action item_action(int item)
{
    return item <= SCREEN_SQL ? screen_get((ScreenId)item)->action : ACTION_HELP;
}

static int draw_item(const Browser *browser, Surface row, int x, int item)
{
    const bool is_help = item > SCREEN_SQL, is_current = !is_help && item == (int)browser->screen;
    const Style styles[] = { surface_style(row, is_current ? ROLE_BAR_CURRENT : ROLE_BAR_KEY),
                             surface_style(row, is_current ? ROLE_BAR_CURRENT : ROLE_BAR) };
    const bool is_tight = row.width >= LEAST_NAMED_WIDTH && row.width < FULL_BAR_WIDTH;
    if (is_tight && item == SCREEN_SQL)
        return x;
    const bool named = row.width >= LEAST_NAMED_WIDTH || is_current;
    const char *name = is_help ? (is_tight ? "" : "Help")
                       : named ? screen_get((ScreenId)item)->name
                               : "";
    const int end = draw_key(browser, row, x, item_action(item), name, styles);
    if (!is_current)
        return end + (row.width >= FULL_BAR_WIDTH + BAR_ITEMS);
    return surface_put(row, end, 0, styles[1], ' ') - (row.width < FULL_BAR_WIDTH + BAR_ITEMS);
}

void key_bar_draw(const Browser *browser, Surface row)
{
    surface_fill(row, 0, 0, row.width, surface_style(row, ROLE_BAR), ' ');
    int x = 0;
    for (int item = 0; item < BAR_ITEMS; item++)
        x = draw_item(browser, row, x, item);
    if (row.width >= WIDE_COLUMNS)
        browser_draw_hints(browser, surface_part(row, x + GAP, 0, row.width - x - GAP, 1),
                           surface_style(row, ROLE_BAR_KEY), surface_style(row, ROLE_BAR));
}

Action key_bar_click(const Browser *browser, int width, int x)
{
    const Surface ruler = { .theme = &browser->config.theme, .width = width };
    for (int item = 0, end = 0; item < BAR_ITEMS; item++)
        if (x < (end = draw_item(browser, ruler, end, item)))
            return item_action(item);
    return ACTION_NONE;
}

/* Draws hints from `x` on for as long as they fit, and returns where they end. */
static int draw_hints_from(const Browser *browser, Surface row, int x, const Style styles[2])
{
    const Pane *focus = windows_arrangement(browser)->focus;
    Surface ruler = row;
    ruler.height = 0;
    for (const PaneAction *hint = focus ? focus->type->actions : NULL; hint && hint->action;
         hint++) {
        if (!hint->label)
            continue;
        if (draw_key(browser, ruler, x, hint->action, hint->label, styles) >= row.width)
            break;
        x = draw_key(browser, row, x, hint->action, hint->label, styles);
        x = surface_put(row, x, 0, styles[1], ' ');
    }
    return x;
}

void browser_draw_hints(const Browser *browser, Surface row, Style key, Style label)
{
    const Style styles[] = { key, label };
    Surface ruler = row;
    ruler.height = 0;
    draw_hints_from(browser, row, row.width - draw_hints_from(browser, ruler, 0, styles), styles);
}

/* Menus and pages. */
#include "ui/shell/popup.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { PADDING = 2, LEAST_MARGIN = 4, SWATCH_WIDTH = 3, LEAST_ASIDE = 20, WHEEL_ROWS = 3 };

/* These boxes keep their size while the user types. */
enum { PAGE_WIDTH = 180, FINDER_WIDTH = 88, FINDER_HEIGHT = 22 };

void popup_open(Popup *popup, Pane *owner, const char *title, ReplyHandler *handler)
{
    popup_close(popup);
    *popup = (Popup){ .open = true, .owner = owner, .handler = handler };
    popup->title = arena_text(&popup->strings, text_of(title));
}

void popup_close(Popup *popup)
{
    column_free(&popup->lines);
    arena_free(&popup->strings);
    line_editor_free(&popup->query);
    *popup = (Popup){ 0 };
}

PopupLine *popup_add(Popup *popup, const char *label, const char *text)
{
    const PopupLine line = {
        .label = label ? arena_text(&popup->strings, text_of(label)) : NULL,
        .text = arena_text(&popup->strings, text_of(text)),
        .swatch = DEFAULT_COLOUR,
    };
    column_push(&popup->lines, line);
    popup->scroll.count = popup->lines.count;
    return column_last(&popup->lines);
}

static void refill(Popup *popup)
{
    popup->lines.count = 0;
    popup->scroll = (Scroll){ 0 };
    popup->fill(popup->owner, text_trim(buffer_text(&popup->query.text)));
}

void popup_make_searchable(Popup *popup, PopupFill *fill)
{
    popup->fill = fill;
    popup->is_typing = popup->handler;
    refill(popup);
}

static int width_of(const char *string)
{
    return (int)MIN(utf8_width(text_of(string)), (size_t)INT16_MAX);
}

static int label_width(const Popup *popup)
{
    int width = 0;
    for (size_t i = 0; i < popup->lines.count; i++)
        width = MAX(width, width_of(popup->lines.at[i].label));
    return width ? width + PADDING : 0;
}

static int wanted_width(const Popup *popup)
{
    const int indent = label_width(popup);
    int width = MAX(width_of(popup->title), width_of(popup->footer)) + PADDING;
    for (size_t i = 0; i < popup->lines.count; i++) {
        const PopupLine *line = &popup->lines.at[i];
        width =
            MAX(width, width_of(line->text) + (line->aside ? PADDING + width_of(line->aside) : 0) +
                           (line->label ? indent : 0) +
                           (line->swatch == DEFAULT_COLOUR ? 0 : SWATCH_WIDTH));
    }
    return width + 2 * PADDING;
}

static void draw_frame(const Popup *popup, Surface box)
{
    const Style border = surface_style(box, ROLE_HEADING);
    const Style plain = { border.ink, border.paper, 0 };
    const int right = box.width - 1, bottom = box.height - 1;
    for (int y = 0; y <= bottom; y++) {
        surface_fill(box, 0, y, box.width, y % MAX(bottom, 1) ? PLAIN : plain,
                     y % MAX(bottom, 1) ? ' ' : U'─');
        surface_put(box, 0, y, plain, y == 0 ? U'┌' : y == bottom ? U'└' : U'│');
        surface_put(box, right, y, plain, y == 0 ? U'┐' : y == bottom ? U'┘' : U'│');
    }
    const Surface inside = surface_part(box, PADDING, 0, box.width - 2 * PADDING, box.height);
    surface_print(inside, 0, 0, surface_style(box, ROLE_FOCUSED_TITLE), " %s ", popup->title);
    if (popup->footer)
        surface_print(inside, 0, bottom, surface_style(box, ROLE_FAINT), " %s ", popup->footer);
}

static void draw_line(const PopupLine *line, Surface row, int indent)
{
    int x = PADDING - 1;
    if (line->label) {
        surface_text(row, x, 0, surface_style(row, ROLE_KEY), text_of(line->label));
        x += indent;
    }
    const int swatch = line->swatch == DEFAULT_COLOUR ? 0 : SWATCH_WIDTH;
    x += swatch;
    x = surface_fit(row, x, 0, row.width - x - 1, surface_style(row, line->role),
                    text_of(line->text));
    if (line->aside && x + PADDING + MIN(width_of(line->aside), LEAST_ASIDE) < row.width)
        surface_fit_right(row, x + PADDING, 0, row.width - 1 - x - PADDING,
                          surface_style(row, ROLE_FAINT), text_of(line->aside));
}

static void draw_menu(Popup *popup, Surface body)
{
    Scroll *scroll = &popup->scroll;
    scroll_fit(scroll, body.height);
    const int indent = label_width(popup);
    for (int y = 0; y < body.height && scroll->top + (size_t)y < scroll->count; y++) {
        const PopupLine *line = &popup->lines.at[scroll->top + (size_t)y];
        draw_line(line, surface_part(body, 0, y, body.width, 1), indent);
        if (line == &popup->lines.at[scroll->cursor])
            surface_tint(body, 0, y, body.width, surface_style(body, ROLE_CURSOR));
        if (line->swatch != DEFAULT_COLOUR)
            surface_fill(body, PADDING - 1 + indent, y, SWATCH_WIDTH - 1, style_ink(line->swatch),
                         U'█');
    }
}

static void draw_page(Popup *popup, Surface body)
{
    Scroll *scroll = &popup->scroll;
    const size_t last_top = scroll->count - MIN(scroll->count, (size_t)body.height);
    scroll->top = scroll->cursor = MIN(scroll->cursor, last_top);
    scroll->height = body.height;
    popup_draw_page(popup,
                    surface_part(body, PADDING - 1, 0, body.width - 2 * (PADDING - 1), body.height),
                    -(int)scroll->top);
}

static void draw_query(const Popup *popup, Surface row)
{
    const int x = surface_text(row, PADDING - 1, 0, surface_style(row, ROLE_KEY),
                               popup->handler ? TEXT("> ") : TEXT("/"));
    line_editor_draw(&popup->query, surface_part(row, x, 0, row.width - x - 1, 1),
                     surface_style(row, ROLE_STRONG));
}

/* Measuring a page sets the count of its rows. */
static Surface place_box(Popup *popup, Surface screen)
{
    const int wanted = !popup->handler ? PAGE_WIDTH
                       : popup->fill   ? FINDER_WIDTH
                                       : wanted_width(popup);
    const int width = wanted + 2 * LEAST_MARGIN > screen.width ? screen.width : wanted;
    if (!popup->handler)
        popup->scroll.count =
            (size_t)popup_draw_page(popup, surface_part(screen, 0, 0, width - 2 * PADDING, 0), 0);
    const size_t rows = !popup->is_typing ? popup->scroll.count + 2
                        : popup->handler  ? FINDER_HEIGHT
                                          : SIZE_MAX;
    const int height = (int)MIN(rows, (size_t)screen.height);
    return surface_part(screen, (screen.width - width) / 2, (screen.height - height) / 2, width,
                        height);
}

void popup_draw(Popup *popup, Surface screen)
{
    const Surface box = place_box(popup, screen);
    const int top = 1 + popup->is_typing;
    const Surface body = surface_part(box, 1, top, box.width - 2, box.height - top - 1);
    draw_frame(popup, box);
    if (popup->is_typing)
        draw_query(popup, surface_part(box, 1, 1, box.width - 2, 1));
    if (popup->is_typing && !popup->lines.count)
        surface_notice(body, "Nothing goes by those words.");
    (popup->handler ? draw_menu : draw_page)(popup, body);
    popup->body = (Rect){ body.left, body.top, body.width, body.height };
    if (popup->scroll.top + (size_t)body.height < popup->scroll.count)
        surface_text(box, box.width - 10, box.height - 1, surface_style(box, ROLE_KEY),
                     TEXT(" ↓ more "));
}

static void choose(Popup *popup, size_t line)
{
    ReplyHandler *handler = line < popup->lines.count ? popup->handler : NULL;
    Pane *owner = popup->owner;
    const Reply reply = handler ? popup->lines.at[line].reply : (Reply){ 0, "" };
    char *text = alloc_string(reply.text);
    popup_close(popup);
    if (handler)
        handler(owner, (Reply){ reply.value, text });
    free(text);
}

static void click(Popup *popup, Mouse mouse)
{
    if (mouse.kind == MOUSE_WHEEL_UP || mouse.kind == MOUSE_WHEEL_DOWN) {
        for (int i = 0; i < WHEEL_ROWS; i++)
            scroll_act(&popup->scroll, mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
    } else if (mouse.kind == MOUSE_PRESS && rect_contains(popup->body, mouse.x, mouse.y)) {
        choose(popup, popup->scroll.top + (size_t)(mouse.y - popup->body.y));
    } else if (mouse.kind == MOUSE_PRESS) {
        popup_close(popup);
    }
}

static bool act(Popup *popup, Action action)
{
    const size_t cursor = popup->scroll.cursor;
    const bool has_item = popup->handler && cursor < popup->lines.count;
    if (popup->act && (has_item || !popup->handler) &&
        popup->act(popup->owner, action, has_item ? popup->lines.at[cursor].reply.value : 0))
        return true;
    switch (action) {
    case ACTION_MARK:
        if (!popup->handler)
            return scroll_act(&popup->scroll, ACTION_PAGE_DOWN);
        /* fall through */
    case ACTION_ENTER: choose(popup, cursor); return true;
    case ACTION_SEARCH: return popup->is_typing = popup->fill;
    case ACTION_HELP:
    case ACTION_BACK:
    case ACTION_QUIT:
    case ACTION_CANCEL: popup_close(popup); return true;
    default: return scroll_act(&popup->scroll, action);
    }
}

/* Esc ends the search of a page, and leaves the page open. */
static bool edit_query(Popup *popup, const Input *input)
{
    const Key key = input->kind == INPUT_KEY ? input->key : 0;
    if (key == CONTROL('n') || key == CONTROL('p') || key == KEY_TAB || key == KEY_BACK_TAB)
        return scroll_act(&popup->scroll,
                          key == CONTROL('n') || key == KEY_TAB ? ACTION_DOWN : ACTION_UP);
    if (key == KEY_ESCAPE && !popup->handler) {
        line_editor_free(&popup->query);
        popup->is_typing = false;
    } else if (!line_editor_input(&popup->query, input)) {
        return false;
    }
    refill(popup);
    return true;
}

void popup_input(Popup *popup, const Keymap *keymap, const Input *input)
{
    if (popup->is_typing && edit_query(popup, input))
        return;
    if (input->kind == INPUT_MOUSE)
        click(popup, input->mouse);
    if (input->kind != INPUT_KEY)
        return;
    for (size_t i = 0; i < popup->lines.count; i++) {
        if (popup->lines.at[i].key == input->key) {
            choose(popup, i);
            return;
        }
    }
    Action action = ACTION_NONE;
    while ((action = keymap_next(keymap, input->key, action)) && !act(popup, action))
        continue;
}

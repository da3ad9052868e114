/* Menus and pages. */
#include "ui/shell/popup.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { PADDING = 2, LEAST_MARGIN = 4, SWATCH_WIDTH = 3, PREFACE_WIDTH = 72, WHEEL_ROWS = 3 };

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
        width = MAX(width, width_of(line->text) + (line->label ? indent : 0) +
                               (line->swatch == DEFAULT_COLOUR ? 0 : SWATCH_WIDTH));
    }
    return MAX(width, popup->preface ? PREFACE_WIDTH : 0) + 2 * PADDING;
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
    surface_fit(row, x, 0, row.width - x - 1, surface_style(row, line->role), text_of(line->text));
}

/* The preface takes the first `above` rows, and scrolls away with them. */
static void draw_lines(Popup *popup, Surface body, int above)
{
    Scroll *scroll = &popup->scroll;
    scroll->count = popup->lines.count + (size_t)above;
    if (!popup->handler) {
        const size_t last_top = scroll->count - MIN(scroll->count, (size_t)body.height);
        scroll->top = scroll->cursor = MIN(scroll->cursor, last_top);
        scroll->height = body.height;
    } else {
        scroll_fit(scroll, body.height);
    }
    const int indent = label_width(popup);
    const int first = above - (int)scroll->top;
    if (first > 0)
        surface_wrap(
            surface_part(body, PADDING - 1, 0, body.width - 2 * (PADDING - 1), body.height),
            -(int)scroll->top, PLAIN, text_of(popup->preface));
    for (int y = MAX(first, 0); y < body.height && scroll->top + (size_t)y < scroll->count; y++) {
        const PopupLine *line = &popup->lines.at[y - first];
        draw_line(line, surface_part(body, 0, y, body.width, 1), indent);
        if (popup->handler && line == &popup->lines.at[scroll->cursor])
            surface_tint(body, 0, y, body.width, surface_style(body, ROLE_CURSOR));
        if (line->swatch != DEFAULT_COLOUR)
            surface_fill(body, PADDING - 1 + indent, y, SWATCH_WIDTH - 1, style_ink(line->swatch),
                         U'█');
    }
    popup->body = (Rect){ body.left, body.top, body.width, body.height };
}

void popup_draw(Popup *popup, Surface screen)
{
    const int wanted = wanted_width(popup);
    const int width = wanted + 2 * LEAST_MARGIN > screen.width ? screen.width : wanted;
    const int preface = surface_wrapped_rows(text_of(popup->preface), width - 2 * PADDING);
    const int above = preface ? preface + 1 : 0;
    const int height = (int)MIN(popup->lines.count + (size_t)above + 2, (size_t)screen.height);
    const Surface box = surface_part(screen, (screen.width - width) / 2,
                                     (screen.height - height) / 2, width, height);
    draw_frame(popup, box);
    const Surface body = surface_part(box, 1, 1, width - 2, height - 2);
    draw_lines(popup, body, above);
    if (popup->scroll.top + (size_t)body.height < popup->scroll.count)
        surface_text(box, width - 10, height - 1, surface_style(box, ROLE_KEY), TEXT(" ↓ more "));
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
    if (popup->act && cursor < popup->lines.count &&
        popup->act(popup->owner, action, popup->lines.at[cursor].reply.value))
        return true;
    switch (action) {
    case ACTION_MARK:
        if (!popup->handler)
            return scroll_act(&popup->scroll, ACTION_PAGE_DOWN);
        /* fall through */
    case ACTION_ENTER: choose(popup, cursor); return true;
    case ACTION_HELP:
    case ACTION_BACK:
    case ACTION_QUIT:
    case ACTION_CANCEL: popup_close(popup); return true;
    default: return scroll_act(&popup->scroll, action);
    }
}

void popup_input(Popup *popup, const Keymap *keymap, const Input *input)
{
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

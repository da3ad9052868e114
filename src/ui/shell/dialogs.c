/* Opens, feeds and draws the dialogs, of which the prompt is the topmost. */
#include "ui/shell/dialogs.h"

#include "base/alloc.h"
#include "ui/shell/prompt.h"

enum { MAX_MESSAGE_ROWS = 5 };

struct Dialogs {
    Buffer message;
    Role message_role;
    Popup popup;
    Prompt prompt;
};

Dialogs *dialogs_new(void)
{
    return ALLOC(Dialogs, 1);
}

void dialogs_free(Dialogs *dialogs)
{
    buffer_free(&dialogs->message);
    popup_close(&dialogs->popup);
    prompt_free(&dialogs->prompt);
    free(dialogs);
}

__attribute__((format(printf, 3, 0))) static void set_message(Dialogs *dialogs, Role role,
                                                              const char *format, va_list arguments)
{
    buffer_cut(&dialogs->message, 0);
    buffer_vprintf(&dialogs->message, format, arguments);
    dialogs->message_role = role;
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(browser->dialogs, ROLE_MESSAGE, format, arguments);
    va_end(arguments);
}

void browser_complain(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(browser->dialogs, ROLE_ERROR, format, arguments);
    va_end(arguments);
}

void browser_ask(Pane *pane, Question question)
{
    prompt_open(&pane->browser->dialogs->prompt, pane, question);
}

Popup *dialogs_popup(const Browser *browser)
{
    return &browser->dialogs->popup;
}

void browser_menu(Pane *pane, const char *title, ReplyHandler *handler)
{
    popup_open(dialogs_popup(pane->browser), pane, title, handler);
}

void browser_menu_add(Browser *browser, Reply reply, Key key, const char *format, ...)
{
    Popup *popup = dialogs_popup(browser);
    Buffer label = { 0 }, text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (key)
        key_describe(key, &label);
    PopupLine *line = popup_add(popup, buffer_string(&label), buffer_string(&text));
    line->key = key;
    line->reply = (Reply){ reply.value, arena_text(&popup->strings, text_of(reply.text)) };
    buffer_free(&label);
    buffer_free(&text);
}

bool dialogs_input(Browser *browser, const Input *input)
{
    Dialogs *dialogs = browser->dialogs;
    if (input->kind != INPUT_MOUSE || input->mouse.kind != MOUSE_RELEASE)
        buffer_cut(&dialogs->message, 0);
    if (dialogs->prompt.handler)
        prompt_input(&dialogs->prompt, input);
    else if (dialogs->popup.open)
        popup_input(&dialogs->popup, &browser->config.keymap, input);
    else
        return false;
    return true;
}

/* It covers the last rows of the panes, so that the key bar stays in sight. */
static void draw_message(const Dialogs *dialogs, Surface area)
{
    const Text text = buffer_text(&dialogs->message);
    const int rows = MIN(surface_wrapped_rows(text, area.width - 2), MAX_MESSAGE_ROWS);
    const Surface box = surface_part(area, 0, area.height - rows, area.width, rows);
    const Style style = surface_style(area, dialogs->message_role);
    for (int y = 0; y < rows; y++)
        surface_fill(box, 0, y, box.width, style, ' ');
    surface_wrap(surface_part(box, 1, 0, box.width - 2, rows), 0, style, text);
}

void dialogs_draw(const Browser *browser, Surface panes, Surface last_row)
{
    Dialogs *dialogs = browser->dialogs;
    if (dialogs->popup.open) {
        panes.canvas->caret_x = -1;
        popup_draw(&dialogs->popup, panes);
    }
    draw_message(dialogs, panes);
    if (dialogs->prompt.handler)
        prompt_draw(&dialogs->prompt, last_row);
}

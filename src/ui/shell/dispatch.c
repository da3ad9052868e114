/* Turns keys and the mouse into actions, and offers each until it is taken. */
#include "ui/shell/dispatch.h"

#include "base/alloc.h"
#include "ui/shell/actions.h"
#include "ui/shell/banner.h"
#include "ui/shell/bars.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"

enum { WHEEL_ROWS = 3 };

static bool offer(Pane *pane, Action action)
{
    return pane && pane->type->act && pane->type->act(pane, action);
}

static bool offer_to_focus(Browser *browser, Action action)
{
    return offer(windows_arrangement(browser)->focus, action);
}

static bool offer_to_neighbours(Browser *browser, Action action)
{
    const Arrangement *arrangement = windows_arrangement(browser);
    for (size_t i = 0; i < arrangement->count; i++) {
        Pane *pane = arrangement->panes[i].pane;
        if (pane != arrangement->focus && pane_action(pane->type, action).shared &&
            offer(pane, action))
            return true;
    }
    return false;
}

static void search_entered(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    browser_begin_search(browser, text_of(reply.text));
    if (*reply.text && !offer_to_focus(browser, ACTION_NEXT_MATCH))
        browser_say(browser, "This pane cannot be searched");
}

static bool offer_to_browser(Browser *browser, Action action)
{
    if (action == ACTION_SEARCH) {
        browser_ask(&browser->self, (Question){ "/", .handler = search_entered });
        return true;
    }
    return controls_act(browser, action) || windows_act(browser, action) ||
           narrow_act_on_current(browser, action) || display_options_act(browser, action) ||
           saving_act(browser, action) || bookmark_list_act(browser, action);
}

static bool offer_to_other_screens(Browser *browser, Action action)
{
    const PaneType *taker = screens_find_taker(action);
    return taker && offer(browser_pane(browser, taker), action);
}

static bool (*const TAKERS[])(Browser *, Action) = {
    offer_to_focus,
    offer_to_neighbours,
    offer_to_browser,
    offer_to_other_screens,
};

bool dispatch_action(Browser *browser, Action action)
{
    for (size_t i = 0; i < COUNT_OF(TAKERS); i++)
        if (TAKERS[i](browser, action))
            return true;
    return false;
}

static void press(Browser *browser, Key key)
{
    for (size_t i = 0; i < COUNT_OF(TAKERS); i++)
        for (Action action = ACTION_NONE;
             (action = keymap_next(&browser->config.keymap, key, action));)
            if (TAKERS[i](browser, action))
                return;
}

static void click_bar(Browser *browser, Mouse mouse)
{
    int width, height;
    terminal_size(browser->terminal, &width, &height);
    if (mouse.y == height - 1)
        dispatch_action(browser, key_bar_click(browser, width, mouse.x));
    else if (mouse.y == 0)
        dispatch_action(browser, header_click(browser, width, mouse.x));
    else
        banner_click(browser, width, height, mouse.y - 1);
}

static void point(Browser *browser, Mouse mouse)
{
    const Placement *target = windows_point(browser, mouse);
    if (!target) {
        if (mouse.kind == MOUSE_PRESS || mouse.kind == MOUSE_DOUBLE_CLICK)
            click_bar(browser, mouse);
        return;
    }
    Pane *pane = target->pane;
    mouse.x -= target->rect.x;
    mouse.y -= target->rect.y + 1;
    if (pane->type->mouse && pane->type->mouse(pane, mouse))
        return;
    if (mouse.kind == MOUSE_DOUBLE_CLICK)
        dispatch_action(browser, mouse.y < 0 ? ACTION_MAXIMISE : ACTION_ENTER);
    if (mouse.kind == MOUSE_WHEEL_UP || mouse.kind == MOUSE_WHEEL_DOWN)
        for (int i = 0; i < WHEEL_ROWS; i++)
            offer(pane, mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
}

/* Redrawing and suspending work whatever has the keyboard. */
static bool is_for_terminal(Browser *browser, const Input *input)
{
    if (input->kind != INPUT_KEY || input->key >= ' ')
        return false;
    const Action action = keymap_next(&browser->config.keymap, input->key, ACTION_NONE);
    return (action == ACTION_REDRAW || action == ACTION_SUSPEND) && controls_act(browser, action);
}

void dispatch_input(Browser *browser, const Input *input)
{
    Pane *focus = windows_arrangement(browser)->focus;
    if (input->kind == INPUT_NONE || is_for_terminal(browser, input) ||
        dialogs_input(browser, input))
        return;
    if (input->kind == INPUT_MOUSE)
        point(browser, input->mouse);
    else if (focus && focus->type->input && focus->type->input(focus, input))
        return;
    else if (input->kind == INPUT_KEY)
        press(browser, input->key);
}

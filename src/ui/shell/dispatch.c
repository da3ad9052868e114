/* Who gets an input: the prompt, a popup, the focused pane, its neighbours, then the browser. */
#include "base/alloc.h"
#include "ui/shell/shell.h"

enum { WHEEL_ROWS = 3 };

static bool offer(Pane *pane, Action action)
{
    return pane && pane->type->act && pane->type->act(pane, action);
}

static bool offer_to_focus(Browser *browser, Action action)
{
    return offer(browser->shell->arrangement.focus, action);
}

static bool shares(const Pane *pane, Action action)
{
    for (const PaneAction *listed = pane->type->actions; listed && listed->action; listed++)
        if (listed->action == action)
            return listed->shared;
    return false;
}

static bool offer_to_neighbours(Browser *browser, Action action)
{
    const Arrangement *arrangement = &browser->shell->arrangement;
    for (size_t i = 0; i < arrangement->count; i++) {
        Pane *pane = arrangement->panes[i].pane;
        if (pane != arrangement->focus && shares(pane, action) && offer(pane, action))
            return true;
    }
    return false;
}

static void search_entered(Pane *self, const char *text)
{
    Browser *browser = self->browser;
    buffer_cut(&browser->search, 0);
    buffer_add(&browser->search, text_of(text));
    browser->shell->match = SIZE_MAX;
    if (*text && !offer_to_focus(browser, ACTION_NEXT_MATCH))
        browser_say(browser, "This pane cannot be searched");
}

static bool offer_to_browser(Browser *browser, Action action)
{
    if (action == ACTION_SEARCH) {
        browser_prompt(&browser->shell->self, "/", TEXT(""), search_entered);
        return true;
    }
    return windows_act(browser, action) || narrow_act_on_current(browser, action) ||
           display_options_act(browser, action) || saving_act(browser, action);
}

static bool (*const TAKERS[])(Browser *, Action) = {
    offer_to_focus,
    offer_to_neighbours,
    offer_to_browser,
};

static void perform(Browser *browser, Action action)
{
    for (size_t i = 0; i < COUNT_OF(TAKERS) && !TAKERS[i](browser, action); i++)
        continue;
}

static void press(Browser *browser, Key key)
{
    for (size_t i = 0; i < COUNT_OF(TAKERS); i++)
        for (Action action = ACTION_NONE;
             (action = keymap_next(&browser->config.keymap, key, action));)
            if (TAKERS[i](browser, action))
                return;
}

/* A drag belongs to the pane in which it began. */
static const Placement *mouse_target(const Shell *shell, Mouse mouse)
{
    const bool dragging = mouse.kind == MOUSE_DRAG || mouse.kind == MOUSE_RELEASE;
    for (size_t i = 0; i < shell->arrangement.count; i++) {
        const Placement *placement = &shell->arrangement.panes[i];
        if (dragging ? placement->pane == shell->dragged
                     : rect_contains(placement->rect, mouse.x, mouse.y))
            return placement;
    }
    return NULL;
}

static void point(Browser *browser, Mouse mouse)
{
    Shell *shell = browser->shell;
    const Placement *target = mouse_target(shell, mouse);
    const bool pressed = mouse.kind == MOUSE_PRESS || mouse.kind == MOUSE_DOUBLE_CLICK;
    if (pressed || mouse.kind == MOUSE_RELEASE)
        shell->dragged = pressed && target ? target->pane : NULL;
    if (!target) {
        if (pressed && mouse.y == shell->canvas.height - 1)
            perform(browser, bars_action_at(browser, mouse.x));
        else if (pressed && mouse.y == 0)
            bars_click_header(browser, mouse.x);
        return;
    }
    Pane *pane = target->pane;
    mouse.x -= target->rect.x;
    mouse.y -= target->rect.y + 1;
    if (pressed) {
        browser_move_focus(browser, pane->type);
        shell->arrangement.focus = pane;
        pane->folded = false;
    }
    if (pane->type->mouse && pane->type->mouse(pane, mouse))
        return;
    if (mouse.kind == MOUSE_DOUBLE_CLICK)
        perform(browser, mouse.y < 0 ? ACTION_MAXIMISE : ACTION_ENTER);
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
    return (action == ACTION_REDRAW || action == ACTION_SUSPEND) && windows_act(browser, action);
}

void dispatch_input(Browser *browser, const Input *input)
{
    Shell *shell = browser->shell;
    Pane *focus = shell->arrangement.focus;
    if (input->kind == INPUT_NONE || is_for_terminal(browser, input))
        return;
    if (input->kind != INPUT_MOUSE || input->mouse.kind != MOUSE_RELEASE)
        buffer_cut(&shell->message, 0);
    if (shell->prompt.answer)
        prompt_input(&shell->prompt, input);
    else if (shell->popup.open)
        popup_input(&shell->popup, &browser->config.keymap, input);
    else if (input->kind == INPUT_MOUSE)
        point(browser, input->mouse);
    else if (focus && focus->type->input && focus->type->input(focus, input))
        return;
    else if (input->kind == INPUT_KEY)
        press(browser, input->key);
}

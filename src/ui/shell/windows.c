/* The actions on screens, panes and the terminal itself. */
#include "base/alloc.h"
#include "ui/panes/disassembly.h"
#include "ui/shell/shell.h"

enum { MAX_GROWTH = 8 };

static void cycle_focus(Browser *browser, bool forward)
{
    const Arrangement *arrangement = &browser->shell->arrangement;
    size_t at = 0;
    if (!arrangement->focus)
        return;
    while (arrangement->panes[at].pane != arrangement->focus)
        at++;
    do
        at = (at + (forward ? 1 : arrangement->count - 1)) % arrangement->count;
    while (arrangement->panes[at].absent);
    browser_move_focus(browser, arrangement->panes[at].pane->type);
}

static bool go_back(Browser *browser)
{
    Shell *shell = browser->shell;
    ScreenState *state = &shell->screens[browser->screen];
    if (state->maximised)
        state->maximised = false;
    else if (shell->trail.count)
        browser->screen = shell->trail.at[--shell->trail.count];
    else
        return browser_end_preview(browser, false);
    return true;
}

static void cancel(Browser *browser)
{
    Shell *shell = browser->shell;
    if (job_pending(&shell->errand)) {
        job_cancel(&shell->errand);
        browser_say(browser, "Cancelled");
    } else if (browser_end_preview(browser, false)) {
        return;
    } else if (job_pending(&shell->tree_job) && shell->shown->owner == shell->newest) {
        browser_push(browser, selection_copy(&browser->tree->selection));
        browser_say(browser, "Cancelled");
    } else if (!shell->feed_ended && browser->profile->trace->facts.partial) {
        feed_cancel(shell->feed);
    } else if (browser->search.count) {
        buffer_cut(&browser->search, 0);
    } else if (!go_back(browser)) {
        Buffer key = { 0 };
        keymap_describe(&browser->config.keymap, ACTION_BACK, 1, &key);
        browser_say(browser, "Nothing to stop; %s quits", buffer_string(&key));
        buffer_free(&key);
    }
}

/* From a screen chosen by number, `q` leads straight to the first one. */
static bool switch_screen(Browser *browser, Action action)
{
    for (ScreenId screen = 0; screen < SCREEN_COUNT; screen++) {
        if (screen_get(screen)->action != action)
            continue;
        if (screen < SCREEN_SQL) {
            browser->shell->trail.count = 0;
            browser->screen = browser->shell->first_screen;
        }
        browser_show(browser, screen);
        return true;
    }
    return false;
}

static bool change_pane(Browser *browser, Pane *pane, Action action)
{
    ScreenState *state = &browser->shell->screens[browser->screen];
    switch (action) {
    case ACTION_MAXIMISE: state->maximised = !state->maximised; return true;
    case ACTION_SHRINK: pane->growth = MAX(pane->growth - 1, -MAX_GROWTH); return true;
    case ACTION_GROW: pane->growth = MIN(pane->growth + 1, MAX_GROWTH); return true;
    case ACTION_FOLD_PANE:
        pane->folded = !pane->folded;
        state->maximised = false;
        if (pane->folded)
            cycle_focus(browser, true);
        return true;
    default: return false;
    }
}

static void toggle_mouse(Browser *browser)
{
    browser->config.mouse = !browser->config.mouse;
    terminal_set_mouse(browser->shell->terminal, browser->config.mouse);
    browser_say(browser, "The mouse %s",
                browser->config.mouse ? "works the panes" : "selects text");
}

bool windows_act(Browser *browser, Action action)
{
    Shell *shell = browser->shell;
    switch (action) {
    case ACTION_HELP: help_open(browser); return true;
    case ACTION_BACK: shell->quit = !go_back(browser); return true;
    case ACTION_CANCEL: cancel(browser); return true;
    case ACTION_QUIT: shell->quit = true; return true;
    case ACTION_NEXT_PANE:
    case ACTION_PREVIOUS_PANE: cycle_focus(browser, action == ACTION_NEXT_PANE); return true;
    case ACTION_DISASSEMBLY: disassembly_cycle(browser); return true;
    case ACTION_MOUSE: toggle_mouse(browser); return true;
    case ACTION_REDRAW: terminal_forget(shell->terminal); return true;
    case ACTION_SUSPEND: terminal_suspend(shell->terminal); return true;
    default:
        return switch_screen(browser, action) ||
               (shell->arrangement.focus && change_pane(browser, shell->arrangement.focus, action));
    }
}

/* The actions on the program as a whole, and on its terminal. */
#include "ui/shell/actions.h"
#include "ui/shell/refresh.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"

static void cancel(Browser *browser)
{
    if (saving_cancel(browser) || browser_end_preview(browser, false) || refresh_cancel(browser))
        return;
    if (browser->search.count) {
        browser_end_search(browser);
    } else if (!windows_go_back(browser)) {
        Buffer key = { 0 };
        keymap_describe(&browser->config.keymap, ACTION_BACK, 1, &key);
        browser_say(browser, "Nothing to stop; %s quits", buffer_string(&key));
        buffer_free(&key);
    }
}

static void toggle_mouse(Browser *browser)
{
    browser->config.mouse = !browser->config.mouse;
    terminal_set_mouse(browser->terminal, browser->config.mouse);
    browser_say(browser, "The mouse %s",
                browser->config.mouse ? "works the panes" : "selects text");
}

bool controls_act(Browser *browser, Action action)
{
    switch (action) {
    case ACTION_HELP: help_open(browser); return true;
    case ACTION_PALETTE: palette_open(browser); return true;
    case ACTION_BACK: browser->leaving = !windows_go_back(browser); return true;
    case ACTION_CANCEL: cancel(browser); return true;
    case ACTION_QUIT: browser->leaving = true; return true;
    case ACTION_MOUSE: toggle_mouse(browser); return true;
    case ACTION_REDRAW: terminal_forget(browser->terminal); return true;
    case ACTION_SUSPEND: terminal_suspend(browser->terminal); return true;
    default: return false;
    }
}

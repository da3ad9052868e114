/* The actions that no pane took. Each `act` returns whether the action is one of its file's. */
#pragma once

#include "analysis/bookmarks.h"
#include "ui/browser.h"

bool controls_act(Browser *browser, Action action);
bool narrow_act_on_current(Browser *browser, Action action);
bool display_options_act(Browser *browser, Action action);
bool saving_act(Browser *browser, Action action);
bool bookmark_list_act(Browser *browser, Action action);

const Bookmarks *bookmark_list(Browser *browser);

/* False if no file is being written. */
bool saving_cancel(Browser *browser);

/* False for those that only a live recording has, when this is none. */
bool action_is_offered(const Browser *browser, Action action);

void help_open(Browser *browser);
void palette_open(Browser *browser);
void filter_list_open(Browser *browser);
void colour_menu_open(Browser *browser, Text name);

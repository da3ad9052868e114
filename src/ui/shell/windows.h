/* The panes that exist, which of them each screen shows and where, and the way back. */
#pragma once

#include "ui/shell/layout.h"

typedef struct Windows Windows;

Windows *windows_new(void);

/* Closes the panes. */
void windows_free(Windows *windows);

/* The screen that the browser opens on, and to which `q` leads at last. */
void windows_set_first_screen(Browser *browser, ScreenId screen);

/* Tells every pane of CHANGED_ flags: see PaneType.update. */
void windows_announce(Browser *browser, unsigned changes);

/* Places the screen's panes in an area, which brings them up to date. */
void windows_arrange(Browser *browser, Rect area);
const Arrangement *windows_arrangement(const Browser *browser);
bool windows_is_maximised(const Browser *browser);

/* The pane that a mouse event is for, or NULL. A press gives it the focus. */
const Placement *windows_point(Browser *browser, Mouse mouse);

/* Out of a maximised pane, to the screen before, or out of a preview. False if there is none. */
bool windows_go_back(Browser *browser);

/* Takes the actions that choose, resize and fold screens and panes. */
bool windows_act(Browser *browser, Action action);

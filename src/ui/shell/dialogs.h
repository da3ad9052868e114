/* What lies on top of the panes: a message, a popup and a prompt. */
#pragma once

#include "ui/shell/popup.h"

typedef struct Dialogs Dialogs;

Dialogs *dialogs_new(void);
void dialogs_free(Dialogs *dialogs);

/* For the menus and pages that need more than browser_menu gives. */
Popup *dialogs_popup(const Browser *browser);

/* Every input ends the message. Returns whether a prompt or popup took it. */
bool dialogs_input(Browser *browser, const Input *input);

void dialogs_draw(const Browser *browser, Surface panes, Surface last_row);

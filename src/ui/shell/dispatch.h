/* Who gets an input: a dialog, the focused pane, its neighbours, then the browser. */
#pragma once

#include "ui/browser.h"

void dispatch_input(Browser *browser, const Input *input);

/* As if its key had been pressed. False if nothing took it. */
bool dispatch_action(Browser *browser, Action action);

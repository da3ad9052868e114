/* What other panes may ask the timeline. */
#pragma once

#include "ui/browser.h"

/* The function of the slice or sampled frame that its cursor is on, or NO_ID. */
FunctionId timeline_function(Browser *browser);

/* The browser's search in a whole call tree, whatever of it is in sight. */
#pragma once

#include "ui/browser.h"

/* The next branch whose function matches, heaviest first; and says which it is, and what share of
 * the selection has a match in its stack. Inverted, only leaves count. NO_ID if there is none. */
BranchId tree_search_next(Browser *browser, Outline *outline, bool forward);

/* The names on one row of a call tree: "clone3 › start_thread › worker". */
#pragma once

#include "ui/browser.h"
#include "ui/widgets/folds.h"

/* Draws as many of the row's functions as fit from column `x` on. With the cursor, `chosen` is
 * among them, underlined if there are others; without, the user's innermost is, or else `chosen`.
 */
void chain_label_draw(const Browser *browser, Surface field, int x, const Outline *outline,
                      FoldRow row, BranchId chosen, bool has_cursor, Style style);

/* How functions and their absence look, wherever they are listed. */
#pragma once

#include "analysis/calls/origin.h"
#include "ui/narrow.h"

/* Draws the name, shortened to fit, in the user's colour for it. Returns the column after it. */
int function_label_draw(const Browser *browser, Surface field, int x, const FunctionInfo *function,
                        Style style);

/* Draws a name that already fits. Only the core of a name of the user's own is bright. */
int function_label_draw_text(Surface field, int x, Text shown, Origin origin, Style style);

/* That of the branch's function, or else the one that it inherits from its callers. */
Text function_label_category(const Outline *outline, BranchId branch);

/* Gives a finished row's margin the colour of a category, which may be empty. */
void function_label_draw_category(Surface line, Text category);

/* Says why the browser's tree has no weight, and what to do. */
void function_label_explain_empty(const Browser *browser, Surface surface);

/* narrow_act for a branch, whose path it offers as a filter. */
bool function_label_narrow(Browser *browser, Action action, const Outline *outline,
                           BranchId branch);

/* The breadcrumbs: a stack of Selections with undo and redo, and a preview on top.
 *
 * Only what narrows is undone. How it is shown (metrics, inversion, inlines and so on) changes in
 * place, and carries over when the user goes back. */
#pragma once

#include "analysis/selection/selection.h"

typedef struct Crumbs {
    COLUMN(Selection) stack; /* never empty; those above `depth` can be redone */
    size_t depth;
    size_t chosen; /* the crumb that also brought its metric, for undo to take back; or 0 */
    Selection preview;
    bool has_preview;
} Crumbs;

/* Makes one crumb of each step, so that undo leads back to the whole trace. */
void crumbs_init(Crumbs *crumbs, const Selection *first);
void crumbs_free(Crumbs *crumbs);

/* The top of the stack; and what is in effect, which is the preview if there is one. */
const Selection *crumbs_top(const Crumbs *crumbs);
const Selection *crumbs_shown(const Crumbs *crumbs);

/* Both take over the selection, and replace any preview; but a preview survives a push that only
 * changes how things are shown. */
void crumbs_push(Crumbs *crumbs, Selection selection);
void crumbs_preview(Crumbs *crumbs, Selection selection);

/* A push that is a crumb of its own even if it only changes the metric. */
void crumbs_push_choice(Crumbs *crumbs, Selection selection);

/* These return whether there was anything to do. Undo drops the preview first. */
bool crumbs_end_preview(Crumbs *crumbs, bool keep);
bool crumbs_undo(Crumbs *crumbs);
bool crumbs_redo(Crumbs *crumbs);

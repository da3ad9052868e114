/* Any View as a pane: its table, built in the background, in which rows lead where the view says.
 * A pane that needs more replaces some of these functions, and calls them from its own. */
#pragma once

#include "report/view.h"
#include "ui/widgets/table.h"

/* The work of a Job that builds a view of the browser's tree. */
typedef struct {
    const View *view;
    Place place; /* see ViewRequest */
    Report report;
    Error error; /* why there is no table */
} ViewWork;

void view_work_run(void *work, const CallTree *tree, const Progress *progress);
void view_work_release(void *work);

/* One of the tables that a pane can show. */
typedef struct {
    const View *view;
    const char *label; /* after "by" in the title; NULL for none */
    const char *table; /* its key; NULL for the view's first */

    /* Whether to offer it where the view applies; NULL for always. */
    bool (*is_useful)(const CallTree *tree);
} ViewChoice;

/* The `detail` of the PaneType. Each member may be left out. */
typedef struct {
    const ViewChoice *choices; /* up to a zeroed one; ACTION_GROUP goes to the next */
    size_t first;
    const char *empty; /* said in place of a table without rows */
    bool shy;          /* see TableWidget */
    bool (*is_present)(const Trace *trace);
    void (*shown)(Pane *pane); /* after each new table */
} ViewPaneKind;

/* The pane's state, or the start of it. */
typedef struct {
    Job job;
    TableWidget table;
    ViewChoice choice; /* that is wanted; the table may still be of the one before */
    size_t index;      /* of that among the kind's */
    bool absent;
    int heading_rows; /* as last drawn */
} ViewPane;

/* The choices of a type of pane that goes through them with ACTION_GROUP; else NULL. */
const ViewChoice *view_pane_choices(const PaneType *type);
bool view_choice_is_offered(const Browser *browser, const ViewChoice *choice);

/* Asks for one of the kind's choices, or for any other. */
void view_pane_choose(Pane *pane, size_t index);
void view_pane_show(Pane *pane, ViewChoice choice);

/* That of the table on the screen, or NULL. */
const View *view_pane_view(const Pane *pane);

/* Of the cursor's row, for the caller to free. Zeroed if there is none, or if its trace is gone. */
Lead view_pane_lead(const Pane *pane);

/* Narrows a selection to the marked rows, or else to the cursor's; with `others`, to all but those.
 * False, with no change, if no step can name them. */
bool view_pane_narrow(const Pane *pane, bool others, Selection *selection);

/* For the PaneType. */
void view_pane_update(Pane *pane, unsigned changes);
void view_pane_close(Pane *pane);
int view_pane_rows(Pane *pane);
void view_pane_draw_title(Pane *pane, Surface rest);
void view_pane_draw(Pane *pane, Surface surface);
bool view_pane_act(Pane *pane, Action action);
bool view_pane_mouse(Pane *pane, Mouse mouse);

#define VIEW_PANE_FUNCTIONS                                                               \
    .state_size = sizeof(ViewPane), .update = view_pane_update, .close = view_pane_close, \
    .rows = view_pane_rows, .draw = view_pane_draw, .act = view_pane_act, .mouse = view_pane_mouse

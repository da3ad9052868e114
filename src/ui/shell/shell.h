/* What surrounds the panes: the browser's private state, and its parts. Panes do not include this.
 */
#pragma once

#include "ui/shell/crumbs.h"
#include "ui/shell/layout.h"
#include "ui/shell/popup.h"
#include "ui/shell/prompt.h"
#include "ui/shell/snapshot.h"
#include "ui/term/terminal.h"
#include "ui/ui.h"

typedef struct {
    const PaneType *focus;
    const PaneType *lender; /* of the focus, after browser_focus */
    bool maximised;
} ScreenState;

typedef struct {
    const char *name, *value;
} ViewFlag;

/* Where the parts of the header were last drawn. */
typedef struct {
    int crumbs_x;
    size_t first_step;
    int status_x;
} HeaderPlaces;

struct Shell {
    const UiOptions *options;
    Terminal *terminal;
    Canvas canvas;
    Pane self; /* owns the shell's own jobs, prompts and menus */
    bool quit;

    Feed *feed;
    bool feed_ended;
    bool frozen;
    Snapshot *newest; /* the last profile that was delivered */
    Snapshot *shown;  /* of Browser.tree; NULL until the first tree is made */
    Crumbs crumbs;
    COLUMN(ViewFlag) view_flags; /* that nobody has taken yet */
    Arena view_strings;
    Error failure; /* why there will be no first tree; else empty */

    COLUMN(JobRun *) runs; /* those that have a thread */
    int64_t busy_since;    /* on terminal_clock, while there are any */
    bool working;          /* they are late enough to say so */
    Job tree_job, marks_job, shares_job, errand;

    COLUMN(Pane *) panes;
    ScreenState screens[SCREEN_COUNT];
    ScreenId first_screen;
    COLUMN(ScreenId) trail; /* where `q` leads */
    Arrangement arrangement;
    HeaderPlaces header;
    Pane *dragged;

    size_t match; /* see browser_next_match */
    Buffer message;
    Role message_role;
    Prompt prompt;
    Popup popup;
    Selection offers; /* the steps that an open menu proposes */
    Buffer subject;   /* the name that an open menu or prompt is about */
    size_t chosen;    /* in the menu that led to the open prompt */
};

/* job.c */
void jobs_collect(Shell *shell);
void jobs_finish_all(Shell *shell);

/* Whether a job that is still wanted is running, or waits to. */
bool jobs_busy(const Shell *shell);

/* analyse.c: keeps Browser.tree and the marks in step with the feed, the crumbs and the cursor. */
void refresh_from_feed(Browser *browser);
void refresh_tree(Browser *browser);
void refresh_marks(Browser *browser);

/* view_flags.c: the first screen and its cursor, from flags and to them. The first comes before the
 * first tree, and the second after it. */
void screen_flags_read(Browser *browser, const Profile *profile);
void screen_flags_place_cursor(Browser *browser);
void screen_flags_print(Browser *browser, Buffer *flags);

/* browser.c */
void browser_announce(Browser *browser, unsigned changes);
void browser_move_focus(Browser *browser, const PaneType *type);
void browser_close_panes(Browser *browser);

/* frame.c: arranges the panes, which brings them up to date; and draws everything on the canvas. */
void frame_arrange(Browser *browser);
void frame_draw(Browser *browser);

/* bars.c */
void bars_draw_header(Browser *browser, Surface row);
void bars_draw_keys(const Browser *browser, Surface row);
void bars_draw_loading(const Browser *browser, Surface screen, int64_t elapsed);

/* Draws as many of the focused pane's labelled keys as fit, at the right end of a row. */
void bars_draw_hints(const Browser *browser, Surface row, Style key, Style label);

/* Takes a click on the header: on a breadcrumb, or on the status. */
void bars_click_header(Browser *browser, int x);

/* The action of the key bar's item at that column, or ACTION_NONE. */
Action bars_action_at(const Browser *browser, int x);

/* dispatch.c */
void dispatch_input(Browser *browser, const Input *input);

/* These take the actions that no pane took. */
bool windows_act(Browser *browser, Action action);
bool narrow_act_on_current(Browser *browser, Action action);
bool display_options_act(Browser *browser, Action action);
bool saving_act(Browser *browser, Action action);

void help_open(Browser *browser);
void filter_list_open(Browser *browser);
void colour_menu_open(Browser *browser, Text name);

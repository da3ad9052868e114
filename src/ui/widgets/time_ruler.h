/* What the strip and the timeline have in common: a window on the trace with a cursor in it, the
 * ruler above it, and regions, which are previewed first and become a breadcrumb on Enter. */
#pragma once

#include "analysis/timeline/time_axis.h"
#include "ui/browser.h"

/* A region that has been started and not yet ended. */
typedef struct {
    bool active;
    bool confined; /* to the threads between its first row and the cursor's; else it has all */
    bool had_preview;
    Interval anchor;
    Selection base; /* to which it is added */
} Draft;

/* A zeroed TimeRuler needs time_ruler_update. */
typedef struct {
    Interval whole;
    Interval home; /* what the breadcrumbs select */
    Interval window;
    int64_t cursor;
    int margin, cells; /* the widths of the labels and of the axis beside them */
    bool has_no_clock; /* the ruler is in percent */
    Draft draft;
    COLUMN(Region) regions; /* of the preview */
} TimeRuler;

void time_ruler_update(TimeRuler *view, const Browser *browser, unsigned changes);
void time_ruler_free(TimeRuler *view);

/* Divides the width of a pane, of which the labels may have up to `widest` cells. */
void time_ruler_fit(TimeRuler *view, int width, int widest);

static inline TimeAxis time_ruler_axis(const TimeRuler *view)
{
    return time_axis_of(view->window.start, view->window.end, view->cells);
}

/* The cursor's cell, and the time that it spans. */
int time_ruler_cell(const TimeRuler *view);
Interval time_ruler_cell_time(const TimeRuler *view);

/* Takes the actions that zoom, pan and move the cursor sideways. */
bool time_ruler_act(TimeRuler *view, Action action);

/* Puts the cursor in a column of the pane. */
void time_ruler_point(TimeRuler *view, int x);

/* These put the cursor on something. The first only pans, if it must; the second also zooms in if
 * it would be too small to read; the third fills the window with it. */
void time_ruler_follow(TimeRuler *view, Interval time);
void time_ruler_reveal(TimeRuler *view, Interval time);
void time_ruler_frame(TimeRuler *view, Interval time);

/* For an event that is reached from elsewhere: zooms in or out until it is whole and stands out. */
void time_ruler_present(TimeRuler *view, Interval time);

/* Puts the cursor back where it was, if that is within `time` and in sight. */
void time_ruler_return(TimeRuler *view, int64_t cursor, Interval time);

/* ---- Regions. `threads` are those of a confined draft, and are ignored otherwise. ---- */

/* Starts at the cursor, to replace the selected regions or to be added to them. */
void time_ruler_start_region(TimeRuler *view, const Browser *browser, bool add);
Interval time_ruler_draft_time(const TimeRuler *view);
void time_ruler_preview(TimeRuler *view, Browser *browser, Interval time, const IdColumn *threads);

/* Leaves the preview as it is. */
void time_ruler_end_region(TimeRuler *view);

/* Takes the keys that end a draft, after the pane's `preview` of it, and those that drop it. Enter
 * and Why end it too, but are left to the pane. */
bool time_ruler_act_on_draft(TimeRuler *view, Pane *pane, Action action, void (*preview)(Pane *));

/* ---- Drawing ---- */

/* `title` is the end of the title row of a pane that starts at the screen's left edge. */
void time_ruler_draw(const TimeRuler *view, Surface title, bool with_cursor);

/* Continues the cursor's column through row `y` of the pane, if nothing is drawn there. */
void time_ruler_draw_guide(const TimeRuler *view, Surface surface, int y);

/* A bar that stands for the whole trace, and is heavy where the window is. */
void time_ruler_draw_place(const TimeRuler *view, Surface bar);

/* Shades the regions on row `y` of the pane, which shows that thread or, with NO_ID, none. */
void time_ruler_shade(const TimeRuler *view, Surface surface, int y, ThreadId thread,
                      bool in_draft);

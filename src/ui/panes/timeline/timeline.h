/* The state of the Timeline screen's main pane, shared by its parts: timeline.c has the keys,
 * timeline_rows.c the rows in sight, timeline_cursor.c the moves, timeline_narrow.c regions and
 * filters, timeline_search.c the search, and timeline_draw.c the layout. */
#pragma once

#include "analysis/timeline/track_lines.h"
#include "ui/narrow.h"
#include "ui/widgets/time_ruler.h"

enum { ROW_FOLDED = 1 << 0, ROW_PINNED = 1 << 1, ROW_UNSELECTED = 1 << 2 };

/* One line of the screen. */
typedef struct {
    size_t at; /* in Timeline.shown */
    Line line;
    size_t index; /* among the lines of its row */
} ScreenLine;

/* What the search finds, in the order in which it is visited. */
typedef struct {
    Buffer text; /* that was searched for; empty if these are out of date */
    IdColumn rows, slices, samples;
    size_t current; /* counts through all three */
} Matches;

typedef struct {
    Browser *browser;
    TimeRuler time;

    TrackList list;
    int widest_label;
    size_t janky_frames;
    ByteColumn flags; /* by row */
    Map choices;      /* the flags that the user set, by the row's key */
    Buffer filter;    /* on the names of rows */
    IdColumn shown;   /* the rows that can be scrolled to; pinned ones come first */
    size_t pinned;

    /* Of many rows, those on which nothing happens in the window take no line. */
    ByteColumn idle; /* by row */
    Interval idle_window;
    bool shows_idle;

    /* The cursor. Lines come and go as the window moves, so it is the cursor that keeps its place
     * on the screen, and the rest is laid out around it. */
    size_t at;
    Line line;
    int y;
    Place place;
    IdColumn peers; /* the other ends of its flows */

    size_t anchor; /* the draft's first row, in `shown` */
    bool pressed;  /* a mouse button is down, and a drag would start a region */
    int height;
    COLUMN(ScreenLine) screen; /* as last drawn */
    Matches matches;
    Job source;
} Timeline;

static inline const TrackRow *timeline_row(const Timeline *self, size_t at)
{
    return &self->list.rows.at[self->shown.at[at]];
}

/* ---- Rows ---- */

/* Lists the rows of the browser's trace, with the folds, pins and cursor of the last list. */
void timeline_list_rows(Timeline *self);

/* Notes which rows the breadcrumbs select. */
void timeline_apply_scope(Timeline *self);

/* Works out `shown` again. The cursor goes to `row`, which is shown even if it is filtered out. */
void timeline_show_rows(Timeline *self, uint32_t row);

void timeline_set_flag(Timeline *self, uint32_t row, unsigned flag, bool on);

/* Folds the CPUs if they would take much of so many lines. */
void timeline_make_room(Timeline *self, int lines);

/* Brings `idle` up to date with the window. */
void timeline_find_idle(Timeline *self);

/* Whether one of `shown` is left out for being idle. */
bool timeline_skips(const Timeline *self, size_t at);

/* The next or previous of `shown` that is not left out; at least their count if there is none. */
size_t timeline_neighbour(const Timeline *self, size_t at, int direction);

/* Whether the row's name, with its number, contains the text in any case. */
bool timeline_row_matches(const Timeline *self, uint32_t row, const char *text);

/* Steps through the lines of the shown rows. */
typedef struct {
    const Timeline *timeline;
    ScreenLine spot;
    Lines lines;
} Walker;

/* On the line of that row that equals `line`, or else on its first. The caller frees `lines`. */
Walker walker_at(const Timeline *self, size_t at, Line line);
bool walker_step(Walker *walker, int direction);

/* ---- The cursor ---- */

/* Takes what is under the cursor as its event. With `snap`, the cursor moves within its cell onto
 * that event, so that zooming in leads there. */
void timeline_point(Timeline *self, bool snap);

/* The same after a zoom or pan, but an event stays for as long as the cursor is on it. */
void timeline_follow_window(Timeline *self);

/* Makes the function under the cursor that of the other screens too. */
void timeline_share_function(Timeline *self);

/* Puts the cursor on any event, and unfolds, scrolls, pans and zooms until it can be read. */
void timeline_go_to(Timeline *self, Place place);
void timeline_go_to_row(Timeline *self, uint32_t row);

/* The same for a sample, but onto its frame at that depth. */
void timeline_go_to_frame(Timeline *self, uint32_t sample, uint32_t depth);

/* Puts the cursor on the most notable event of its row, without zooming. */
void timeline_start(Timeline *self);

void timeline_move(Timeline *self, int lines);

/* To the first line of the next or previous row. */
void timeline_move_by_row(Timeline *self, int direction);

/* These give false if there is nowhere to go. */
bool timeline_step(Timeline *self, bool forward);
bool timeline_longest(Timeline *self);
bool timeline_climb(Timeline *self, bool up);

/* The frame of a sample that the cursor is on, or ROOT_NODE. */
NodeId timeline_node(const Timeline *self);

/* The function of that frame or of the cursor's slice, or NO_ID. */
FunctionId timeline_function(const Timeline *self);

/* ---- Search ---- */

/* Goes to the next match of the browser's search. False if there is none. */
bool timeline_search(Timeline *self, bool forward);

/* Makes janky frames the search, and goes to the next. False if there is none. */
bool timeline_next_jank(Timeline *self);

size_t matches_count(const Matches *matches);
void matches_free(Matches *matches);

/* ---- Regions and filters ---- */

void timeline_start_region(Timeline *self, bool add);

/* With `may_take_event`, a region that ends where it began is the event there. */
void timeline_end_region(Timeline *self, bool may_take_event);

/* Takes the actions that make regions, and those that filter by what is under the cursor. */
bool timeline_narrow_act(Timeline *self, Action action);

/* ---- Drawing ---- */

void timeline_draw_title(Pane *pane, Surface rest);
void timeline_draw(Pane *pane, Surface surface);
void timeline_draw_footer(const Pane *pane, Surface line);

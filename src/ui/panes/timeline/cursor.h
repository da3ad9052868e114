/* The place that the timeline's cursor is on, and the moves from one place to another. They turn
 * the time ruler and the viewport as needed, and tell the browser. */
#pragma once

#include "ui/panes/timeline/viewport.h"

typedef struct TrackCursor TrackCursor;

TrackCursor *track_cursor_new(Browser *browser, TimeRuler *time, RowSet *rows, Viewport *viewport);
void track_cursor_free(TrackCursor *self);

/* For when the rows have been listed anew. */
void track_cursor_forget(TrackCursor *self);

Place track_cursor_place(const TrackCursor *self);

/* Whether the browser's new place is only what the cursor has told it since the last call. */
bool track_cursor_take_echo(TrackCursor *self, Place place);

/* Whether a flow links that slice to the cursor's. */
bool track_cursor_has_peer(const TrackCursor *self, SliceId slice);

/* The function of its slice, or of the frame of a sample that it is on; or NO_ID. */
FunctionId track_cursor_function(const TrackCursor *self);

/* Takes what is under the cursor as its event. With `snap`, the cursor moves within its cell onto
 * that event, so that zooming in leads there. */
void track_cursor_point(TrackCursor *self, bool snap);

/* The same after a zoom or pan, but an event stays for as long as the cursor is on it. */
void track_cursor_follow_window(TrackCursor *self);

/* Puts the cursor on any event, and unfolds, scrolls, pans and zooms until it can be read. */
void track_cursor_go_to(TrackCursor *self, Place place);
void track_cursor_go_to_row(TrackCursor *self, uint32_t row);

/* For a place that is reached from elsewhere: also unfolds its row, and zooms until it stands out.
 */
void track_cursor_present(TrackCursor *self, Place place);

/* Puts the cursor on the most notable event of its row. Only in a trace of a whole system does it
 * zoom: to the longest launch of an app, or else until that event can be read. */
void track_cursor_start(TrackCursor *self);

/* From the critical path to the process's bar, and from that to its threads. False elsewhere. */
bool track_cursor_enter_process(TrackCursor *self);

/* Takes the actions that move it, zoom or pan, and complains if there is nowhere to go. */
bool track_cursor_act(TrackCursor *self, Action action);

/* To the slice or thread that a link leads to, at the same time if it can. False for PLACE_NONE. */
bool track_cursor_follow(TrackCursor *self, Place target);

/* Each call goes one step down the heaviest path: the longest in the window, then its longest
 * child, and so on. False at its end. */
bool track_cursor_longest(TrackCursor *self);

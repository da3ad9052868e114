/* Which rows the timeline shows: folds, pins, the filter on names, and the selection. A row is its
 * position in the TrackList. One is current, and always shown: that of the cursor. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/timeline/track_list.h"
#include "base/expression.h"

typedef struct RowSet RowSet;

RowSet *rows_new(void);
void rows_free(RowSet *self);

const TrackList *rows_tracks(const RowSet *self);
const TrackRow *rows_at(const RowSet *self, uint32_t row);
int rows_widest_label(const RowSet *self);

/* Whether there are too many processes to show them all open. */
bool rows_are_crowded(const RowSet *self);

/* Whether the row's name, with its number, contains the text in any case, or a match of the
 * expression, which may be NULL. */
bool rows_name_has(const RowSet *self, uint32_t row, const char *text,
                   const Expression *expression);

/* ---- Choices, which take effect with rows_show. A row that is returned should be current. ---- */

/* Lists a trace's rows, with the folds and pins of the last list. NO_ID if it has none. */
uint32_t rows_list(RowSet *self, const Trace *trace, MetricId metric);
uint32_t rows_apply_scope(RowSet *self, const Scope *scope);

/* If no row has that in its name, nothing changes and the result is NO_ID. */
uint32_t rows_set_filter(RowSet *self, const char *text, Expression *taken_over);
Text rows_filter(const RowSet *self);

void rows_fold(RowSet *self, uint32_t row, bool fold);
void rows_pin(RowSet *self, uint32_t row, bool pin);
bool rows_is_folded(const RowSet *self, uint32_t row);
bool rows_is_pinned(const RowSet *self, uint32_t row);

/* Whether it has rows below it, none of which is in the selection. */
bool rows_is_left_out(const RowSet *self, uint32_t heading);

/* Folds the CPUs if they would take much of so many lines. */
void rows_make_room(RowSet *self, int lines);

/* Makes a row current and the anchor, even if it is filtered out. True if what is shown changed. */
bool rows_show(RowSet *self, uint32_t row);

/* ---- The rows that are shown; pinned ones come first ---- */

/* NO_ID if there are none. */
uint32_t rows_current(const RowSet *self);
void rows_stand_on(RowSet *self, uint32_t row);

uint32_t rows_first(const RowSet *self);
uint32_t rows_last(const RowSet *self);

/* Passes over idle rows. NO_ID at either end. */
uint32_t rows_next(const RowSet *self, uint32_t row, int direction);

/* Empty counters take no line, unless toggled. Of many rows, nor do any others on which nothing
 * happens along the axis. */
void rows_find_idle(RowSet *self, TimeAxis axis);
bool rows_toggle_idle(RowSet *self);
size_t rows_idle_under(const RowSet *self, uint32_t heading);

/* The range reaches from the anchor to the current row. The caller frees its threads. */
void rows_set_anchor(RowSet *self);
bool rows_left_anchor(const RowSet *self);
bool rows_in_range(const RowSet *self, uint32_t row);
IdColumn rows_range_threads(const RowSet *self);

/* The timeline's rows for a process tree: its critical path, and then each node in their order. */
#pragma once

#include "analysis/timeline/track_list.h"

static inline bool row_is_of_tree(const TrackRow *row)
{
    return row->kind == ROW_PATH || row->kind == ROW_LIFE;
}

/* The row of a process, or NO_ID. */
uint32_t tree_rows_find(const TrackList *list, ProcessId process);

/* The row of its parent, or NO_ID; and the number of rows of its descendants, which follow it. Both
 * take any row. */
uint32_t tree_rows_parent(const TrackList *list, uint32_t row);
uint32_t tree_rows_below(const TrackList *list, uint32_t row);

/* How far its name is indented. */
int tree_rows_indent(const TrackList *list, const TrackRow *row);

/* The piece of the critical path that has most of that time; NULL if none has any. */
const PathPiece *tree_rows_piece(const TrackList *list, Interval time);

/* The node that a row of the tree shows at that time, or NULL. */
const ProcessNode *tree_rows_node(const TrackList *list, const TrackRow *row, Interval time);

/* Marks as idle all but the processes that live longest along the axis, and their ancestors, so
 * that a thousand short ones appear only as the window closes in on them. */
void tree_rows_find_idle(const TrackList *list, TimeAxis axis, uint8_t *idle);

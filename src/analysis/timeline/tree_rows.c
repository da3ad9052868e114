/* A node's row is that of the root plus its number. */
#include "analysis/timeline/tree_rows.h"

#include "base/alloc.h"
#include "base/sort.h"

enum { MOST_SHOWN = 60, DEEPEST_INDENT = 8, PIECES_PROBED = 64 };

static int64_t overlap(Interval a, Interval b)
{
    return MIN(a.end, b.end) - MAX(a.start, b.start);
}

uint32_t tree_rows_find(const TrackList *list, ProcessId process)
{
    const uint32_t node = process_tree_find(&list->steps.tree, process);
    return node == NO_ID ? NO_ID : track_list_find(list, ROW_LIFE, 0) + node;
}

uint32_t tree_rows_parent(const TrackList *list, uint32_t row)
{
    const TrackRow *info = &list->rows.at[row];
    if (info->kind != ROW_LIFE || info->id == 0)
        return NO_ID;
    return row - info->id + list->steps.tree.nodes.at[info->id].parent;
}

uint32_t tree_rows_below(const TrackList *list, uint32_t row)
{
    const TrackRow *info = &list->rows.at[row];
    return info->kind == ROW_LIFE ? list->steps.tree.nodes.at[info->id].size - 1 : 0;
}

int tree_rows_indent(const TrackList *list, const TrackRow *row)
{
    return row->kind == ROW_LIFE
               ? (int)MIN(list->steps.tree.nodes.at[row->id].depth, DEEPEST_INDENT)
               : 0;
}

const PathPiece *tree_rows_piece(const TrackList *list, Interval time)
{
    const PathPiece *path = list->steps.path.at, *best = NULL;
    size_t first = 0, end = 0;
    BISECT(first, list->steps.path.count, path[first].time.end <= time.start);
    BISECT(end, list->steps.path.count, path[end].time.start < time.end);
    for (size_t i = first; i < end; i += 1 + (end - first) / PIECES_PROBED)
        if (!best || overlap(path[i].time, time) > overlap(best->time, time))
            best = &path[i];
    return best;
}

const ProcessNode *tree_rows_node(const TrackList *list, const TrackRow *row, Interval time)
{
    if (row->kind == ROW_LIFE)
        return &list->steps.tree.nodes.at[row->id];
    const PathPiece *piece = row->kind == ROW_PATH ? tree_rows_piece(list, time) : NULL;
    return piece ? &list->steps.tree.nodes.at[piece->node] : NULL;
}

/* A shell or driver around a compiler lives longer than that, and says less. */
static int64_t own_time(const StepTimes *times, Interval window)
{
    return MIN(overlap(times->life, window), times->alone);
}

void tree_rows_find_idle(const TrackList *list, TimeAxis axis, uint8_t *idle)
{
    const Steps *steps = &list->steps;
    if (!steps->times.count)
        return;
    const Interval window = { axis.start, axis.end };
    idle += track_list_find(list, ROW_LIFE, 0);
    IdColumn seen = { 0 };
    for (uint32_t node = 0; node < steps->times.count; node++) {
        idle[node] = true;
        if (overlap(steps->times.at[node].life, window) >= 0)
            column_push(&seen, node);
    }
    SORT_BY(&seen, i, -own_time(&steps->times.at[seen.at[i]], window), 1);
    for (size_t i = 0; i < MIN(seen.count, MOST_SHOWN); i++)
        for (uint32_t node = seen.at[i]; node != NO_ID && idle[node];
             node = steps->tree.nodes.at[node].parent)
            idle[node] = false;
    column_free(&seen);
}

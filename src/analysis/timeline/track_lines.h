/* The lines that a row of the timeline takes on the screen. They depend on the axis: a row is only
 * as deep as what can be seen of it, since a terminal has no lines to spare. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/timeline/track_list.h"

typedef enum {
    LINE_HEADING,
    LINE_USAGE,
    LINE_PATH,
    LINE_LIFE,
    LINE_CPU,
    LINE_STATES,
    LINE_SLICES,  /* one depth of a track */
    LINE_SAMPLES, /* a thread's samples by state */
    LINE_FRAMES,  /* one depth of their stacks */
    LINE_LEAVES,  /* the top of their stacks, for a folded row */
    LINE_COUNTER,
    LINE_DEVICE,
    LINE_LEGEND,
} LineKind;

typedef struct {
    LineKind kind;
    uint32_t id;     /* the CPU, thread, track, metric or node */
    uint32_t depth;  /* in a graph, lines from its top */
    uint32_t height; /* of a graph */
} Line;

typedef COLUMN(Line) Lines;

static inline bool line_equal(Line a, Line b)
{
    return a.kind == b.kind && a.id == b.id && a.depth == b.depth;
}

/* Whether a cursor stops on it: a graph is one stop, however high. */
static inline bool line_is_stop(Line line)
{
    return line.kind != LINE_LEGEND && (!line.height || !line.depth);
}

typedef struct {
    const CallTree *tree; /* shapes the stacks of samples */
    TimeAxis axis;
    bool folded;
    uint32_t room;    /* stacks that are deeper lose callers that all of them share; 0 for none */
    const Line *keep; /* stays even if nothing is seen on it; may be NULL */
} LineRequest;

/* Replaces `lines` by at least one. */
void track_lines(const TrackList *list, const TrackRow *row, const LineRequest *request,
                 Lines *lines);

/* The events that a line shows. */
Series line_series(const TrackList *list, Line line);

/* The stack that a cell shows: that of its typical sample, as the selection shapes it. */
typedef struct {
    uint32_t sample; /* NO_ID if the cell is empty */
    NodeId node;     /* ROOT_NODE if there is no stack, or the selection drops it */
    uint32_t depth;  /* of the node */
} StackColumn;

StackColumn stack_column_of(const CallTree *tree, uint32_t sample);

/* One for each cell. */
void stack_columns(const CallTree *tree, const Series *samples, TimeAxis axis, StackColumn *cells);

/* Walks up to the frame that a line shows, and gives it; or ROOT_NODE if it shows none. */
NodeId stack_column_climb(const CallTree *tree, StackColumn *column, Line line);

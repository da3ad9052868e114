/* The strip's state, shared by its keys (strip.c) and its drawing (draw.c). */
#pragma once

#include "analysis/timeline/coverage.h"
#include "analysis/timeline/effort.h"
#include "ui/widgets/scroll.h"
#include "ui/widgets/time_ruler.h"

/* Some rows of the strip, over some time. */
typedef struct {
    TimeAxis axis;
    ThreadRows list;
} StripSight;

typedef struct {
    TimeRuler time;
    MetricId metric;
    ThreadRows list;
    Map opened; /* the families that take a row a thread */
    int widest_name;
    bool many_processes;
    int process_cells; /* of the margin, for their names; there are none unless the strip is tall */
    Scroll scroll;
    uint64_t cursor_key; /* by which the cursor finds its thread in another trace */
    size_t anchor_row;   /* of the draft */
    int row_height;
    bool pressed; /* a mouse button is down, and a drag would start a region */

    StripSight drawn;
    size_t drawn_top;
    Effort *cells; /* of `drawn` */
    bool coverage_is_due;
    Job coverage;
    Job source;
} Strip;

/* The heaviest thread of a row. */
static inline ThreadId strip_leader(const Strip *strip, size_t row)
{
    return *thread_rows_members(&strip->list, row);
}

/* Of the cursor's row, the first thread that has an event under the cursor, or else the first. */
ThreadId strip_thread(const Strip *strip, const Trace *trace);

/* The sample or innermost slice under the cursor, or else its thread. */
Place strip_event(const Strip *strip, const Trace *trace);

void strip_draw_title(Pane *pane, Surface rest);
void strip_draw(Pane *pane, Surface surface);

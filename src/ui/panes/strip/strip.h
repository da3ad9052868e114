/* The strip's state, shared by its keys (strip.c) and its drawing (draw.c). */
#pragma once

#include "analysis/timeline/activity.h"
#include "analysis/timeline/coverage.h"
#include "ui/widgets/scroll.h"
#include "ui/widgets/time_ruler.h"

/* Some rows of the strip, over some time. */
typedef struct {
    TimeAxis axis;
    IdColumn threads;
} StripSight;

typedef struct {
    TimeRuler time;
    MetricId metric;
    IdColumn threads; /* one for each row */
    size_t selected;  /* the breadcrumbs select this many rows, which come first */
    int widest_name;
    bool many_processes;
    int process_cells; /* of the margin, for their names; there are none unless the strip is tall */
    Scroll scroll;
    uint64_t cursor_key; /* by which the cursor finds its thread in another trace */
    size_t anchor_row;   /* of the draft */
    int row_height;
    bool pressed; /* a mouse button is down, and a drag would start a region */

    StripSight drawn;
    COLUMN(Activity) cells; /* of `drawn` */
    bool coverage_is_due;
    Job coverage;
    Job source;
} Strip;

static inline ThreadId strip_thread(const Strip *strip)
{
    return strip->threads.count ? strip->threads.at[strip->scroll.cursor] : NO_ID;
}

/* The sample or innermost slice under the cursor, or else its thread. */
Place strip_event(const Strip *strip, const Trace *trace);

void strip_draw_title(Pane *pane, Surface rest);
void strip_draw(Pane *pane, Surface surface);

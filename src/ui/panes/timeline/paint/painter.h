/* Paints single lines of the timeline: boxes in boxes.c, graphs in graphs.c, and processes in
 * lives.c. */
#pragma once

#include "ui/panes/timeline/paint/paint.h"

typedef struct {
    Scene scene;
    Sight sight;
    const Browser *browser;
    const Trace *trace;
    TimeAxis axis;
    Surface row; /* one line, as wide as the axis */
    ScreenLine spot;
    Series series;
    Stretch *cells; /* of `series` */

    /* The stacks of the last sampled thread. Its lines are painted from the deepest up, so that
     * each stack is walked once. */
    StackColumn *stacks;
    ThreadId stacks_of;
    Buffer label;
} Painter;

void paint_slices(Painter *painter);
void paint_cpu(Painter *painter);
void paint_frames(Painter *painter);
void paint_legend(Painter *painter);

void paint_life(Painter *painter);
void paint_path(Painter *painter);

/* Whether the row is of a process that spends much of its life on the critical path. */
bool paints_critical_step(const Painter *painter);

void paint_states(Painter *painter);
void paint_sample_states(Painter *painter);
void paint_heading(Painter *painter);

/* These paint all lines of a graph, on a surface of that height, and put its scale in `label`. */
void paint_counter(Painter *painter, Surface graph);
void paint_device(Painter *painter, Surface graph);
void paint_usage(Painter *painter, Surface graph);

/* Whether the selection has the cell's time on a thread; NO_ID stands for any. */
bool painter_selects(const Painter *painter, ThreadId thread, int cell);

/* The colour of the process to which a row belongs; that of graphs if it has none. */
Style painter_process_style(const Painter *painter);

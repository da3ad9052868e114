/* The name of a thread, process or track in the margin beside a time axis. */
#pragma once

#include "ui/term/surface.h"

/* Like surface_fit, but a package name or a path keeps its end, by which it differs from others. */
int task_label_draw(Surface surface, int x, int y, int width, Style style, Text name);

/* The same, but it is always the end that is kept. */
int task_label_draw_end(Surface surface, int x, int y, int width, Style style, Text name);

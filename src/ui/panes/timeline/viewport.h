/* The lines of the timeline that are on the screen. Lines come and go as the window moves, so it is
 * the cursor's line that keeps its place, and the rest is laid out around it. */
#pragma once

#include "analysis/timeline/track_lines.h"
#include "ui/panes/timeline/rows.h"
#include "ui/widgets/time_ruler.h"

/* Equals no line that a cursor stops on, and so leads to the first of a row. */
#define FIRST_LINE ((Line){ LINE_LEGEND, NO_ID, 0, 0 })

typedef struct {
    uint32_t row;
    Line line;
    size_t index; /* among the lines of its row */
} ScreenLine;

typedef struct {
    const ScreenLine *at;
    int count, cursor;
} Sight;

typedef struct Viewport Viewport;

Viewport *viewport_new(const Browser *browser, const TimeRuler *time, RowSet *rows);
void viewport_free(Viewport *self);

/* Lists the rows of the browser's trace. The cursor stays on its row, if that is still there. */
void viewport_list_rows(Viewport *self);

/* The cursor's, in the current row. */
Line viewport_line(const Viewport *self);

/* These make a row current, and put the cursor on one of its lines. With the first, the cursor
 * keeps its place on the screen. With the second, the line does, or else goes near the middle. */
void viewport_show(Viewport *self, uint32_t row, Line line);
void viewport_go_to(Viewport *self, uint32_t row, Line line);

void viewport_move(Viewport *self, int lines);
void viewport_click(Viewport *self, int y);
void viewport_scroll_to_top(Viewport *self);
int viewport_page(const Viewport *self);

/* The result is valid until the next call that changes the viewport. */
Sight viewport_lay_out(Viewport *self, int height);

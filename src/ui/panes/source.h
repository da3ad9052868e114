/* The cursor of the Source pane, which the disassembly follows and moves. */
#pragma once

#include "ui/browser.h"

typedef struct {
    FileId file;
    uint32_t line;
} SourceCursor;

/* Zero while the current function's lines are not shown. */
SourceCursor source_cursor(Browser *browser);

/* Does nothing if another file is shown. */
void source_move_cursor(Browser *browser, SourceCursor place);

/* The line that the user has gone to; 0 while the cursor is where the pane put it. */
uint32_t source_chosen_line(Browser *browser);

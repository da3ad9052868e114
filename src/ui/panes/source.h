/* The cursor of the Source pane, which the disassembly follows and moves. */
#pragma once

#include "ui/browser.h"

typedef struct {
    FileId file;
    uint32_t line;
} SourceCursor;

/* Zero while the current function's lines are not shown. */
SourceCursor source_cursor(Browser *browser);

/* Whether it has had any source text to show. */
bool source_needs_room(Browser *browser);

/* Does nothing if another file is shown. */
void source_move_cursor(Browser *browser, SourceCursor place);

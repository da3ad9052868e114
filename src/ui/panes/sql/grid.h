/* The rows of a query on the screen. They scroll both ways, since a result has whatever columns the
 * user asked for. A zeroed SqlGrid is at the top left. */
#pragma once

#include "sql/rows.h"
#include "ui/widgets/scroll.h"

typedef struct {
    Scroll scroll;
    size_t first_column;
} SqlGrid;

void sql_grid_draw(SqlGrid *grid, const SqlRows *rows, const Browser *browser, Surface surface,
                   Style cursor);

/* Takes the actions that move, search and copy. */
bool sql_grid_act(SqlGrid *grid, const SqlRows *rows, Browser *browser, Action action);

/* A Table on the screen: heading, cursor, sorting, search, marks and copying. Only visible rows are
 * formatted. A zeroed TableView shows nothing. */
#pragma once

#include "report/table.h"
#include "ui/scroll.h"

typedef struct {
    Table *table;     /* borrowed */
    Scroll scroll;    /* in positions */
    ByteColumn marks; /* by row; empty while none is marked */
    bool markable;    /* the owner sets it */
    bool headless;    /* likewise: no row of titles */
    char *sort_key;   /* the user's choice, which outlives the table */
    bool reversed;
    COLUMN(size_t) widths; /* as last drawn */
} TableView;

/* Shows another table, or none. The sorting carries over, and so do the cursor and the marks, by
 * the text of their rows; for that, the old table must still be valid. */
void table_view_set(TableView *view, Table *table);
void table_view_free(TableView *view);

void table_view_draw(TableView *view, const Pane *pane, Surface surface);

/* Takes the actions that move, sort, search, mark and copy; and clicks on rows and titles. */
bool table_view_act(TableView *view, Pane *pane, Action action);
bool table_view_mouse(TableView *view, Mouse mouse);

/* The row under the cursor, or NO_ID. */
size_t table_view_row(const TableView *view);
void table_view_go_to_row(TableView *view, size_t row);

/* The marked rows, or else the one under the cursor. The caller frees them. */
IdColumn table_view_chosen(const TableView *view);

/* For panes that draw rows of their own under the same heading. The first lays out the visible
 * rows, draws the titles and returns the surface below them. The second draws one cell, in
 * `field`, which is as wide as its column and starts at table_view_column_x. */
Surface table_view_begin(TableView *view, Surface surface);
void table_view_draw_cell(const TableView *view, Surface field, size_t row, size_t column);
int table_view_column_x(const TableView *view, size_t column);

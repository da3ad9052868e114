/* A Table on the screen: heading, cursor, sorting, search, marks and copying. The amounts by which
 * it is sorted have bars, where there is room. Only visible rows are formatted. A zeroed
 * TableWidget shows nothing. */
#pragma once

#include "report/table/table.h"
#include "ui/widgets/scroll.h"

typedef struct {
    Table *table;     /* borrowed */
    Scroll scroll;    /* in positions */
    ByteColumn marks; /* by row; empty while none is marked */
    bool markable;    /* the owner sets it */
    bool headless;    /* likewise: no row of titles */
    bool fixed_order; /* likewise: it cannot be sorted */
    bool shy;         /* likewise: the cursor shows only while the pane has the focus */
    bool is_listing;  /* likewise: of code, whose hot rows stand out */
    int need;         /* likewise: cells for which the wide column drops others; 0 for the usual */
    double peak;      /* likewise: the least that fills a bar; if unsorted, 0 for no bars */
    char *sort_key;   /* the user's choice, which outlives the table */
    bool reversed;
    COLUMN(size_t) widths; /* as last drawn */
    COLUMN(size_t) widest; /* so far */
    int heading_rows;      /* likewise */
    struct {
        size_t column; /* that it measures */
        size_t after;  /* the last column on its left */
        int width;     /* 0 if there is none */
        double full;
    } bar; /* likewise */
} TableWidget;

/* In cells of the screen: the room left of the first column, and the most that one value takes. */
enum { TABLE_MARGIN = 1, TABLE_CELL_LIMIT = 4096 };

static inline const TableColumn *table_widget_column(const TableWidget *view, size_t column)
{
    return &view->table->columns.at[column];
}

static inline bool table_widget_is_marked(const TableWidget *view, size_t row)
{
    return row < view->marks.count && view->marks.at[row];
}

/* Shows another table, or none. The sorting carries over, and so do the cursor and the marks, by
 * the text of their rows; for that, the old table must still be valid. */
void table_widget_set(TableWidget *view, Table *table);
void table_widget_free(TableWidget *view);

/* The order as a value of --sort: a column's key, after a minus if it is reversed. The first takes
 * effect with the next table; the second appends the flag, if the user has chosen an order. */
void table_widget_set_order(TableWidget *view, const char *order);
void table_widget_print_order(const TableWidget *view, Buffer *flags);

void table_widget_draw(TableWidget *view, const Pane *pane, Surface surface);

/* Takes the actions that move, sort, search, mark and copy; and clicks on rows and titles. */
bool table_widget_act(TableWidget *view, Pane *pane, Action action);
bool table_widget_mouse(TableWidget *view, Mouse mouse);

/* The row under the cursor, or NO_ID. */
size_t table_widget_row(const TableWidget *view);
void table_widget_go_to_row(TableWidget *view, size_t row);

/* The marked rows, or else the one under the cursor. The caller frees them. */
IdColumn table_widget_chosen(const TableWidget *view);

/* For panes that draw some columns themselves. The first lays out the visible rows, draws the
 * titles and returns the surface below them. Then for each row, on a surface of one line: the
 * second draws its first `count` cells, and the third adds the mark, the cursor and the matches of
 * the search. */
Surface table_widget_begin(TableWidget *view, Surface surface);
void table_widget_draw_cells(const TableWidget *view, Surface line, size_t row, size_t count);
void table_widget_finish_row(const TableWidget *view, const Pane *pane, Surface line,
                             size_t position);

/* table_widget_begin for a table whose column `wide` takes all the room that is left. Those before
 * it keep their places while the rows scroll, and those after it are not shown. */
Surface table_widget_begin_until(TableWidget *view, Surface surface, size_t wide);

int table_widget_column_x(const TableWidget *view, size_t column);

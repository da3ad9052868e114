/* Typed columns and rows, written once for panes, text, TSV, JSON and SQL. Cells hold values, and
 * become text only when they are shown. */
#pragma once

#include "analysis/calls/origin.h"
#include "analysis/lead.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "model/events.h"

typedef enum {
    CELL_TEXT,    /* text */
    CELL_NAME,    /* text: a function, which is shortened by dropping its signature first */
    CELL_PATH,    /* text, which is shortened at its start */
    CELL_INTEGER, /* integer, shown as it is: a pid or a line number */
    CELL_ADDRESS, /* integer, shown in hexadecimal */
    CELL_AMOUNT,  /* integer, in the column's unit */
    CELL_CHANGE,  /* likewise, shown with its sign and sorted by its size */
    CELL_TIME,    /* integer: nanoseconds on the trace's clock, shown from the column's origin */
    CELL_SHARE,   /* real: 1 is shown as 100% */
    CELL_REAL,    /* real */
    CELL_RATE,    /* real: the column's unit each second */
    CELL_BOOL,    /* integer */
} CellType;

enum {
    COLUMN_DATA_ONLY = 1 << 0,  /* for TSV, JSON and SQL; not for panes and text */
    COLUMN_SHOWN_ONLY = 1 << 1, /* the reverse */
    COLUMN_OPTIONAL = 1 << 2,   /* the first to go where there is no room */
    COLUMN_INDENTED = 1 << 3,   /* shown indented by its row's depth */
    COLUMN_WITH_ZERO = 1 << 4,  /* an amount of 0 is a finding, and is not shown as a dot */
    COLUMN_TICKS = 1 << 5,      /* counts samples that each stand for the table's `interval` */
};

typedef struct {
    const char *key;   /* in JSON, TSV, SQL and --sort */
    const char *title; /* as shown */
    CellType type;
    Unit unit;
    unsigned flags;
    int64_t origin;
} TableColumn;

typedef struct {
    union {
        int64_t integer;
        double real;
        Text text; /* not copied: see table_keep */
    };
    bool missing;
    uint16_t
        place_size; /* of a CELL_NAME, as in Function: JSON gives the name with and without it */
} Cell;

#define INTEGER_CELL(value) ((Cell){ .integer = (value) })
#define REAL_CELL(value) ((Cell){ .real = (value) })
#define TEXT_CELL(value) ((Cell){ .text = (value) })
#define MISSING_CELL ((Cell){ .missing = true })

/* Missing for NO_NUMBER, and for empty text. */
static inline Cell cell_of_number(int64_t number)
{
    return number == NO_NUMBER ? MISSING_CELL : INTEGER_CELL(number);
}

static inline Cell cell_of_text(Text text)
{
    return text.size ? TEXT_CELL(text) : MISSING_CELL;
}

typedef struct {
    uint32_t depth;
    bool dim;      /* such as a change that sampling noise explains */
    Origin origin; /* of the function that it names */
} RowStyle;

typedef struct Table Table;

/* What a table asks of the data behind it. Each may be NULL. */
typedef struct {
    Cell (*cell)(const void *data, size_t row, size_t column); /* for rows that are not stored */
    RowStyle (*style)(const void *data, size_t row);
    void (*release)(void *data);
    Lead (*lead)(const void *data, size_t row);
} TableSource;

struct Table {
    const char *key;   /* of the rows in JSON; may be NULL for the first table of a report */
    const char *title; /* may be NULL */
    COLUMN(TableColumn) columns;
    size_t row_count;
    IdColumn order;     /* the row at each position; empty if rows are in their own order */
    size_t sort_column; /* NO_ID if it was not sorted */
    bool reversed;
    size_t readable_rows; /* how many text shows unless it is told; 0 for the usual number */
    bool data_only;       /* text leaves the table out */
    int64_t interval;     /* see COLUMN_TICKS; in nanoseconds */
    bool on_screen; /* table_format gives time for those, and keeps the telling part of names */

    const TableSource *source;
    void *data;
    COLUMN(Cell) cells;
    Arena strings;
};

Table *table_new(const char *key, const char *title);
void table_free(Table *table);

/* Columns come before rows. Key and title are copied. */
void table_add_column(Table *table, TableColumn column);
void table_add_columns(Table *table, const TableColumn *columns, size_t count);

/* Times are shown from this moment on, in the columns so far. */
void table_set_origin(Table *table, int64_t origin);

/* Stores one cell for each column. */
void table_add_row(Table *table, const Cell *cells);

/* The table owns `data`. Rows that `source` does not compute are added afterwards. */
void table_set_source(Table *table, const TableSource *source, void *data, size_t row_count);

/* Text that lives as long as the table. */
Text table_keep(Table *table, Text text);
Text table_printf(Table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NO_ID if there is none. */
size_t table_find_column(const Table *table, const char *key);

/* Amounts, changes and reals start with the largest, the rest with the least; `reversed` turns that
 * round. Ties go by the columns that name a row, from left to right, then by row. */
void table_sort(Table *table, size_t column, bool reversed);

/* Sorts, but keeps only the first `count` positions: quick for a few of very many rows. */
void table_sort_top(Table *table, size_t column, bool reversed, size_t count);

/* Rows are numbered as they were added; positions, as they are sorted. */
static inline size_t table_row(const Table *table, size_t position)
{
    return table->order.count ? table->order.at[position] : position;
}

static inline size_t table_position_count(const Table *table)
{
    return table->order.count ? table->order.count : table->row_count;
}

Cell table_cell(const Table *table, size_t row, size_t column);
RowStyle table_style(const Table *table, size_t row);

/* The cell in the column with that key; missing if there is none. */
Cell table_value(const Table *table, size_t row, const char *key);

/* The caller frees it. */
Lead table_lead(const Table *table, size_t row);

static inline bool cell_is_text(CellType type)
{
    return type == CELL_TEXT || type == CELL_NAME || type == CELL_PATH;
}

static inline bool cell_is_real(CellType type)
{
    return type == CELL_SHARE || type == CELL_REAL || type == CELL_RATE;
}

/* Appends a cell for people, safe for a terminal, without padding or indentation. Text is cut to
 * `width` cells; numbers never are. */
void table_format(const Table *table, size_t row, size_t column, size_t width, bool ascii,
                  Buffer *text);

void cell_format(const TableColumn *column, Cell cell, size_t width, bool ascii, Buffer *text);

/* Whether a column is not shown for the positions from `first` and below `last`, whatever the room.
 */
bool table_leaves_out(const Table *table, size_t column, size_t first, size_t last);

/* Sets a width for each column, from its title and the `count` positions from `first`, so that all
 * fit in `width` cells with TABLE_GAP between them. A column that is not to be shown gets 0. Text
 * is aligned left and numbers right. */
enum { TABLE_GAP = 2 };
void table_layout(const Table *table, size_t first, size_t count, size_t width, size_t *widths);

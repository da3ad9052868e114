/* How a table is declared: a count of rows, and for each column where its values lie in the Trace
 * or how they are computed. One mechanism (table.h) plans, indexes and scans them all. */
#pragma once

#include "analysis/place.h"
#include "base/alloc.h"
#include "model/tables.h"
#include "sql/engine/data.h"

typedef struct SqlColumn SqlColumn;
typedef struct SqlSchema SqlSchema;
typedef struct SqlTable SqlTable;

typedef struct {
    SqlData *data;
    const Trace *trace;
    const SqlColumn *column;
    uint32_t row;
} SqlCell;

typedef enum {
    STORED_NOWHERE,    /* computed */
    STORED_ROW,        /* the row's own number */
    STORED_INT64,      /* NO_NUMBER is NULL */
    STORED_INT32,      /* negative is NULL */
    STORED_INT16,      /* negative is NULL */
    STORED_UINT16,     /* never NULL */
    STORED_ID,         /* 32 bits; NO_ID is NULL */
    STORED_NONZERO_ID, /* 32 bits; 0 is NULL */
    STORED_STRING,     /* a StringId; 0 is NULL */
} SqlStorage;

enum {
    SQL_SORTED = 1 << 0,      /* an integer that ascends with the rows */
    SQL_END = 1 << 1,         /* ts + dur, so that lower bounds on it find overlapping rows */
    SQL_HIDDEN = 1 << 2,      /* left out of `*` */
    SQL_ARGUMENT = 1 << 3,    /* of a table function */
    SQL_NO_AFFINITY = 1 << 4, /* text that it is compared with does not become a number */
    SQL_ANY_INTEGER = 1 << 5, /* may hold INT64_MIN, which as an exact key would mean NULL */
    SQL_DESCRIBED = 1 << 6,   /* stands for the named columns of the TraceTable in `field` */
};

struct SqlColumn {
    const char *name;
    SqlType type; /* SQL_NULL if it varies */
    unsigned flags;

    SqlStorage storage;
    size_t source; /* the offset of a Column in the Trace */
    size_t stride; /* the size of its elements */
    size_t field;  /* the offset in an element; a computed column may use it as it likes */

    /* Text must last until the next cell is read. */
    SqlValue (*compute)(const SqlCell *cell);
    const StoredColumn *stored; /* for `compute`, if the column follows from a descriptor */
    const char *key;            /* for `compute`, where columns share one */

    /* If given, the value comes from the row that this returns, and is NULL for NO_ID. */
    uint32_t (*via)(SqlData *data, uint32_t row);
};

typedef struct {
    const SqlColumn *at;
    size_t count;
} SqlColumns;

enum { SQL_COLUMN_GROUPS = 4 };

struct SqlSchema {
    const char *name;
    const char *summary;
    SqlColumns columns[SQL_COLUMN_GROUPS]; /* joined, so that tables can share some */

    /* The number of rows. It is called before any cell is read, and may prepare `data` or set its
     * error. If it is
     * NULL, there is a row for each element of the Column at offset `source` in the Trace. */
    size_t (*open)(SqlData *data, const SqlSchema *schema);
    size_t source;

    /* If given, only the rows that it accepts exist. They keep their numbers. */
    bool (*keep)(SqlData *data, uint32_t row);

    /* Makes this a table function: appends the rows for `argument` to empty `rows`. */
    void (*select)(SqlTable *table, int64_t argument, IdColumn *rows);

    /* Where its rows lead (sql/locate.h): to places of this kind, or else to code, by the `name` of
     * a function and perhaps a `line`. */
    PlaceKind place;
    bool is_code;

    /* If given, says that the open table lacks rows, and is to be opened again. */
    bool (*is_stale)(const SqlData *data);

    bool follows_selection;
    size_t detail; /* for `open`, where tables share one */
};

/* The hidden column that planner/hints.h puts in a query. */
#define SQL_END_COLUMN "_ts_plus_dur"

#define COLUMNS(array)           \
    {                            \
        (array), COUNT_OF(array) \
    }
#define ROWS_OF(column) .source = offsetof(Trace, column)

/* These begin the initializer of a SqlColumn; `.flags` and `.via` may follow. */
#define ROW_NUMBER(title) .name = (title), .type = SQL_INTEGER, .storage = STORED_ROW
#define COMPUTED(title, sql_type, function) .name = (title), .type = sql_type, .compute = function
#define STORED(title, how, column)                                                   \
    .name = (title), .type = STORED_##how == STORED_STRING ? SQL_TEXT : SQL_INTEGER, \
    .storage = STORED_##how, .source = offsetof(Trace, column),                      \
    .stride = sizeof *((Trace *)0)->column.at
#define FIELD(title, how, column, member) \
    STORED(title, how, column), .field = offsetof(__typeof__(*((Trace *)0)->column.at), member)

#define DESCRIBED(table) .flags = SQL_DESCRIBED, .field = (table)

/* A column that queries name, but whose value no reader keeps. */
#define ALWAYS_NULL(title) .name = (title), .type = SQL_INTEGER

/* SQLite gives a table function's arguments to its hidden columns in order, so this comes first. */
#define START_ARGUMENT .name = "start_id", .type = SQL_INTEGER, .flags = SQL_HIDDEN | SQL_ARGUMENT

/* Lists that end with a schema without a name: one for each file in tables/. */
extern const SqlSchema sql_slice_tables[];
extern const SqlSchema sql_flow_tables[];
extern const SqlSchema sql_task_tables[];
extern const SqlSchema sql_sched_tables[];
extern const SqlSchema sql_sample_tables[];
extern const SqlSchema sql_kernel_tables[];
extern const SqlSchema sql_heap_tables[];
extern const SqlSchema sql_fact_tables[];
extern const SqlSchema sql_args_tables[];
extern const SqlSchema sql_trace_tables[];
const SqlSchema *sql_selection_tables(void);

/* All tables, in the order in which they are listed; NULL beyond the last. */
const SqlSchema *sql_schema_at(size_t index);

/* In any case; NULL if there is none. */
const SqlSchema *sql_schema_find(Text name);

/* NULL beyond the last. */
const SqlColumn *sql_schema_column(const SqlSchema *schema, size_t index);

/* The position of the column with that name, in any case, or NO_ID. */
size_t sql_schema_find_column(const SqlSchema *schema, Text name);

/* Whether its values are integers that serve as their own keys. */
static inline bool sql_column_is_exact(const SqlColumn *column)
{
    return column->type == SQL_INTEGER && !(column->flags & SQL_ANY_INTEGER);
}

/* Appends the names of those that `*` gives, with commas between them. */
void sql_schema_list_columns(const SqlSchema *schema, Buffer *names);

/* For a row that is a ThreadId. */
SqlValue sql_is_main_thread(const SqlCell *cell);

/* `ts + dur`, from the columns whose offsets in the Trace are in `source` and `field`. */
SqlValue sql_end_of_row(const SqlCell *cell);
#define END_OF(title, events)                                                           \
    COMPUTED(title, SQL_INTEGER, sql_end_of_row), .source = offsetof(Trace, events.ts), \
                                                  .field = offsetof(Trace, events.dur)

/* The hidden column of a table whose rows have a `ts` and a `dur`. */
#define HIDDEN_COLUMNS(events)                                                          \
    {                                                                                   \
        END_OF(SQL_END_COLUMN, events), .flags = SQL_HIDDEN | SQL_END | SQL_NO_AFFINITY \
    }

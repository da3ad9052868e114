/* A descriptor for each stored table. Absorbing, sorting, excerpts, the cache, SQL, the share file
 * and trace_check all follow from these, so a new column is its field and a line in tables.c. */
#pragma once

#include "model/task_state.h"
#include "model/trace.h"

typedef enum {
    HOLDS_TIME,      /* int64_t, on the trace's clock */
    HOLDS_DURATION,  /* int64_t, from the row's time; or UNFINISHED */
    HOLDS_INTEGER,   /* int64_t */
    HOLDS_AMOUNT,    /* int64_t, not negative */
    HOLDS_UNSIGNED,  /* of up to 32 bits */
    HOLDS_WORD,      /* likewise, of an enumeration that has `words` */
    HOLDS_REAL,      /* double or float */
    HOLDS_CPU,       /* int16_t; or NO_CPU */
    HOLDS_PRIORITY,  /* int16_t; or NO_PRIORITY */
    HOLDS_STATE,     /* TaskState */
    HOLDS_DETAIL,    /* ThreadStates.detail */
    HOLDS_CPU_CLOCK, /* Slices.thread_ts */
    HOLDS_CPU_TIME,  /* Slices.thread_dur */

    /* The ids of ids.h. */
    HOLDS_STRING,
    HOLDS_ARGS,
    HOLDS_OBJECT,
    HOLDS_LOCATION,
    HOLDS_STACK,
    HOLDS_HOST,
    HOLDS_PROCESS,
    HOLDS_THREAD,
    HOLDS_TRACK,
    HOLDS_METRIC,
    HOLDS_SLICE,
} Content;

enum {
    COL_OPTIONAL = 1 << 0, /* empty if every row has 0; older share files may lack it */
    COL_SPARSE = 1 << 1,   /* not optional, but a builder leaves out the zeros at its end too */
    COL_OR_NONE = 1 << 2,  /* may hold NO_ID */
    COL_ORDERS = 1 << 3,   /* the rows are sorted by it */
    COL_NESTS = 1 << 4,    /* the nesting of slices reads or writes it */
    COL_DERIVED = 1 << 5,  /* builder_finish computes it */
    COL_OF_WHOLE = 1 << 6, /* does not hold for a piece of the event, which has 0 instead */
    COL_PRIVATE = 1 << 7,  /* in SQL it is hidden, and its name begins with an underscore */
};

typedef struct {
    const char *path; /* in a Trace, for messages */
    size_t source;    /* the offset of a Column in the Trace */
    size_t stride;    /* the size of its elements */
    size_t field;     /* the offset in an element */
    size_t size;      /* of a cell */

    Content type;
    const char *name; /* in SQL and the share file; NULL if they leave it out or write it by hand */
    unsigned flags;
    const char *const *words; /* by value; 0 has none. The share file keeps them: change none. */
    size_t word_count;
} StoredColumn;

/* Either equally long Columns, or the fields of one Column of structures. */
typedef struct {
    const char *name; /* in SQL and the share file */
    const StoredColumn *columns, *end;
} StoredTable;

typedef enum {
    TRACE_SAMPLES,
    TRACE_SLICES,
    TRACE_FLOWS,
    TRACE_COUNTERS,
    TRACE_SCHED,
    TRACE_STATES,
    TRACE_LOGS,
    TRACE_CALL_SUMS,
    TRACE_LOCK_WAITS,
    TRACE_SYSTEM_FACTS,
    TRACE_SHARED_TABLES, /* excerpts leave out the next two */
    TRACE_HEAP_CHANGES = TRACE_SHARED_TABLES,
    TRACE_KERNEL_EVENTS,
    TRACE_EVENT_TABLES,
    /* Of these, only the ids are described. */
    TRACE_RUNS = TRACE_EVENT_TABLES,
    TRACE_METRICS,
    TRACE_PROCESSES,
    TRACE_THREADS,
    TRACE_TRACKS,
    TRACE_OBJECTS,
    TRACE_LOCATIONS,
    TRACE_STACKS,
    TRACE_TABLE_COUNT,
} TraceTable;

extern const StoredTable stored_tables[TRACE_TABLE_COUNT];

#define EACH_COLUMN(column, table)                                  \
    for (const StoredColumn *column = stored_tables[table].columns; \
         column < stored_tables[table].end; column++)

static inline Column *stored_column(const Trace *trace, const StoredColumn *column)
{
    return (Column *)((uintptr_t)trace + column->source);
}

/* False for all but the first field of a structure, so that a Column is handled once. */
static inline bool stored_opens_column(TraceTable table, const StoredColumn *column)
{
    return column == stored_tables[table].columns || column->source != column[-1].source;
}

/* NULL if the table has none. */
const StoredColumn *stored_first_of_type(TraceTable table, Content type);

static inline size_t stored_row_count(const Trace *trace, TraceTable table)
{
    return stored_column(trace, stored_tables[table].columns)->count;
}

static inline void *stored_cell(const Trace *trace, const StoredColumn *column, size_t row)
{
    return (char *)stored_column(trace, column)->at + row * column->stride + column->field;
}

static inline Content state_detail_type(TaskState state)
{
    switch (task_state_class(state)) {
    case STATE_RUNNING: return HOLDS_CPU;
    case STATE_RUNNABLE: return HOLDS_THREAD;
    default: return HOLDS_STRING;
    }
}

/* One cell of any type but HOLDS_REAL, for paths that are not hot. Beyond a column's end it is 0.
 */
int64_t stored_get(const Trace *trace, const StoredColumn *column, size_t row);
double stored_get_real(const Trace *trace, const StoredColumn *column, size_t row);

/* These grow the column, unless the value is 0 and the column is optional. */
void stored_put(Trace *trace, const StoredColumn *column, size_t row, int64_t value);
void stored_put_real(Trace *trace, const StoredColumn *column, size_t row, double value);

/* ---- A column at a time ---- */

/* Gives those rows of `from` to each column that is still empty in `to`. */
void stored_fill(Trace *to, const Trace *from, TraceTable table, const IdColumn *rows);

/* Makes each column as long as the first, unless it is optional and empty. */
void stored_pad(Trace *trace, TraceTable table);

/* From row `first` on, replaces each id of that type, other than NO_ID, by its entry in `ids`. */
void stored_translate(Trace *trace, TraceTable table, size_t first, Content type,
                      const IdColumn *ids);

/* As sort_apply_all, for every column. */
void stored_reorder(Trace *trace, TraceTable table, const IdColumn *order, unsigned jobs);

/* Sorts by the first column, of 64 bits, and keeps the order of ties. Ids of the rows go stale. */
void stored_sort(Trace *trace, TraceTable table, unsigned jobs);

/* What the tables show: a Trace, and what is derived from it the first time a table asks. */
#pragma once

#include "model/args.h"
#include "report/view.h"
#include "sql/engine/arg_sets.h"
#include "sql/source.h"
#include "sql/value.h"

/* Where one argument is packed: `offset` bytes into its list. */
typedef struct {
    uint32_t set; /* see arg_sets.h */
    uint32_t offset;
} ArgPlace;

typedef struct {
    uint32_t fact; /* in Trace.system_facts, or NO_ID */
    uint32_t cluster;
    bool exists;
} SqlCpu;

typedef struct SqlData {
    SqlSource source;
    const Trace *trace;
    unsigned jobs;
    const Progress *progress; /* may be NULL */

    Map strings;                  /* by hash, and the number of earlier strings with that hash */
    IdColumn sample_order;        /* rows of Trace.samples, in time order */
    IdColumn sample_runs;         /* the run of each of those */
    ByteColumn sampled_stacks;    /* by StackId: whether it is part of a sample's stack */
    ByteColumn sampled_locations; /* likewise by LocationId */
    COLUMN(ArgPlace) args;
    int64_t listed_sets; /* how many `args` covers */
    Map named_facts;     /* by (name, kind): in Trace.system_facts */
    COLUMN(SqlCpu) cpus;
    IdColumn clock_readings[2]; /* by SqlClock: in Trace.system_facts */
    COLUMN(HeapChange) heap_changes;
    /* The children with a flow out of or below them: by (slice, slice) the first, and by (slice,
     * child) the next. */
    Map flow_sources;
    bool has_flow_sources;

    /* NULL until kernel events are asked for; then this one, or one on `second_trace`. */
    struct SqlData *kernel;
    Trace *second_trace;
    int64_t first_kernel_set;

    Selection selection;
    CallTree *tree;
    Report reports[VIEW_COUNT];

    Buffer scratch; /* the text of the last computed cell */
    bool failed;    /* a table could not be opened */
    Error error;
} SqlData;

void sql_data_free(SqlData *data);

/* Frees what was computed from the selection. */
void sql_data_forget_selection(SqlData *data);

/* The first call may index the trace and read symbol tables. */
static inline Profile *sql_data_profile(const SqlData *data)
{
    return data->source.profile(data->source.context);
}

/* NO_ID if the trace has no such string. */
StringId sql_data_find_string(SqlData *data, Text text);

/* A copy of the text that lasts until the next call. */
SqlValue sql_data_text(SqlData *data, const char *text);

/* An argument in its own type. */
SqlValue sql_arg_value(const Arg *arg);

/* The same for the argument with that key, which is NULL if there is none. Only the second knows
 * the sets of kernel events, whose strings may have other ids. */
SqlValue sql_data_arg(const SqlData *data, int64_t set, StringId key);
SqlValue sql_data_named_arg(SqlData *data, int64_t set, Text key);

/* Any set. The reader's trace has its keys. */
ArgReader sql_data_open_args(const SqlData *data, int64_t set);

/* Sets `kernel`, or `error`. The first call may read the inputs again. */
bool sql_data_load_kernel_events(SqlData *data);

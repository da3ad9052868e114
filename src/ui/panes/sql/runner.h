/* Runs the console's SQL off the input thread, and gathers the rows in batches. Of several
 * statements, the last result is kept. */
#pragma once

#include "sql/rows.h"
#include "ui/browser.h"

typedef enum {
    RUN_DONE,
    RUN_WORKING,
    RUN_PAUSED, /* there are more rows than anyone has scrolled to */
    RUN_FULL,   /* there are more rows than fit in memory */
    RUN_STOPPED,
    RUN_FAILED,
} RunState;

typedef struct SqlRunner SqlRunner;

/* A zeroed runner with its first two fields set is idle. It must not move. */
struct SqlRunner {
    Pane *pane;
    void (*answered)(Pane *pane); /* a query has its first rows, or has ended without any */

    RunState state;
    SqlRows rows;       /* no columns if no statement had a result */
    SqlFailure failure; /* in RUN_FAILED */
    int64_t elapsed;    /* nanoseconds of work */
    bool is_stale;      /* the rows are of a trace that has been replaced */

    size_t wanted;
    Job job;
    SqlDatabase *database; /* these two belong to the job while it runs */
    SqlScript *script;
};

/* Stops any earlier query. Its rows stay until the new one answers. */
void sql_runner_start(SqlRunner *runner, Text sql);

/* Only rows of the stopped query stay. */
void sql_runner_stop(SqlRunner *runner);

/* Says that this row is in sight, so that a paused query goes on when the end comes near. */
void sql_runner_reach(SqlRunner *runner, size_t row);

/* Lets go of the profile, and with it of the tables that the user created. */
void sql_runner_disconnect(SqlRunner *runner);
void sql_runner_free(SqlRunner *runner);

/* Each batch of rows is one run of a Job, whose end starts the next. */
#include "ui/panes/sql/runner.h"

#include <time.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "ui/ui.h"

enum {
    FIRST_BATCH = 100,
    ROWS_AHEAD = 100000,
    NEAR_THE_END = 1000,
    BATCH_NANOSECONDS = 100000000,
};

typedef struct {
    SqlRunner *runner;
    char *sql; /* NULL to go on with the open script */
    size_t limit;
    const FlagValues *flags;

    SqlRows rows;
    RunState state;
    SqlFailure failure;
    int64_t elapsed;
} Batch;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* The rows so far, the next batch and SQLite share what is spare. */
static size_t room_for_rows(void)
{
    return pages_spare() / 8;
}

/* Whether there may be more. */
static bool fetch(Batch *batch, size_t limit, int64_t deadline)
{
    SqlScript *script = batch->runner->script;
    sql_rows_free(&batch->rows);
    batch->rows = sql_rows_for(script);
    const size_t room = room_for_rows();
    while (batch->rows.count < limit && batch->rows.bytes < room &&
           (!batch->rows.count || now() < deadline)) {
        if (!sql_script_next_row(script))
            return false;
        sql_rows_add(&batch->rows, script);
    }
    return true;
}

/* Whether it stands before the rows of the last statement. */
static bool begin_script(Batch *batch, const Selection *selection)
{
    SqlRunner *runner = batch->runner;
    sql_script_close(runner->script);
    sql_database_select(runner->database, selection);
    runner->script = sql_script_open(runner->database, text_of(batch->sql));
    while (sql_script_next_result(runner->script)) {
        if (sql_script_is_at_last(runner->script))
            return true;
        fetch(batch, ROWS_AHEAD, INT64_MAX);
    }
    return false;
}

static bool connect(Batch *batch, Profile *profile)
{
    const SqlSource source = sql_source_of(profile);
    SqlDatabase *database = sql_database_open(&source, &batch->failure.error);
    if (database && sql_database_find_modules(database, batch->flags, &batch->failure.error))
        batch->runner->database = database;
    else
        sql_database_close(database);
    return batch->runner->database;
}

static void run_batch(void *work, const CallTree *tree, const Progress *progress)
{
    Batch *batch = work;
    SqlRunner *runner = batch->runner;
    const int64_t start = now();
    batch->state = RUN_FAILED;
    if (!runner->database && !connect(batch, tree->profile))
        return;

    sql_database_watch(runner->database, progress);
    const bool more = (!batch->sql || begin_script(batch, &tree->selection)) &&
                      fetch(batch, batch->limit, start + BATCH_NANOSECONDS);
    sql_database_watch(runner->database, NULL);
    if (sql_script_failure(runner->script))
        batch->failure = *sql_script_failure(runner->script);
    else
        batch->state = more ? RUN_PAUSED : RUN_DONE;
    batch->elapsed = now() - start;
}

static void release_batch(void *work)
{
    Batch *batch = work;
    free(batch->sql);
    sql_rows_free(&batch->rows);
}

static void go_on_if_wanted(SqlRunner *runner);

static void take_batch(Pane *pane, void *work)
{
    Batch *batch = work;
    SqlRunner *runner = batch->runner;
    const bool is_first = batch->sql;
    if (is_first) {
        sql_rows_free(&runner->rows);
        runner->rows = batch->rows;
        batch->rows = (SqlRows){ 0 };
        runner->is_stale = false;
    } else {
        sql_rows_append(&runner->rows, &batch->rows);
    }
    runner->state = batch->state;
    runner->failure = batch->failure;
    runner->elapsed += batch->elapsed;
    go_on_if_wanted(runner);
    if (is_first)
        runner->answered(pane);
}

static const JobType batch_job = { sizeof(Batch), run_batch, take_batch, release_batch };

static void go_on_if_wanted(SqlRunner *runner)
{
    if (runner->state != RUN_PAUSED || runner->rows.count >= runner->wanted)
        return;
    if (runner->rows.bytes >= room_for_rows()) {
        runner->state = RUN_FULL;
        return;
    }
    runner->state = RUN_WORKING;
    job_start(&runner->job, runner->pane, &batch_job,
              &(Batch){ .runner = runner, .limit = runner->wanted - runner->rows.count });
}

void sql_runner_start(SqlRunner *runner, Text sql)
{
    runner->state = RUN_WORKING;
    runner->elapsed = 0;
    runner->wanted = ROWS_AHEAD;
    job_start(&runner->job, runner->pane, &batch_job,
              &(Batch){ runner, alloc_printf("%.*s", TEXT_ARG(sql)), .limit = FIRST_BATCH,
                        .flags = runner->pane->browser->options->flags });
}

void sql_runner_stop(SqlRunner *runner)
{
    job_cancel(&runner->job);
    if (runner->state == RUN_WORKING && !runner->elapsed) {
        sql_rows_free(&runner->rows);
        runner->rows = (SqlRows){ 0 };
    }
    if (runner->state == RUN_WORKING || runner->state == RUN_PAUSED)
        runner->state = RUN_STOPPED;
}

void sql_runner_reach(SqlRunner *runner, size_t row)
{
    if (row + NEAR_THE_END >= runner->wanted)
        runner->wanted += ROWS_AHEAD;
    go_on_if_wanted(runner);
}

void sql_runner_disconnect(SqlRunner *runner)
{
    sql_runner_stop(runner);
    job_free(&runner->job);
    sql_script_close(runner->script);
    sql_database_close(runner->database);
    runner->script = NULL;
    runner->database = NULL;
    runner->is_stale = true;
}

void sql_runner_free(SqlRunner *runner)
{
    sql_runner_disconnect(runner);
    sql_rows_free(&runner->rows);
}

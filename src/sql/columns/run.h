/* What the threads of a running query share. Only common operations on numbers are written here
 * again; for all else SQLite is asked, once for each distinct set of operands. */
#pragma once

#include <pthread.h>
#include <sqlite3.h>

#include "base/string_pool.h"
#include "sql/columns/query.h"
#include "sql/columns/tuples.h"

/* What SQLite said of an operation, by the tuple of its operands that vary. */
typedef struct {
    Tuples operands;
    ScalarColumn results; /* SCALAR_UNKNOWN where not asked */
} Answers;

typedef struct {
    sqlite3_stmt *question;
    Answers answers; /* for a member, `operands` has its list */
    unsigned types;  /* a bit for each SqlType in that list */
    bool is_listed;
} Asked;

/* What queries run on. */
typedef struct {
    sqlite3 *connection;
    SqlData *data;
    sqlite3_stmt *(*plan)(void *context, sqlite3_stmt *written); /* as sql_plan_statement */
    void *context;
} RunHost;

typedef struct {
    RunHost host;
    size_t node_count;
    uint32_t piece_rows;
    size_t room; /* in bytes, for what is read at random */

    /* It met what it cannot do exactly, or not cheaply, or an error. No result then counts. */
    _Atomic bool gave_up;

    /* Text is numbered by its StringId, or else after those, by its place here. */
    StringPool *texts;
    size_t string_count;

    COLUMN(struct Groups *) lookups; /* by the number of their query's root */

    pthread_mutex_t lock; /* for the connection, `data`, and what follows */
    COLUMN(Asked) asked;  /* by node */

    size_t text_bytes;
} Run;

void run_open(Run *run, const RunHost *host, size_t node_count);

/* After the first, only text can still be read. Either may be called again. */
void run_stop(Run *run);
void run_free(Run *run);

/* Tables are passed over in pieces of this many rows. $TRACEPANE_SQL_PIECE sets it, for tests. */
uint32_t run_piece_rows(void);

static inline bool run_goes_on(const Run *run)
{
    return !run->gave_up && !progress_cancelled(run->host.data->progress);
}

/* Hashing and gathering are slow in memory that has spilled to disk, and SQLite's sorts are not.
 * So past its room, the run gives up. */
static inline void run_needs(Run *run, size_t bytes)
{
    if (bytes > run->room)
        run->gave_up = true;
}

/* The caller holds the lock. */
Scalar run_scalar(Run *run, SqlValue value);

SqlValue run_value(const Run *run, Scalar scalar);

/* As ORDER BY does. */
int run_compare_unlike(const Run *run, Scalar a, Scalar b);

static inline int run_compare(const Run *run, Scalar a, Scalar b)
{
    if (a.type == SQL_INTEGER && b.type == SQL_INTEGER)
        return (a.bits > b.bits) - (a.bits < b.bits);
    return run_compare_unlike(run, a, b);
}

static inline int run_compare_by(const Run *run, const SqlExpr *term, Scalar a, Scalar b)
{
    const int order = run_compare(run, a, b);
    const bool has_null = a.type == SQL_NULL || b.type == SQL_NULL;
    return (has_null ? term->has_nulls_last : term->is_descending) ? -order : order;
}

/* The value of an operation, given those of its operands that vary. The caller holds the lock. */
Scalar run_ask(Run *run, const Node *node, const Scalar *operands, size_t count);
Scalar run_constant(Run *run, const Node *node);

/* Reads the list of a member, before any pass. */
void run_read_list(Run *run, const Node *member);

/* Whether that list holds the value: 0, 1 or NULL. */
Scalar run_lists(const Run *run, const Node *member, Scalar value);

/* More would leave the cache, and are a sign that operands seldom repeat. */
static inline bool answers_are_full(const Answers *answers)
{
    return answers->operands.all.count > 1 << 16;
}

/* Where the answer for that tuple is kept. */
static inline Scalar *answers_at(Answers *answers, uint32_t tuple)
{
    while (answers->results.count <= tuple)
        column_push(&answers->results, UNKNOWN_SCALAR);
    return &answers->results.at[tuple];
}

void answers_free(Answers *answers);

#include "sql/columns/pass.h"

#include "base/sort.h"
#include "base/workers.h"

typedef struct {
    Run *run;
    const Query *query;
    const Sink *sink;
    void *result;
    uint32_t next, end; /* the rows that are left */
} Pass;

typedef struct {
    uint32_t first, end;
    const Sink *sink;
    Batch *batch;
    void *part;
} Piece;

/* The condition is tested all the same, so only rows that surely fail it are left out. */
static void narrow(Pass *pass, const Node *column, const Node *bound, bool is_low, bool is_high)
{
    if (column->kind != NODE_COLUMN || column->source != pass->query->root || bound->varies ||
        !sql_field_is_sorted(column->field))
        return;
    const Scalar limit = scalar_as_key(run_constant(pass->run, bound));
    if (!scalar_is_number(limit))
        return;
    const SqlTable *table = column->source->table;
    const int64_t key = limit.type == SQL_REAL ? round_to_int(limit.real) : limit.bits;
    const SqlSpan span = { .at = pass->next, .end = pass->end };
    if (is_low)
        pass->next = sql_table_lower_bound(table, column->field, &span, saturating_add(key, -1));
    if (is_high && key < INT64_MAX)
        pass->end = sql_table_lower_bound(table, column->field, &span, key + 1);
}

static void narrow_by(Pass *pass, const Node *condition)
{
    if (condition->kind != NODE_OPERATION)
        return;
    const SqlExprKind kind = condition->syntax->kind;
    Node *const *sides = condition->operands.at;
    if (kind == EXPR_BETWEEN && !condition->syntax->is_negated) {
        narrow(pass, sides[0], sides[1], true, false);
        narrow(pass, sides[0], sides[2], false, true);
    }
    const bool rises = kind == EXPR_EQUAL || kind == EXPR_LESS || kind == EXPR_AT_MOST;
    const bool falls = kind == EXPR_EQUAL || kind == EXPR_GREATER || kind == EXPR_AT_LEAST;
    if (rises || falls) {
        narrow(pass, sides[0], sides[1], falls, rises);
        narrow(pass, sides[1], sides[0], rises, falls);
    }
}

static bool fill(void *context, void *item)
{
    Pass *pass = context;
    Piece *piece = item;
    if (pass->next >= pass->end || !run_goes_on(pass->run))
        return false;
    piece->first = pass->next;
    piece->end = pass->next += MIN(pass->run->piece_rows, pass->end - pass->next);
    return true;
}

static void decode(void *context, void *item, unsigned worker)
{
    (void)worker;
    const Pass *pass = context;
    Piece *piece = item;
    if (!piece->batch) {
        piece->sink = pass->sink;
        piece->batch = batch_new(pass->run);
        piece->part = alloc_zeroed(1, pass->sink->part_size);
    }
    Batch *batch = piece->batch;
    uint32_t *rows = batch->rows[pass->query->root->number];
    for (uint32_t first = piece->first; first < piece->end && run_goes_on(pass->run);) {
        batch->count = MIN((uint32_t)BATCH_ROWS, piece->end - first);
        for (uint32_t i = 0; i < BATCH_ROWS; i++)
            rows[i] = first + i;
        first += (uint32_t)batch->count;
        batch_take_steps(batch, pass->query, true);
        if (batch->count)
            pass->sink->add(pass->result, piece->part, batch);
    }
    if (pass->sink->condense)
        pass->sink->condense(pass->result, piece->part);
}

static bool commit(void *context, void *item)
{
    const Pass *pass = context;
    pass->sink->commit(pass->result, ((Piece *)item)->part);
    return true;
}

static void release(void *item)
{
    Piece *piece = item;
    if (piece->part)
        piece->sink->release(piece->part);
    free(piece->part);
    batch_free(piece->batch);
}

void pass_run(Run *run, const Query *query, const Sink *sink, void *result)
{
    Pass pass = { run, query, sink, result, .end = query->root->table->row_count };
    for (const QueryStep *step = query->steps; step; step = step->next)
        if (!step->source)
            narrow_by(&pass, step->node);
    const size_t pieces = (pass.end - MIN(pass.next, pass.end)) / run->piece_rows + 1;
    pipeline_run(&(Pipeline){ &pass, sizeof(Piece), fill, decode, commit, release },
                 (unsigned)MIN(run->host.data->jobs, pieces));
}

typedef struct {
    const Query *query;
    IdColumn *rows;
} List;

static void add_rows(void *result, void *part, Batch *batch)
{
    const List *list = result;
    column_append((IdColumn *)part, batch->rows[list->query->root->number], batch->count);
}

static void commit_rows(void *result, void *part)
{
    IdColumn *rows = part;
    column_append(((List *)result)->rows, rows->at, rows->count);
    rows->count = 0;
}

static void release_rows(void *part)
{
    column_free((IdColumn *)part);
}

void pass_list(Run *run, const Query *query, IdColumn *rows)
{
    static const Sink sink = { sizeof(IdColumn), add_rows, commit_rows, .release = release_rows };
    pass_run(run, query, &sink, &(List){ query, rows });
}

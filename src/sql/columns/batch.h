/* Some rows of a query, for which expressions are evaluated together. It belongs to one thread. */
#pragma once

#include "sql/columns/run.h"

enum { BATCH_ROWS = 512 };

typedef struct {
    int64_t bits[BATCH_ROWS];
    uint8_t types[BATCH_ROWS];
    bool is_integer; /* all are known to be integers */
    bool is_constant;
    Answers answers; /* spares most calls of run_ask */
} Vector;

typedef struct {
    Run *run;
    size_t count;
    uint32_t joined;                        /* the sources that have rows, as bits */
    uint32_t rows[MAX_SOURCES][BATCH_ROWS]; /* NO_ID where a left join found none */
    COLUMN(Vector *) vectors;               /* by node */
    ScalarColumn operands;                  /* scratch */
} Batch;

Batch *batch_new(Run *run);
void batch_free(Batch *batch);

static inline Scalar vector_scalar(const Vector *vector, size_t i)
{
    return (Scalar){ .bits = vector->bits[i], .type = vector->types[i] };
}

static inline void vector_set(Vector *vector, size_t i, Scalar scalar)
{
    vector->bits[i] = scalar.bits;
    vector->types[i] = (uint8_t)scalar.type;
}

/* Given `count` rows of the query's root, finds those of the other sources, and if `filters`,
 * drops the rows that fail a condition. */
void batch_take_steps(Batch *batch, const Query *query, bool filters);

/* The values last until the rows change. */
const Vector *batch_evaluate(Batch *batch, const Node *node);

/* Those that batch_evaluate gave last. */
static inline const Vector *batch_vector(const Batch *batch, const Node *node)
{
    return batch->vectors.at[node->number];
}

/* Whether a condition holds. Text makes the run give up. */
static inline bool batch_holds(const Batch *batch, const Vector *condition, size_t i)
{
    const Scalar scalar = vector_scalar(condition, i);
    if (__builtin_expect(scalar.type <= SQL_INTEGER, 1))
        return scalar.bits != 0;
    if (scalar.type == SQL_TEXT)
        batch->run->gave_up = true;
    return scalar.real != 0;
}

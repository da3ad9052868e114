/* Reads columns, follows ids, and applies conditions. */
#include "sql/columns/batch.h"

#include "sql/columns/groups.h"
#include "sql/columns/operators.h"

enum { SMALL_OPERANDS = 1 << 18 };

Batch *batch_new(Run *run)
{
    Batch *batch = ALLOC(Batch, 1);
    batch->run = run;
    column_resize(&batch->vectors, run->node_count);
    return batch;
}

void batch_free(Batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->vectors.count; i++) {
        if (batch->vectors.at[i])
            answers_free(&batch->vectors.at[i]->answers);
        free(batch->vectors.at[i]);
    }
    column_free(&batch->vectors);
    column_free(&batch->operands);
    free(batch);
}

/* ---- Columns ---- */

/* It is inlined for each storage. */
static inline __attribute__((always_inline)) void read_as(SqlStorage storage, const SqlField *field,
                                                          const uint32_t *rows, size_t count,
                                                          Vector *restrict out)
{
    const SqlType type = storage == STORED_STRING ? SQL_TEXT : SQL_INTEGER;
    bool has_null = false;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = rows[i] == NO_ID ? SQL_NO_KEY : sql_stored_key(field, storage, rows[i]);
        const bool is_known = key != SQL_NO_KEY;
        out->bits[i] = key & -(int64_t)is_known;
        out->types[i] = (uint8_t)(is_known * type);
        has_null |= !is_known;
    }
    out->is_integer = type == SQL_INTEGER && !has_null;
}

static void read_stored(const Batch *batch, const SqlField *field, const uint32_t *rows,
                        Vector *out)
{
    const size_t count = batch->count;
    const SqlColumn *column = field->column;
    uint32_t reached[BATCH_ROWS];
    if (!field->direct) {
        const bool has_values = field->values || column->storage == STORED_ROW;
        for (size_t i = 0; i < count; i++)
            reached[i] = rows[i] == NO_ID || !has_values
                             ? NO_ID
                             : column->via(batch->run->host.data, rows[i]);
        rows = reached;
    }
    switch (column->storage) {
    case STORED_ROW: read_as(STORED_ROW, field, rows, count, out); break;
    case STORED_INT64: read_as(STORED_INT64, field, rows, count, out); break;
    case STORED_UINT16: read_as(STORED_UINT16, field, rows, count, out); break;
    case STORED_ID: read_as(STORED_ID, field, rows, count, out); break;
    case STORED_STRING: read_as(STORED_STRING, field, rows, count, out); break;
    default: read_as(column->storage, field, rows, count, out); break;
    }
}

static Scalar computed_scalar(Run *run, const Node *node, uint32_t row)
{
    return row == NO_ID ? NULL_SCALAR
                        : run_scalar(run, sql_table_value(node->source->table, node->field, row));
}

/* A word, such as a state, follows from the few bytes that are stored for it. */
static void read_words(const Batch *batch, const Node *node, const uint32_t *rows, Vector *out)
{
    Run *run = batch->run;
    const SqlField *field = node->field;
    const size_t stride = field->column->stride, size = field->column->stored->size;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *bytes =
            (const uint8_t *)field->values + (rows[i] == NO_ID ? 0 : rows[i]) * stride;
        const uint32_t code = 1u + bytes[0] + (size > 1 ? 256u * bytes[1] : 0);
        Scalar *word = answers_at(&out->answers, rows[i] == NO_ID ? 0 : code);
        if (word->type == SCALAR_UNKNOWN) {
            pthread_mutex_lock(&run->lock);
            *word = computed_scalar(run, node, rows[i]);
            pthread_mutex_unlock(&run->lock);
        }
        vector_set(out, i, *word);
    }
}

static void read_column(const Batch *batch, const Node *node, Vector *out)
{
    const SqlColumn *column = node->field->column;
    const uint32_t *rows = batch->rows[node->source->number];
    if (column->storage) {
        read_stored(batch, node->field, rows, out);
    } else if (column->stored && column->stored->size <= 2 && !column->via && node->field->values) {
        read_words(batch, node, rows, out);
    } else {
        const bool needs_lock = !column->stored || column->type == SQL_TEXT;
        if (needs_lock)
            pthread_mutex_lock(&batch->run->lock);
        for (size_t i = 0; i < batch->count; i++)
            vector_set(out, i, computed_scalar(batch->run, node, rows[i]));
        if (needs_lock)
            pthread_mutex_unlock(&batch->run->lock);
    }
}

/* ---- Expressions ---- */

static Scalar ask(Batch *batch, const Node *node, size_t row)
{
    batch->operands.count = 0;
    for (size_t i = 0; i < node->operands.count; i++)
        if (node->operands.at[i]->varies)
            column_push(&batch->operands,
                        vector_scalar(batch_vector(batch, node->operands.at[i]), row));
    return run_ask(batch->run, node, batch->operands.at, batch->operands.count);
}

static void ask_for_unknown(Batch *batch, const Node *node, Vector *out)
{
    const size_t count = batch->count;
    if (answers_are_full(&out->answers))
        answers_free(&out->answers);
    uint32_t tuples[BATCH_ROWS] = { 0 };
    for (size_t k = 0; k < node->operands.count; k++) {
        const Vector *operand = batch_vector(batch, node->operands.at[k]);
        for (size_t i = 0; i < count && node->operands.at[k]->varies; i++)
            if (out->types[i] == SCALAR_UNKNOWN)
                tuples[i] =
                    tuples_add(&out->answers.operands, tuples[i], vector_scalar(operand, i));
    }
    bool has_lock = false;
    for (size_t i = 0; i < count; i++) {
        if (out->types[i] != SCALAR_UNKNOWN)
            continue;
        Scalar *answer = answers_at(&out->answers, tuples[i]);
        if (answer->type == SCALAR_UNKNOWN) {
            if (!has_lock)
                pthread_mutex_lock(&batch->run->lock);
            has_lock = true;
            *answer = ask(batch, node, i);
        }
        vector_set(out, i, *answer);
    }
    if (has_lock)
        pthread_mutex_unlock(&batch->run->lock);
}

static void look_up(const Batch *batch, const Node *node, Vector *out)
{
    const Groups *groups = batch->run->lookups.at[node->query->root->number];
    const size_t count = batch->count;
    uint32_t found[BATCH_ROWS] = { 0 };
    for (size_t k = 0; k < node->operands.count; k++) {
        const Vector *keys = batch_vector(batch, node->operands.at[k]);
        const bool is_text = node->query->keys.at[k]->field->column->type == SQL_TEXT;
        for (size_t i = 0; i < count; i++) {
            const Scalar key = scalar_as_key(vector_scalar(keys, i));
            /* Affinity might convert one of the two. */
            if (key.type && (key.type == SQL_TEXT) != is_text)
                batch->run->gave_up = true;
            const uint32_t group =
                key.type && found[i] != NO_ID ? tuples_find(&groups->keys, found[i], key) : 0;
            found[i] = group ? group : NO_ID;
        }
    }
    for (size_t i = 0; i < count; i++)
        vector_set(out, i, groups_total(groups, found[i], node->position));
}

static void fill(Vector *out, Scalar constant)
{
    for (size_t i = 0; i < BATCH_ROWS; i++)
        vector_set(out, i, constant);
    out->is_constant = true;
    out->is_integer = constant.type == SQL_INTEGER;
}

const Vector *batch_evaluate(Batch *batch, const Node *node)
{
    Vector *out = batch->vectors.at[node->number];
    if (!out) {
        out = batch->vectors.at[node->number] = ALLOC(Vector, 1);
        out->answers.operands.most_small = SMALL_OPERANDS;
        if (!node->varies)
            fill(out, run_constant(batch->run, node));
    }
    if (out->is_constant)
        return out;
    for (size_t i = 0; i < node->operands.count; i++)
        batch_evaluate(batch, node->operands.at[i]);
    out->is_integer = false;
    if (node->kind == NODE_COLUMN) {
        read_column(batch, node, out);
    } else if (node->kind == NODE_MEMBER) {
        const Vector *values = batch_vector(batch, node->operands.at[0]);
        for (size_t i = 0; i < batch->count; i++)
            vector_set(out, i, run_lists(batch->run, node, vector_scalar(values, i)));
    } else if (node->kind == NODE_LOOKUP) {
        look_up(batch, node, out);
    } else {
        operators_apply(batch, node, out);
        if (!out->is_integer && memchr(out->types, SCALAR_UNKNOWN, batch->count))
            ask_for_unknown(batch, node, out);
    }
    return out;
}

/* ---- Steps ---- */

static void keep_only(Batch *batch, const uint16_t *kept, size_t count)
{
    for (uint32_t left = count < batch->count ? batch->joined : 0; left; left &= left - 1) {
        uint32_t *rows = batch->rows[__builtin_ctz(left)];
        for (size_t i = 0; i < count; i++)
            rows[i] = rows[kept[i]];
    }
    batch->count = count;
}

static void filter(Batch *batch, const Node *node)
{
    const Vector *condition = batch_evaluate(batch, node);
    uint16_t kept[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0, end = batch->count; i < end; i++) {
        kept[count] = (uint16_t)i;
        count += batch_holds(batch, condition, i);
    }
    keep_only(batch, kept, count);
}

static void drop_missing(Batch *batch, const Source *source)
{
    const uint32_t *rows = batch->rows[source->number];
    uint16_t kept[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0, end = batch->count; i < end; i++) {
        kept[count] = (uint16_t)i;
        count += rows[i] != NO_ID;
    }
    keep_only(batch, kept, count);
}

static void settle(Batch *batch, const Source *source)
{
    uint32_t *rows = batch->rows[source->number];
    batch->joined |= source_bit(source);
    for (size_t i = 0; source->table->schema->keep && i < batch->count; i++)
        if (rows[i] != NO_ID && !sql_table_has_row(source->table, rows[i]))
            rows[i] = NO_ID;
    for (size_t k = 0; k < source->conditions.count; k++) {
        const Vector *condition = batch_evaluate(batch, source->conditions.at[k]);
        for (size_t i = 0; i < batch->count; i++)
            rows[i] = batch_holds(batch, condition, i) ? rows[i] : NO_ID;
    }
}

static void join(Batch *batch, const Source *source, const Node *node)
{
    const Vector *ids = batch_evaluate(batch, node);
    uint32_t *rows = batch->rows[source->number];
    const uint64_t row_count = source->table->row_count;
    for (size_t i = 0, end = batch->count; i < end; i++) {
        const Scalar id = scalar_as_key(vector_scalar(ids, i));
        if (id.type == SQL_TEXT)
            batch->run->gave_up = true;
        rows[i] =
            id.type == SQL_INTEGER && (uint64_t)id.bits < row_count ? (uint32_t)id.bits : NO_ID;
    }
    settle(batch, source);
    if (!source->is_optional)
        drop_missing(batch, source);
}

void batch_take_steps(Batch *batch, const Query *query, bool filters)
{
    batch->joined = 0;
    settle(batch, query->root);
    if (query->root->table->schema->keep)
        drop_missing(batch, query->root);
    for (const QueryStep *step = query->steps; step; step = step->next) {
        if (step->source)
            join(batch, step->source, step->node);
        else if (filters)
            filter(batch, step->node);
    }
}

/* Each thread numbers keys by itself, and evaluates the arguments of the totals. Where the order of
 * adding cannot show, it also adds them up; else that is done piece by piece, in order. */
#include "sql/columns/groups.h"

#include <math.h>

#include "sql/columns/pass.h"

enum {
    /* More would not stay in a thread's cache. */
    MOST_OWN_TUPLES = 1 << 16,
    SMALL_OWN_KEYS = 1 << 16,

    /* With more, a piece has hardly fewer groups than rows. */
    MOST_CONDENSED_TUPLES = 1 << 13,
};

/* The argument of a total for the rows of a piece. */
typedef struct {
    IntColumn bits;
    ByteColumn types;
    Tuples seen;
} Values;

typedef struct {
    Tuples keys;
    bool lists_keys;       /* they hardly repeat, so each row gets a tuple of its own */
    IdColumn translations; /* of those that were committed */
    IdColumn rows, groups;
    COLUMN(Values) values; /* by total */

    bool is_condensed; /* `ledger` has the totals of the piece */
    Ledger ledger;
    double magnitude;
} Part;

static bool counts_rows(const Node *total)
{
    return !total->operands.count;
}

static void add_values(Values *values, const Node *total, Batch *batch, const uint32_t *groups)
{
    const SqlCall *call = &total->syntax->call;
    const size_t count = batch->count;
    const Vector *argument = batch_evaluate(batch, total->operands.at[0]);
    column_append(&values->bits, argument->bits, count);
    column_append(&values->types, argument->types, count);
    uint8_t *types = values->types.at + values->types.count - count;
    if (call->filters) {
        const Vector *condition = batch_evaluate(batch, total->operands.at[call->arguments]);
        for (size_t i = 0; i < count; i++)
            types[i] = batch_holds(batch, condition, i) ? types[i] : SQL_NULL;
    }
    for (size_t i = 0; call->is_distinct && i < count; i++) {
        const size_t known = tuples_count(&values->seen);
        if (types[i] && tuples_add(&values->seen, groups[i], vector_scalar(argument, i)) < known)
            types[i] = SQL_NULL;
    }
}

static void extend_keys(Part *part, const Vector *key, size_t count, uint32_t *restrict groups)
{
    if (part->lists_keys) {
        const size_t known = part->keys.all.count;
        column_reserve(&part->keys.all, known + count);
        Tuple *tuples = part->keys.all.at + known;
        for (size_t i = 0; i < count; i++) {
            const Scalar value = scalar_as_key(vector_scalar(key, i));
            tuples[i] = (Tuple){ value.bits, groups[i], value.type };
            groups[i] = (uint32_t)(known + i + 1);
        }
        part->keys.all.count += count;
        return;
    }
    /* Lookups that cannot change the table overlap in the processor. */
    uint32_t found[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        found[i] = tuples_find(&part->keys, groups[i], vector_scalar(key, i));
    for (size_t i = 0; i < count; i++)
        groups[i] = found[i]
                        ? found[i]
                        : tuples_add(&part->keys, groups[i], scalar_as_key(vector_scalar(key, i)));
}

static bool is_keyed_by_id(const Query *query)
{
    const SqlField *field = query->keys.count == 1 ? query->keys.at[0]->field : NULL;
    return field && (field->column->storage == STORED_ID || field->column->storage == STORED_ROW);
}

static void add(void *result, void *context, Batch *batch)
{
    const Query *query = ((const Groups *)result)->query;
    Part *part = context;
    part->keys.most_small = SMALL_OWN_KEYS;
    /* The result finds an id without a hash, so a thread gains nothing by hashing it. */
    part->lists_keys |= is_keyed_by_id(query) && tuples_count(&part->keys) > MOST_CONDENSED_TUPLES;
    uint32_t groups[BATCH_ROWS] = { 0 };
    for (size_t k = 0; k < query->keys.count; k++)
        extend_keys(part, batch_evaluate(batch, query->keys.at[k]), batch->count, groups);
    column_append(&part->groups, groups, batch->count);
    column_append(&part->rows, batch->rows[query->root->number], batch->count);
    column_resize(&part->values, query->totals.count);
    for (size_t t = 0; t < query->totals.count; t++) {
        part->values.at[t].seen.most_small = SMALL_OWN_KEYS;
        if (!counts_rows(query->totals.at[t]))
            add_values(&part->values.at[t], query->totals.at[t], batch, groups);
    }
}

/* ---- Adding up ---- */

static void ledger_resize(Ledger *ledger, const Query *query, size_t groups)
{
    column_resize(&ledger->shown, groups);
    column_resize(&ledger->totals, groups * query->totals.count);
}

static void ledger_free(Ledger *ledger)
{
    column_free(&ledger->shown);
    column_free(&ledger->totals);
}

/* Of several calls of min and max, SQLite lets the last choose the row. */
static bool chooses_row(Nodes totals, size_t which)
{
    for (size_t t = totals.count; t-- > 0;)
        if (node_is_extreme(totals.at[t]))
            return t == which;
    return false;
}

/* It is inlined for each function. */
static inline __attribute__((always_inline)) void add_with(NodeFunction function,
                                                           const Groups *groups, const Part *part,
                                                           size_t which, Ledger *ledger)
{
    const size_t stride = groups->query->totals.count, count = part->groups.count;
    const bool shows = (function == FUNCTION_MIN || function == FUNCTION_MAX) &&
                       chooses_row(groups->query->totals, which);
    RunningTotal *totals = ledger->totals.at + which;
    const uint32_t *numbers = part->groups.at;
    const int64_t *bits = part->values.at[which].bits.at;
    const uint8_t *types = part->values.at[which].types.at;
    for (size_t i = 0; i < count; i++) {
        const Scalar value = { .bits = bits[i], .type = types[i] };
        if (total_add(groups->run, function, &totals[numbers[i] * stride], value) && shows)
            ledger->shown.at[numbers[i]] = part->rows.at[i] + 1;
    }
}

/* Appends the groups that are new to the ledger to `order`, if that is given. */
static void add_up(const Groups *groups, const Part *part, Ledger *ledger, IdColumn *order)
{
    const Nodes totals = groups->query->totals;
    const uint32_t *numbers = part->groups.at;
    const size_t count = part->groups.count;
    for (size_t i = 0; i < count; i++) {
        if (ledger->shown.at[numbers[i]])
            continue;
        ledger->shown.at[numbers[i]] = part->rows.at[i] + 1;
        if (order && numbers[i])
            column_push(order, numbers[i]);
    }
    for (size_t t = 0; t < part->values.count; t++) {
        const NodeFunction function = totals.at[t]->function;
        if (counts_rows(totals.at[t]))
            for (size_t i = 0; i < count; i++)
                ledger->totals.at[numbers[i] * totals.count + t].count++;
        else if (function == FUNCTION_COUNT)
            add_with(FUNCTION_COUNT, groups, part, t, ledger);
        else if (function == FUNCTION_MIN)
            add_with(FUNCTION_MIN, groups, part, t, ledger);
        else if (function == FUNCTION_MAX)
            add_with(FUNCTION_MAX, groups, part, t, ledger);
        else if (function == FUNCTION_SUM)
            add_with(FUNCTION_SUM, groups, part, t, ledger);
        else
            add_with(FUNCTION_TOTAL, groups, part, t, ledger);
    }
}

/* At least the sum of the values without their signs; infinite unless all are integers. */
static double magnitude_of(const Values *values)
{
    enum { DROPPED_BITS = 20 };
    uint64_t sum = 0;
    unsigned types = 0;
    for (size_t i = 0; i < values->bits.count; i++) {
        const int64_t bits = values->bits.at[i];
        sum += (uint64_t)(bits < 0 ? ~bits : bits) >> DROPPED_BITS;
        types |= values->types.at[i];
    }
    return types > SQL_INTEGER ? INFINITY : ldexp((double)(sum + values->bits.count), DROPPED_BITS);
}

static void condense(void *result, void *context)
{
    const Groups *groups = result;
    Part *part = context;
    part->is_condensed = !part->lists_keys && tuples_count(&part->keys) <= MOST_CONDENSED_TUPLES;
    part->magnitude = 0;
    for (size_t t = 0; t < part->values.count; t++) {
        const Node *total = groups->query->totals.at[t];
        part->is_condensed &= !total->syntax->call.is_distinct;
        if (total->function != FUNCTION_COUNT && !node_is_extreme(total))
            part->magnitude = fmax(part->magnitude, magnitude_of(&part->values.at[t]));
    }
    part->is_condensed &= part->magnitude < (double)EXACT_IN_REAL;
    if (!part->is_condensed)
        return;
    ledger_resize(&part->ledger, groups->query, 0);
    ledger_resize(&part->ledger, groups->query, tuples_count(&part->keys));
    add_up(groups, part, &part->ledger, NULL);
}

/* ---- Committing ---- */

static void translate(Groups *groups, Part *part)
{
    IdColumn *translations = &part->translations;
    if (!translations->count)
        column_push(translations, 0);
    while (translations->count < tuples_count(&part->keys)) {
        const Tuple own = part->keys.all.at[translations->count - 1];
        const uint32_t group = tuples_add(&groups->keys, translations->at[own.prefix],
                                          (Scalar){ .bits = own.bits, .type = own.type });
        column_push(translations, group);
    }
    ledger_resize(&groups->ledger, groups->query, tuples_count(&groups->keys));
}

static void commit_group(Groups *groups, const Part *part, size_t own)
{
    const Nodes totals = groups->query->totals;
    const uint32_t group = part->translations.at[own];
    uint32_t *shown = &groups->ledger.shown.at[group];
    if (!*shown && group)
        column_push(&groups->order, group);
    if (!*shown)
        *shown = part->ledger.shown.at[own];
    for (size_t t = 0; t < totals.count; t++) {
        const RunningTotal *more = &part->ledger.totals.at[own * totals.count + t];
        RunningTotal *total = &groups->ledger.totals.at[group * totals.count + t];
        const Scalar extreme = { .bits = more->bits, .type = more->type };
        if (!node_is_extreme(totals.at[t])) {
            total->bits += more->bits;
            total->count += more->count;
        } else if (total_add(groups->run, totals.at[t]->function, total, extreme) &&
                   chooses_row(totals, t)) {
            *shown = part->ledger.shown.at[own];
        }
    }
}

static void drop_seen(Tuples *seen, const Part *part, Values *values)
{
    for (size_t i = 0; i < part->groups.count; i++) {
        const Scalar value = { .bits = values->bits.at[i], .type = values->types.at[i] };
        const size_t known = tuples_count(seen);
        if (value.type && tuples_add(seen, part->groups.at[i], scalar_as_key(value)) < known)
            values->types.at[i] = SQL_NULL;
    }
}

static void commit_rows(Groups *groups, Part *part)
{
    for (size_t i = 0; i < part->groups.count; i++)
        part->groups.at[i] = part->translations.at[part->groups.at[i]];
    for (size_t t = 0; t < part->values.count; t++)
        if (groups->query->totals.at[t]->syntax->call.is_distinct)
            drop_seen(&groups->seen.at[t], part, &part->values.at[t]);
    add_up(groups, part, &groups->ledger, &groups->order);
}

static void empty(Part *part)
{
    part->rows.count = part->groups.count = 0;
    part->lists_keys |= tuples_count(&part->keys) > MOST_OWN_TUPLES;
    if (part->lists_keys)
        part->keys.all.count = part->translations.count = 0;
    for (size_t t = 0; t < part->values.count; t++) {
        Values *values = &part->values.at[t];
        values->bits.count = values->types.count = 0;
        if (part->lists_keys || tuples_count(&values->seen) > MOST_OWN_TUPLES)
            tuples_free(&values->seen);
    }
}

static void commit(void *result, void *context)
{
    Groups *groups = result;
    Part *part = context;
    translate(groups, part);
    groups->magnitude += part->magnitude;
    if (part->is_condensed && groups->magnitude < (double)EXACT_IN_REAL) {
        for (size_t own = 0; own < part->ledger.shown.count; own++)
            if (part->ledger.shown.at[own])
                commit_group(groups, part, own);
    } else {
        commit_rows(groups, part);
    }
    empty(part);
    size_t bytes = tuples_bytes(&groups->keys) + groups->ledger.totals.bytes;
    for (size_t t = 0; t < groups->seen.count; t++)
        bytes += tuples_bytes(&groups->seen.at[t]);
    run_needs(groups->run, bytes);
}

static void release(void *context)
{
    Part *part = context;
    tuples_free(&part->keys);
    column_free(&part->translations);
    for (size_t t = 0; t < part->values.count; t++) {
        tuples_free(&part->values.at[t].seen);
        column_free(&part->values.at[t].bits);
        column_free(&part->values.at[t].types);
    }
    column_free(&part->values);
    column_free(&part->rows);
    column_free(&part->groups);
    ledger_free(&part->ledger);
}

Groups *groups_find(Run *run, const Query *query)
{
    static const Sink sink = { sizeof(Part), add, commit, release, condense };
    Groups *groups = ALLOC(Groups, 1);
    groups->run = run;
    groups->query = query;
    /* That takes in the ids of the root's own rows. */
    groups->keys.most_small = 2 * (size_t)query->root->table->row_count;
    ledger_resize(&groups->ledger, query, 1);
    column_resize(&groups->seen, query->totals.count);
    for (size_t t = 0; t < groups->seen.count; t++)
        groups->seen.at[t].most_small = groups->keys.most_small;
    if (!query->keys.count)
        column_push(&groups->order, 0);
    pass_run(run, query, &sink, groups);
    return groups;
}

void groups_free(Groups *groups)
{
    if (!groups)
        return;
    for (size_t t = 0; t < groups->seen.count; t++)
        tuples_free(&groups->seen.at[t]);
    tuples_free(&groups->keys);
    column_free(&groups->seen);
    column_free(&groups->order);
    ledger_free(&groups->ledger);
    free(groups);
}

/* Each thread numbers keys by itself, and evaluates the arguments of the totals. Only the adding is
 * done in order, with a table that translates the thread's numbers. */
#include "sql/columns/groups.h"

#include "sql/columns/pass.h"

enum {
    /* More would not stay in a thread's cache. */
    MOST_OWN_TUPLES = 1 << 16,
    SMALL_OWN_KEYS = 1 << 16,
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

static void add(void *result, void *context, Batch *batch)
{
    const Query *query = ((const Groups *)result)->query;
    Part *part = context;
    part->keys.most_small = SMALL_OWN_KEYS;
    uint32_t groups[BATCH_ROWS] = { 0 };
    for (size_t k = 0; k < query->keys.count; k++) {
        const Vector *key = batch_evaluate(batch, query->keys.at[k]);
        for (size_t i = 0, end = batch->count; i < end; i++) {
            const Scalar value = scalar_as_key(vector_scalar(key, i));
            groups[i] = part->lists_keys ? tuples_append(&part->keys, groups[i], value)
                                         : tuples_add(&part->keys, groups[i], value);
        }
    }
    column_append(&part->groups, groups, batch->count);
    column_append(&part->rows, batch->rows[query->root->number], batch->count);
    column_resize(&part->values, query->totals.count);
    for (size_t t = 0; t < query->totals.count; t++) {
        part->values.at[t].seen.most_small = SMALL_OWN_KEYS;
        if (!counts_rows(query->totals.at[t]))
            add_values(&part->values.at[t], query->totals.at[t], batch, groups);
    }
}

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
    column_resize(&groups->shown, tuples_count(&groups->keys));
    column_resize(&groups->totals, groups->shown.count * groups->query->totals.count);
    for (size_t i = 0; i < part->groups.count; i++) {
        const uint32_t group = part->groups.at[i] = translations->at[part->groups.at[i]];
        if (groups->shown.at[group])
            continue;
        groups->shown.at[group] = part->rows.at[i] + 1;
        if (group)
            column_push(&groups->order, group);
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

/* It is inlined for each function. */
static inline __attribute__((always_inline)) void add_up(NodeFunction function, Groups *groups,
                                                         const Part *part, size_t which, bool shows)
{
    const size_t stride = groups->query->totals.count, count = part->groups.count;
    RunningTotal *totals = groups->totals.at + which;
    const uint32_t *numbers = part->groups.at;
    const int64_t *bits = part->values.at[which].bits.at;
    const uint8_t *types = part->values.at[which].types.at;
    for (size_t i = 0; i < count; i++) {
        const Scalar value = { .bits = bits[i], .type = types[i] };
        if (total_add(groups->run, function, &totals[numbers[i] * stride], value) && shows)
            groups->shown.at[numbers[i]] = part->rows.at[i] + 1;
    }
}

/* Of several calls of min and max, SQLite lets the last choose the row. */
static bool is_last_extreme(Nodes totals, size_t which)
{
    for (size_t t = which + 1; t < totals.count; t++)
        if (totals.at[t]->function == FUNCTION_MIN || totals.at[t]->function == FUNCTION_MAX)
            return false;
    return true;
}

static void commit_total(Groups *groups, Part *part, size_t which)
{
    const Nodes totals = groups->query->totals;
    const Node *total = totals.at[which];
    if (counts_rows(total)) {
        for (size_t i = 0; i < part->groups.count; i++)
            groups->totals.at[part->groups.at[i] * totals.count + which].count++;
        return;
    }
    Values *values = &part->values.at[which];
    if (total->syntax->call.is_distinct)
        drop_seen(&groups->seen.at[which], part, values);
    switch (total->function) {
    case FUNCTION_COUNT: add_up(FUNCTION_COUNT, groups, part, which, false); break;
    case FUNCTION_SUM: add_up(FUNCTION_SUM, groups, part, which, false); break;
    case FUNCTION_MIN:
        add_up(FUNCTION_MIN, groups, part, which, is_last_extreme(totals, which));
        break;
    case FUNCTION_MAX:
        add_up(FUNCTION_MAX, groups, part, which, is_last_extreme(totals, which));
        break;
    default: add_up(FUNCTION_TOTAL, groups, part, which, false); break;
    }
    values->bits.count = values->types.count = 0;
}

static void commit(void *result, void *context)
{
    Part *part = context;
    translate(result, part);
    part->lists_keys |= tuples_count(&part->keys) > MOST_OWN_TUPLES;
    size_t tuples = 0;
    for (size_t t = 0; t < part->values.count; t++) {
        commit_total(result, part, t);
        tuples += tuples_count(&part->values.at[t].seen);
    }
    part->rows.count = part->groups.count = 0;
    if (part->lists_keys)
        part->keys.all.count = part->translations.count = 0;
    for (size_t t = 0; t < part->values.count && (part->lists_keys || tuples > MOST_OWN_TUPLES);
         t++)
        tuples_free(&part->values.at[t].seen);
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
}

Groups *groups_find(Run *run, const Query *query)
{
    static const Sink sink = { sizeof(Part), add, commit, release };
    Groups *groups = ALLOC(Groups, 1);
    groups->run = run;
    groups->query = query;
    /* That takes in the ids of the root's own rows. */
    groups->keys.most_small = 2 * (size_t)query->root->table->row_count;
    column_resize(&groups->shown, 1);
    column_resize(&groups->totals, query->totals.count);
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
    column_free(&groups->shown);
    column_free(&groups->totals);
    free(groups);
}

/* Sorts by one key after another, from the last. */
#include "sql/columns/order.h"

#include "base/sort.h"

typedef struct {
    const Run *run;
    const SqlExpr *term;
    Tuples values;
} Ranking;

static int compare_values(const void *left, const void *right, void *context)
{
    const Ranking *ranking = context;
    const Tuple a = ranking->values.all.at[*(const uint32_t *)left];
    const Tuple b = ranking->values.all.at[*(const uint32_t *)right];
    return run_compare_by(ranking->run, ranking->term, (Scalar){ .bits = a.bits, .type = a.type },
                          (Scalar){ .bits = b.bits, .type = b.type });
}

static void rank_values(const Run *run, const SqlExpr *term, const ScalarColumn *scalars,
                        int64_t *keys)
{
    Ranking ranking = { run, term, .values.most_small = 2 * run->string_count };
    for (size_t i = 0; i < scalars->count; i++)
        keys[i] = tuples_add(&ranking.values, 0, scalar_as_key(scalars->at[i])) - 1;
    IdColumn sorted = { 0 }, ranks = { 0 };
    for (uint32_t i = 0; i < ranking.values.all.count; i++)
        column_push(&sorted, i);
    qsort_r(sorted.at, sorted.count, sizeof *sorted.at, compare_values, &ranking);
    column_resize(&ranks, sorted.count);
    for (uint32_t rank = 0; rank < sorted.count; rank++)
        ranks.at[sorted.at[rank]] = rank;
    for (size_t i = 0; i < scalars->count; i++)
        keys[i] = ranks.at[keys[i]];
    column_free(&sorted);
    column_free(&ranks);
    tuples_free(&ranking.values);
}

/* Integers that ascend in the order of the term. */
static void find_sort_keys(const Run *run, const SqlExpr *term, const ScalarColumn *scalars,
                           int64_t *keys)
{
    for (size_t i = 0; i < scalars->count; i++) {
        const Scalar scalar = scalars->at[i];
        if (scalar.type > SQL_INTEGER || scalar.bits == INT64_MIN || scalar.bits == INT64_MAX) {
            rank_values(run, term, scalars, keys);
            return;
        }
        keys[i] = scalar.type            ? (term->is_descending ? ~scalar.bits : scalar.bits)
                  : term->has_nulls_last ? INT64_MAX
                                         : INT64_MIN;
    }
}

static void sort_from(Result *result, size_t key, const SqlExpr *term)
{
    if (key == result->query->keys.count)
        return;
    sort_from(result, key + 1, term->next);
    const Run *run = &result->run;
    if (!run_goes_on(run))
        return;
    IntColumn keys = { 0 };
    column_resize(&keys, result->count);
    find_sort_keys(run, term, &result->scalars.at[result->query->keys.at[key]->number], keys.at);
    if (run_goes_on(run) && !sort_is_ascending(keys.at, keys.count)) {
        COLUMN(SortedColumn) columns = { 0 };
        for (size_t i = 0; i < MAX_SOURCES; i++)
            column_push(&columns, SORTED(&result->rows[i]));
        for (size_t i = 0; i < result->scalars.count; i++)
            column_push(&columns, SORTED(&result->scalars.at[i]));
        IdColumn order = sort_order(keys.at, keys.count, run->host.data->jobs);
        sort_apply_all(columns.at, columns.count, &order, run->host.data->jobs);
        column_free(&order);
        column_free(&columns);
    }
    column_free(&keys);
}

void order_sort(Result *result)
{
    run_needs(&result->run, result->count * sizeof(Scalar));
    sort_from(result, 0, result->query->terms);
}

size_t order_end_of_equals(const Result *result, size_t first, size_t end, size_t key_count)
{
    for (size_t k = 0; k < key_count; k++) {
        const Scalar *scalars = result->scalars.at[result->query->keys.at[k]->number].at;
        size_t row = first + 1;
        while (row < end && run_compare(&result->run, scalars[row], scalars[first]) == 0)
            row++;
        end = row;
    }
    return end;
}

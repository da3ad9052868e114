/* Sorts by one key after another, from the last, and then walks each partition. */
#include "sql/columns/windows.h"

#include "base/sort.h"
#include "sql/columns/total.h"

/* ---- Sorting ---- */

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
    IntColumn keys = { 0 };
    column_resize(&keys, result->count);
    find_sort_keys(run, term, &result->scalars.at[result->query->keys.at[key]->number], keys.at);
    if (run_goes_on(run) && !sort_is_ascending(keys.at, keys.count)) {
        COLUMN(SortedColumn) columns = { 0 };
        for (size_t i = 0; i < MAX_SOURCES; i++)
            column_push(&columns, SORTED(&result->rows[i]));
        for (size_t i = 0; i < result->scalars.count; i++)
            column_push(&columns, SORTED(&result->scalars.at[i]));
        IdColumn order = sort_order(keys.at, keys.count, run->data->jobs);
        sort_apply_all(columns.at, columns.count, &order, run->data->jobs);
        column_free(&order);
        column_free(&columns);
    }
    column_free(&keys);
}

/* ---- Functions ---- */

static const Scalar *scalars_of(const Result *result, const Node *node)
{
    return result->scalars.at[node->number].at;
}

/* The first row after `first` that differs from it in the first `key_count` keys. */
static size_t end_of_equals(const Result *result, size_t first, size_t end, size_t key_count)
{
    for (size_t k = 0; k < key_count; k++) {
        const Scalar *scalars = scalars_of(result, result->query->keys.at[k]);
        size_t row = first + 1;
        while (row < end && run_compare(&result->run, scalars[row], scalars[first]) == 0)
            row++;
        end = row;
    }
    return end;
}

static void shift(Result *result, const Node *node, size_t first, size_t end, Scalar *out)
{
    const size_t arguments = node->syntax->call.arguments;
    const Scalar *values = scalars_of(result, node->operands.at[0]);
    for (size_t row = first; row < end; row++) {
        const Scalar by =
            arguments > 1 ? scalars_of(result, node->operands.at[1])[row] : integer_scalar(1);
        if (by.type != SQL_INTEGER || by.bits < 0)
            result->run.gave_up = true;
        const size_t steps = (size_t)by.bits;
        if (node->function == FUNCTION_LAG ? steps <= row - first : steps < end - row)
            out[row] = values[node->function == FUNCTION_LAG ? row - steps : row + steps];
        else if (arguments > 2)
            out[row] = scalars_of(result, node->operands.at[2])[row];
    }
}

/* The frame of a row runs from the start of the partition through its last peer. */
static void accumulate(Result *result, const Node *node, size_t first, size_t end, Scalar *out)
{
    const NodeFunction function = node->function;
    const Scalar *values =
        node->syntax->call.arguments ? scalars_of(result, node->operands.at[0]) : NULL;
    RunningTotal total = { 0 };
    int64_t peer_groups = 0;
    for (size_t row = first; row < end;) {
        const size_t peers_end = end_of_equals(result, row, end, result->query->keys.count);
        Scalar value =
            integer_scalar(function == FUNCTION_RANK ? (int64_t)(row - first) + 1 : ++peer_groups);
        if (function <= FUNCTION_MAX) {
            for (size_t peer = row; peer < peers_end; peer++)
                total_add(&result->run, function, &total, values ? values[peer] : value);
            value = total_result(function, &total);
        }
        while (row < peers_end)
            out[row++] = value;
    }
}

void windows_apply(Result *result)
{
    const Query *query = result->query;
    sort_from(result, 0, query->terms);
    for (size_t t = 0; t < query->totals.count; t++) {
        const Node *node = query->totals.at[t];
        column_resize(&result->scalars.at[node->number], result->count);
        Scalar *out = result->scalars.at[node->number].at;
        for (size_t first = 0, end; first < result->count && run_goes_on(&result->run);
             first = end) {
            end = end_of_equals(result, first, result->count, node->syntax->call.partitions);
            if (node->function == FUNCTION_LAG || node->function == FUNCTION_LEAD)
                shift(result, node, first, end, out);
            else if (node->function != FUNCTION_ROW_NUMBER)
                accumulate(result, node, first, end, out);
            else
                for (size_t row = first; row < end; row++)
                    out[row] = integer_scalar((int64_t)(row - first) + 1);
        }
    }
}

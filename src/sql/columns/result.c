/* Chooses rows of the root by the query's shape, and then completes just those. */
#include "sql/columns/result.h"

#include "sql/columns/best.h"
#include "sql/columns/groups.h"
#include "sql/columns/order.h"
#include "sql/columns/pass.h"
#include "sql/columns/windows.h"

static void prepare_query(Run *run, const Query *query);

static void prepare_nodes(Run *run, Nodes nodes);

/* Subqueries run once, before the pass, and on the thread that guard.h watches. */
static void prepare_node(Run *run, const Node *node)
{
    if (!node->varies) {
        run_constant(run, node);
        return;
    }
    prepare_nodes(run, node->operands);
    if (node->kind == NODE_MEMBER)
        run_read_list(run, node);
    if (node->kind != NODE_LOOKUP || run->lookups.at[node->query->root->number])
        return;
    prepare_query(run, node->query);
    run->lookups.at[node->query->root->number] = groups_find(run, node->query);
}

static void prepare_nodes(Run *run, Nodes nodes)
{
    for (size_t i = 0; i < nodes.count; i++)
        prepare_node(run, nodes.at[i]);
}

static void prepare_query(Run *run, const Query *query)
{
    for (const Source *source = query->sources; source; source = source->next)
        prepare_nodes(run, source->conditions);
    prepare_nodes(run, query->conditions);
    prepare_nodes(run, query->keys);
    prepare_nodes(run, query->totals);
    prepare_nodes(run, query->outputs);
}

static void list_groups(Result *result, IdColumn *rows)
{
    const Query *query = result->query;
    Groups *groups = groups_find(&result->run, query);
    for (size_t i = 0; i < groups->order.count; i++) {
        const uint32_t group = groups->order.at[i];
        column_push(rows, groups->ledger.shown.at[group] - 1);
        for (size_t t = 0; t < query->totals.count; t++)
            column_push(&result->scalars.at[query->totals.at[t]->number],
                        groups_total(groups, group, t));
    }
    groups_free(groups);
}

/* Keeps the values of those that are no totals, and unless `reads_columns`, no columns. */
static void keep_values(Result *result, Batch *batch, Nodes nodes, size_t first, bool reads_columns)
{
    for (size_t k = 0; k < nodes.count; k++) {
        const Node *node = nodes.at[k];
        ScalarColumn *scalars = &result->scalars.at[node->number];
        if (scalars->count > first || node->kind == NODE_WINDOW ||
            (node->kind == NODE_COLUMN && !reads_columns))
            continue;
        const Vector *values = batch_evaluate(batch, node);
        column_reserve(scalars, result->count);
        for (size_t i = 0; i < batch->count; i++)
            scalars->at[scalars->count++] = vector_scalar(values, i);
    }
}

static void complete(Result *result, const IdColumn *chosen)
{
    const Query *query = result->query;
    Batch *batch = batch_new(&result->run);
    for (size_t first = 0; first < chosen->count && run_goes_on(&result->run);
         first += BATCH_ROWS) {
        batch->count = MIN((size_t)BATCH_ROWS, chosen->count - first);
        if (chosen->at[first] == NO_ID) {
            /* The totals of no rows. */
            memset(batch->rows, 0xff, sizeof batch->rows);
        } else {
            memcpy(batch->rows[query->root->number], &chosen->at[first],
                   batch->count * sizeof *chosen->at);
            batch_take_steps(batch, query, false);
        }
        for (const Source *source = query->sources; source; source = source->next)
            column_append(&result->rows[source->number], batch->rows[source->number], batch->count);
        keep_values(result, batch, query->outputs, first, false);
        if (query_numbers_groups(query))
            keep_values(result, batch, query->keys, first, true);
        for (size_t t = 0; query->shape == SHAPE_WINDOWS && t < query->totals.count; t++)
            keep_values(result, batch, query->totals.at[t]->operands, first, true);
    }
    batch_free(batch);
}

static void arrange(Result *result)
{
    const Query *query = result->query;
    if (query->shape == SHAPE_WINDOWS || query_numbers_groups(query))
        order_sort(result);
    if (!run_goes_on(&result->run))
        return;
    if (query->shape == SHAPE_WINDOWS)
        windows_apply(result);
    for (uint32_t first = 0; query->shape == SHAPE_SORTED && first < result->count;) {
        const size_t end = order_end_of_equals(result, first, result->count, query->keys.count);
        while (result->groups.count < end)
            column_push(&result->groups, first);
        first = (uint32_t)end;
    }
}

bool result_find(Result *result, const Query *query)
{
    Run *run = &result->run;
    result->query = query;
    column_resize(&result->scalars, run->node_count);
    prepare_query(run, query);

    IdColumn chosen = { 0 };
    if (query->shape == SHAPE_GROUPS || query->shape == SHAPE_DISTINCT)
        list_groups(result, &chosen);
    else if (query->shape == SHAPE_BEST)
        best_find(run, query, &chosen);
    else
        pass_list(run, query, &chosen);
    result->count = chosen.count;
    complete(result, &chosen);
    column_free(&chosen);
    if (run_goes_on(run))
        arrange(result);

    for (size_t i = 0; i < run->lookups.count; i++)
        groups_free(run->lookups.at[i]);
    run_stop(run);
    return run_goes_on(run);
}

void result_free(Result *result)
{
    for (size_t i = 0; i < MAX_SOURCES; i++)
        column_free(&result->rows[i]);
    for (size_t i = 0; i < result->scalars.count; i++)
        column_free(&result->scalars.at[i]);
    column_free(&result->scalars);
    column_free(&result->groups);
    run_free(&result->run);
}

SqlValue result_value(const Result *result, const Node *output, size_t row)
{
    const ScalarColumn *scalars = &result->scalars.at[output->number];
    if (scalars->count)
        return run_value(&result->run, scalars->at[row]);
    const uint32_t stored = result->rows[output->source->number].at[row];
    return stored == NO_ID ? sql_null()
                           : sql_table_value(output->source->table, output->field, stored);
}

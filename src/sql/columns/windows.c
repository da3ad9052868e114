/* Walks each partition. */
#include "sql/columns/windows.h"

#include "sql/columns/order.h"
#include "sql/columns/total.h"

static const Scalar *scalars_of(const Result *result, const Node *node)
{
    return result->scalars.at[node->number].at;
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

static void accumulate(Result *result, const Node *node, size_t first, size_t end, Scalar *out)
{
    const SqlCall *call = &node->syntax->call;
    const Scalar *values = call->arguments ? scalars_of(result, node->operands.at[0]) : NULL;
    RunningTotal total = { 0 };
    for (size_t row = first; row < end;) {
        const size_t frame_end =
            call->frame == FRAME_TO_ROW ? row + 1
            : call->frame == FRAME_TO_END
                ? end
                : order_end_of_equals(result, row, end, result->query->keys.count);
        for (size_t i = row; i < frame_end; i++)
            total_add(&result->run, node->function, &total, values ? values[i] : integer_scalar(1));
        while (row < frame_end)
            out[row++] = total_result(node->function, &total);
    }
}

static void number(const Result *result, NodeFunction function, size_t first, size_t end,
                   Scalar *out)
{
    for (size_t row = first, runs = 1; row < end; runs++) {
        const size_t run_end =
            function == FUNCTION_ROW_NUMBER
                ? row + 1
                : order_end_of_equals(result, row, end, result->query->keys.count);
        const size_t value = function == FUNCTION_DENSE_RANK ? runs : row - first + 1;
        while (row < run_end)
            out[row++] = integer_scalar((int64_t)value);
    }
}

void windows_apply(Result *result)
{
    const Query *query = result->query;

    for (size_t t = 0; t < query->totals.count; t++) {
        const Node *node = query->totals.at[t];
        column_resize(&result->scalars.at[node->number], result->count);
        Scalar *out = result->scalars.at[node->number].at;
        for (size_t first = 0, end; first < result->count && run_goes_on(&result->run);
             first = end) {
            end = order_end_of_equals(result, first, result->count, node->syntax->call.partitions);
            if (node->function == FUNCTION_LAG || node->function == FUNCTION_LEAD)
                shift(result, node, first, end, out);
            else if (node->function <= FUNCTION_MAX)
                accumulate(result, node, first, end, out);
            else
                number(result, node->function, first, end, out);
        }
    }
}

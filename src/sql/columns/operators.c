#include "sql/columns/operators.h"

#include <math.h>

/* With a constant kind, each use becomes a loop of its own. */
#define SPECIALIZED static inline __attribute__((always_inline))

enum { LONGEST_COMPARED_LIST = 8 };

/* ---- Two operands ---- */

SPECIALIZED bool overflows(SqlExprKind kind, int64_t a, int64_t b, int64_t *result)
{
    switch (kind) {
    case EXPR_ADD: return __builtin_add_overflow(a, b, result);
    case EXPR_SUBTRACT: return __builtin_sub_overflow(a, b, result);
    case EXPR_MULTIPLY: return __builtin_mul_overflow(a, b, result);
    default:
        *result = b == 0 || b == -1 ? 0 : kind == EXPR_DIVIDE ? a / b : a % b;
        return b == 0 || b == -1;
    }
}

SPECIALIZED Scalar calculate(SqlExprKind kind, Scalar a, Scalar b)
{
    int64_t result;
    if (a.type == SQL_INTEGER && b.type == SQL_INTEGER && !overflows(kind, a.bits, b.bits, &result))
        return integer_scalar(result);
    if (!a.type || !b.type)
        return NULL_SCALAR;
    if (a.type == SQL_TEXT || b.type == SQL_TEXT)
        return UNKNOWN_SCALAR;
    const double x = scalar_real(a), y = scalar_real(b);
    if (y == 0 && (kind == EXPR_DIVIDE || kind == EXPR_REMAINDER))
        return NULL_SCALAR;
    switch (kind) {
    case EXPR_ADD: return real_scalar(x + y);
    case EXPR_SUBTRACT: return real_scalar(x - y);
    case EXPR_MULTIPLY: return real_scalar(x * y);
    case EXPR_DIVIDE:
        return a.type == SQL_REAL || b.type == SQL_REAL ? real_scalar(x / y) : UNKNOWN_SCALAR;
    default: return UNKNOWN_SCALAR;
    }
}

SPECIALIZED bool relates(SqlExprKind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case EXPR_EQUAL: return a == b;
    case EXPR_UNEQUAL: return a != b;
    case EXPR_LESS: return a < b;
    case EXPR_AT_MOST: return a <= b;
    case EXPR_GREATER: return a > b;
    default: return a >= b;
    }
}

SPECIALIZED Scalar compare(SqlExprKind kind, Scalar a, Scalar b)
{
    const bool is_equality = kind == EXPR_EQUAL || kind == EXPR_UNEQUAL;
    if (a.type == b.type && (a.type == SQL_INTEGER || (a.type == SQL_TEXT && is_equality)))
        return integer_scalar(relates(kind, a.bits, b.bits));
    if (!a.type || !b.type)
        return NULL_SCALAR;
    if (a.type == SQL_TEXT || b.type == SQL_TEXT)
        return UNKNOWN_SCALAR;
    return integer_scalar(relates(kind, scalar_compare_numbers(a, b), 0));
}

/* 0, 1, NULL or unknown. */
static inline Scalar truth(Scalar scalar)
{
    if (scalar.type == SQL_INTEGER)
        return integer_scalar(scalar.bits != 0);
    return scalar.type == SQL_REAL ? integer_scalar(scalar.real != 0)
           : scalar.type           ? UNKNOWN_SCALAR
                                   : scalar;
}

/* Of truths. AND is decided by a 0, and OR by a 1. */
static inline Scalar connect(int64_t decisive, Scalar a, Scalar b)
{
    if (a.type == SQL_INTEGER && b.type == SQL_INTEGER)
        return integer_scalar(decisive ? a.bits | b.bits : a.bits & b.bits);
    if (a.type == SCALAR_UNKNOWN || b.type == SCALAR_UNKNOWN)
        return UNKNOWN_SCALAR;
    const bool is_decided = (a.type && a.bits == decisive) || (b.type && b.bits == decisive);
    return is_decided ? integer_scalar(decisive) : NULL_SCALAR;
}

SPECIALIZED void apply_pairs(SqlExprKind kind, const Vector *a, const Vector *b, size_t count,
                             Vector *restrict out)
{
    const bool compares = kind >= EXPR_EQUAL && kind <= EXPR_AT_LEAST;
    const bool connects = kind == EXPR_AND || kind == EXPR_OR;
    if (a->is_integer && b->is_integer && !connects) {
        bool failed = false;
        for (size_t i = 0; i < count; i++) {
            if (compares)
                out->bits[i] = relates(kind, a->bits[i], b->bits[i]);
            else
                failed |= overflows(kind, a->bits[i], b->bits[i], &out->bits[i]);
        }
        memset(out->types, SQL_INTEGER, count);
        out->is_integer = !failed;
    }
    for (size_t i = 0; i < (out->is_integer ? 0 : count); i++) {
        const Scalar x = vector_scalar(a, i), y = vector_scalar(b, i);
        vector_set(out, i,
                   compares   ? compare(kind, x, y)
                   : connects ? connect(kind == EXPR_OR, truth(x), truth(y))
                              : calculate(kind, x, y));
    }
}

/* False for other kinds. */
static bool apply_binary(SqlExprKind kind, const Vector *a, const Vector *b, size_t n, Vector *out)
{
    switch (kind) {
    case EXPR_AND: apply_pairs(EXPR_AND, a, b, n, out); return true;
    case EXPR_OR: apply_pairs(EXPR_OR, a, b, n, out); return true;
    case EXPR_EQUAL: apply_pairs(EXPR_EQUAL, a, b, n, out); return true;
    case EXPR_UNEQUAL: apply_pairs(EXPR_UNEQUAL, a, b, n, out); return true;
    case EXPR_LESS: apply_pairs(EXPR_LESS, a, b, n, out); return true;
    case EXPR_AT_MOST: apply_pairs(EXPR_AT_MOST, a, b, n, out); return true;
    case EXPR_GREATER: apply_pairs(EXPR_GREATER, a, b, n, out); return true;
    case EXPR_AT_LEAST: apply_pairs(EXPR_AT_LEAST, a, b, n, out); return true;
    case EXPR_ADD: apply_pairs(EXPR_ADD, a, b, n, out); return true;
    case EXPR_SUBTRACT: apply_pairs(EXPR_SUBTRACT, a, b, n, out); return true;
    case EXPR_MULTIPLY: apply_pairs(EXPR_MULTIPLY, a, b, n, out); return true;
    case EXPR_DIVIDE: apply_pairs(EXPR_DIVIDE, a, b, n, out); return true;
    case EXPR_REMAINDER: apply_pairs(EXPR_REMAINDER, a, b, n, out); return true;
    default: return false;
    }
}

/* ---- Any number of operands ---- */

typedef struct {
    const Batch *batch;
    const Node *node;
    size_t row;
} Row;

typedef Scalar Operator(Row row);

static inline Scalar operand(Row row, size_t which)
{
    return vector_scalar(batch_vector(row.batch, row.node->operands.at[which]), row.row);
}

static inline Scalar negate_if(bool negates, Scalar scalar)
{
    return scalar.type == SQL_INTEGER ? integer_scalar(scalar.bits ^ negates) : scalar;
}

static Scalar is_not(Row row)
{
    return negate_if(true, truth(operand(row, 0)));
}

static Scalar is_null(Row row)
{
    return integer_scalar(!operand(row, 0).type != row.node->syntax->is_negated);
}

static Scalar is_between(Row row)
{
    const Scalar value = operand(row, 0);
    return negate_if(row.node->syntax->is_negated,
                     connect(0, compare(EXPR_AT_LEAST, value, operand(row, 1)),
                             compare(EXPR_AT_MOST, value, operand(row, 2))));
}

static Scalar is_listed(Row row)
{
    Scalar found = integer_scalar(0);
    for (size_t i = 1; i < row.node->operands.count; i++)
        found = connect(1, found, compare(EXPR_EQUAL, operand(row, 0), operand(row, i)));
    return negate_if(row.node->syntax->is_negated, found);
}

static Scalar negative(Row row)
{
    return calculate(EXPR_SUBTRACT, integer_scalar(0), operand(row, 0));
}

static Scalar choose(Row row)
{
    const size_t count = row.node->operands.count;
    const bool has_base = row.node->syntax->kind == EXPR_CASE_OF;
    size_t i = has_base;
    for (; i + 1 < count; i += 2) {
        const Scalar test = operand(row, i);
        const Scalar holds = has_base ? compare(EXPR_EQUAL, operand(row, 0), test) : truth(test);
        if (holds.type == SCALAR_UNKNOWN)
            return holds;
        if (holds.bits)
            return operand(row, i + 1);
    }
    return i < count ? operand(row, i) : NULL_SCALAR;
}

static Scalar to_integer(Row row)
{
    const Scalar value = operand(row, 0);
    if (value.type == SQL_REAL && fabs(value.real) < 0x1p63)
        return integer_scalar((int64_t)value.real);
    return value.type <= SQL_INTEGER ? value : UNKNOWN_SCALAR;
}

static Scalar to_real(Row row)
{
    const Scalar value = operand(row, 0);
    return scalar_is_number(value) ? real_scalar(scalar_real(value))
           : value.type            ? UNKNOWN_SCALAR
                                   : value;
}

static Scalar absolute(Row row)
{
    const Scalar value = operand(row, 0);
    if (value.type == SQL_TEXT || (value.type == SQL_INTEGER && value.bits == INT64_MIN))
        return UNKNOWN_SCALAR;
    return value.type && scalar_real(value) < 0 ? negative(row) : value;
}

/* Decimal places go through text. */
static Scalar rounded(Row row)
{
    const Scalar value = operand(row, 0);
    const Scalar places = row.node->operands.count > 1 ? operand(row, 1) : integer_scalar(0);
    const double real = scalar_real(value);
    if (!scalar_is_number(value) || places.type != SQL_INTEGER || places.bits ||
        fabs(real) >= 0x1p52)
        return UNKNOWN_SCALAR;
    return real_scalar((double)(int64_t)(real + (real < 0 ? -0.5 : 0.5)));
}

static Scalar first_known(Row row)
{
    Scalar value = NULL_SCALAR;
    for (size_t i = 0; i < row.node->operands.count && !value.type; i++)
        value = operand(row, i);
    return value;
}

/* Of values that tie, min() gives the last and max() the first. */
static Scalar extreme(Row row)
{
    Scalar best = operand(row, 0);
    for (size_t i = 1; i < row.node->operands.count && best.type; i++) {
        const Scalar value = operand(row, i);
        const bool is_above = run_compare(row.batch->run, value, best) > 0;
        if (!value.type || is_above == (row.node->function == FUNCTION_MAX))
            best = value;
    }
    return best;
}

static Scalar argument(Row row)
{
    Run *run = row.batch->run;
    const Scalar set = operand(row, 0), key = operand(row, 1);
    if (set.type != SQL_INTEGER || key.type != SQL_TEXT)
        return set.type && key.type ? UNKNOWN_SCALAR : NULL_SCALAR;
    if (run->host.data->kernel && set.bits >= run->host.data->first_kernel_set) {
        pthread_mutex_lock(&run->lock);
        const Scalar value =
            run_scalar(run, sql_data_named_arg(run->host.data, set.bits, run_value(run, key).text));
        pthread_mutex_unlock(&run->lock);
        return value;
    }
    const Trace *trace = run->host.data->trace;
    const ArgsId args = arg_set_args(trace, set.bits);
    Arg arg;
    if (!args || (size_t)key.bits >= run->string_count ||
        !args_find(trace, args, (StringId)key.bits, &arg))
        return NULL_SCALAR;
    if (arg.type != ARG_STRING)
        return run_scalar(run, sql_arg_value(&arg));
    if (arg.integer)
        return (Scalar){ .bits = arg.integer, .type = SQL_TEXT };
    pthread_mutex_lock(&run->lock);
    const Scalar text = run_scalar(run, sql_arg_value(&arg));
    pthread_mutex_unlock(&run->lock);
    return text;
}

/* An answer is found again quicker than a list is gone through, if few values come. */
static bool is_better_asked(const Node *in)
{
    const SqlField *field = in->operands.at[0]->field;
    for (size_t i = 1; i < in->operands.count; i++)
        if (in->operands.at[i]->varies || in->operands.at[i]->has_subquery)
            return false;
    return in->operands.count > LONGEST_COMPARED_LIST ||
           (field && (field->column->type == SQL_TEXT || field->column->storage == STORED_UINT16));
}

static bool casts_to(const Node *node, const char *type, const char *synonym)
{
    const Text name = node->syntax->name;
    return sql_same_name(name, text_of(type)) || sql_same_name(name, text_of(synonym));
}

static Operator *function_of(const Node *node)
{
    switch (node->function) {
    case FUNCTION_MIN:
    case FUNCTION_MAX: return extreme;
    case FUNCTION_ROUND: return rounded;
    case FUNCTION_ABS: return absolute;
    case FUNCTION_COALESCE: return first_known;
    case FUNCTION_IIF: return choose;
    case FUNCTION_EXTRACT_ARG: return argument;
    default: return NULL;
    }
}

static Operator *operator_of(const Node *node)
{
    switch (node->syntax->kind) {
    case EXPR_NOT: return is_not;
    case EXPR_IS_NULL: return is_null;
    case EXPR_BETWEEN: return is_between;
    case EXPR_IN_LIST: return is_better_asked(node) ? NULL : is_listed;
    case EXPR_NEGATE: return negative;
    case EXPR_CASE:
    case EXPR_CASE_OF: return choose;
    case EXPR_CAST:
        return casts_to(node, "int", "integer")   ? to_integer
               : casts_to(node, "real", "double") ? to_real
                                                  : NULL;
    default: return function_of(node);
    }
}

void operators_apply(const Batch *batch, const Node *node, Vector *out)
{
    if (node->operands.count == 2 &&
        apply_binary(node->syntax->kind, batch_vector(batch, node->operands.at[0]),
                     batch_vector(batch, node->operands.at[1]), batch->count, out))
        return;
    Operator *apply = operator_of(node);
    if (!apply)
        memset(out->types, SCALAR_UNKNOWN, batch->count);
    for (size_t i = 0; apply && i < batch->count; i++)
        vector_set(out, i, apply((Row){ batch, node, i }));
}

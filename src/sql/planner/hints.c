#include "sql/planner/hints.h"

static bool is_name(const SqlExpr *expr, const char *name)
{
    return expr->kind == EXPR_NAME && sql_same_name(expr->name, text_of(name));
}

static bool is_end(const SqlExpr *expr)
{
    if (expr->kind != EXPR_ADD)
        return false;
    const SqlExpr *a = expr->operands, *b = a->next;
    return ((is_name(a, "ts") && is_name(b, "dur")) || (is_name(a, "dur") && is_name(b, "ts"))) &&
           sql_same_name(a->table, b->table);
}

/* Whether a name that stands alone may belong to two tables. */
static bool merges_times(const SqlCore *core)
{
    for (const SqlFrom *from = core->from; from; from = from->next) {
        for (const SqlExpr *name = from->using; name; name = name->next)
            if (is_name(name, "ts") || is_name(name, "dur"))
                return true;
        if (from->join == JOIN_OTHER)
            return true;
    }
    return false;
}

/* The table of `core` that the sum is of, if it has the hidden column. */
static const SqlFrom *table_of(Catalog *catalog, const With *with, const SqlCore *core,
                               const SqlExpr *end)
{
    const Text wanted = end->operands->table;
    for (const SqlFrom *from = core->from; from; from = from->next) {
        if (wanted.size ? !sql_same_name(wanted, from_name(from)) : merges_times(core))
            continue;
        const SqlTable *table = catalog_find_table(catalog, with, from->name).table;
        if (table && sql_table_field(table, SQL_END_COLUMN))
            return from;
    }
    return NULL;
}

static bool is_repeatable(Catalog *catalog, const SqlExpr *expr)
{
    const KnownFunction *function =
        expr->kind == EXPR_CALL ? catalog_find_function(catalog, expr) : NULL;
    if (expr->select || expr->kind == EXPR_ROW || text_is(expr->text, "?") ||
        (expr->kind == EXPR_CALL && !(function && function->is_deterministic)))
        return false;
    for (const SqlExpr *operand = expr->operands; operand; operand = operand->next)
        if (!is_repeatable(catalog, operand))
            return false;
    return true;
}

/* Text may turn the sum into text, and so sets no bound. Only text and blobs are at least ''. */
static void add_bound(const SqlFrom *from, bool is_lower, const SqlExpr *bound, Buffer *sql)
{
    const Text table = from_name(from);
    buffer_printf(sql, " AND `%.*s`." SQL_END_COLUMN " %s ", TEXT_ARG(table),
                  is_lower ? ">=" : "<=");
    if (bound->kind >= EXPR_ADD && bound->kind <= EXPR_REMAINDER)
        buffer_printf(sql, "(%.*s)", TEXT_ARG(bound->text));
    else
        buffer_printf(sql, "CASE WHEN (%.*s) >= '' THEN %s9e999 ELSE %.*s END",
                      TEXT_ARG(bound->text), is_lower ? "-" : "", TEXT_ARG(bound->text));
}

typedef struct {
    Catalog *catalog;
    const With *with;
    const SqlCore *core;
    Buffer *sql;
} Overlap;

/* `low` is known to be at most `high`. */
static void add_bounds(const Overlap *overlap, const SqlExpr *low, const SqlExpr *high)
{
    for (int is_lower = 0; is_lower < 2; is_lower++) {
        const SqlExpr *end = is_lower ? high : low, *bound = is_lower ? low : high;
        if (!is_end(end) || !is_repeatable(overlap->catalog, bound))
            continue;
        const SqlFrom *from = table_of(overlap->catalog, overlap->with, overlap->core, end);
        if (from)
            add_bound(from, is_lower, bound, overlap->sql);
    }
}

void hints_add_overlap(Catalog *catalog, const With *with, const SqlCore *core,
                       const SqlExpr *comparison, Buffer *sql)
{
    const Overlap overlap = { catalog, with, core, sql };
    const SqlExprKind kind = comparison->kind;
    const SqlExpr *first = comparison->operands;
    if (kind == EXPR_EQUAL || kind == EXPR_LESS || kind == EXPR_AT_MOST)
        add_bounds(&overlap, first, first->next);
    if (kind == EXPR_EQUAL || kind == EXPR_GREATER || kind == EXPR_AT_LEAST)
        add_bounds(&overlap, first->next, first);
    if (kind == EXPR_BETWEEN && !comparison->is_negated) {
        add_bounds(&overlap, first->next, first);
        add_bounds(&overlap, first, first->next->next);
    }
}

/* Any name may stand for text, unless it is that of an integer column. */
static bool names_integers(const SqlExpr *expr)
{
    const SqlSchema *schema;
    for (size_t i = 0; expr->kind == EXPR_NAME && (schema = sql_schema_at(i)); i++) {
        const size_t column = sql_schema_find_column(schema, expr->name);
        if (column != NO_ID)
            return sql_schema_column(schema, column)->type == SQL_INTEGER;
    }
    return false;
}

bool hints_must_hide(const SqlExpr *expr)
{
    if ((expr->kind != EXPR_IN_QUERY && expr->kind != EXPR_IN_LIST) ||
        expr->operands->kind != EXPR_ROW)
        return false;
    for (const SqlExpr *item = expr->operands->operands; item; item = item->next)
        if (!names_integers(item))
            return true;
    return false;
}

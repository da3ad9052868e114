/* The choice of conditions for a scan, and the estimates by which SQLite orders a join. */
#include "sql/engine/plan.h"

#include <math.h>

/* The share of rows that is guessed to meet a condition. */
#define TIME_BOUND_SHARE (1.0 / 64)
#define OTHER_BOUND_SHARE 0.5
#define PATTERN_SHARE 0.1

/* Passing over a row, next to handing one to SQLite. */
#define TEST_COST 0.1
#define GUESSED_LIST_LENGTH 8

typedef struct {
    SqlTable *table;
    sqlite3_index_info *info;
    Buffer steps;
    int count;
    double equal_rows;  /* that the best equality finds */
    double time_share;  /* of those, that bounds on time leave to be tested */
    double other_share; /* of those, that the remaining conditions let through */
    bool has_pattern;
    bool has_argument;
    bool narrows; /* some condition spares the scan from passing over all rows */
} Plan;

static SqlField *constrained_field(const Plan *plan, int i)
{
    const int column = plan->info->aConstraint[i].iColumn;
    return column < 0 ? NULL : &plan->table->fields.at[column];
}

static bool is_list(const Plan *plan, int i)
{
#if SQL_HAS_LISTS
    return sqlite3_vtab_in(plan->info, i, -1);
#else
    (void)plan, (void)i;
    return false;
#endif
}

static bool has_keys(const Plan *plan, int i)
{
    return constrained_field(plan, i)->column->type != SQL_NULL;
}

static bool is_collated(const Plan *plan, int i)
{
    return constrained_field(plan, i)->column->type == SQL_TEXT &&
           sqlite3_stricmp(sqlite3_vtab_collation(plan->info, i), "BINARY") != 0;
}

static void take(Plan *plan, int i, int op, bool is_exact)
{
    buffer_add_char(&plan->steps, (char)(PLAN_FIRST_FIELD + plan->info->aConstraint[i].iColumn));
    buffer_add_char(&plan->steps, (char)op);
    plan->info->aConstraintUsage[i].argvIndex = ++plan->count;
    plan->info->aConstraintUsage[i].omit = is_exact;
}

static void take_equality(Plan *plan, int i, int op, double values)
{
    SqlField *field = constrained_field(plan, i);
    const double rows =
        values * (field->direct == STORED_ROW ? 1 : sql_table_matches(plan->table, field));
    plan->equal_rows = MIN(plan->equal_rows, rows);
    plan->narrows = true;
    take(plan, i, op, sql_column_is_exact(field->column));
}

static void take_bound(Plan *plan, int i, int op)
{
    const SqlField *field = constrained_field(plan, i);
    const bool is_lower = op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
    if (sql_field_is_sorted(field) || (is_lower && field->column->flags & SQL_END)) {
        plan->time_share *= TIME_BOUND_SHARE;
        plan->narrows = true;
    } else {
        plan->other_share *= OTHER_BOUND_SHARE;
    }
    take(plan, i, op, true);
}

static void consider(Plan *plan, int i)
{
    const SqlColumn *column = constrained_field(plan, i)->column;
    const int op = plan->info->aConstraint[i].op;
    if (column->flags & SQL_ARGUMENT) {
        if (op == SQLITE_INDEX_CONSTRAINT_EQ && !plan->has_argument) {
            plan->has_argument = plan->narrows = true;
            plan->equal_rows = MIN(plan->equal_rows, GUESSED_LIST_LENGTH);
            take(plan, i, PLAN_ARGUMENT, true);
        }
        return;
    }
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        if (has_keys(plan, i) && !is_list(plan, i))
            take_equality(plan, i, is_collated(plan, i) ? PLAN_COLLATED : op, 1);
        break;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        if (sql_column_is_exact(column))
            take_bound(plan, i, op);
        break;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
    case SQLITE_INDEX_CONSTRAINT_GLOB:
        if (column->storage == STORED_STRING && !plan->has_pattern) {
            plan->has_pattern = true;
            plan->other_share *= PATTERN_SHARE;
            take(plan, i, op, true);
        }
        break;
    default: break;
    }
}

static bool is_usable(const Plan *plan, int i)
{
    return plan->info->aConstraint[i].usable && constrained_field(plan, i);
}

/* Taking `IN` whole keeps the rows in time order. That costs as much as the rows it finds, every
 * time, so it is left to SQLite where something else narrows the scan. */
static void consider_lists(Plan *plan)
{
#if SQL_HAS_LISTS
    for (int i = 0; i < plan->info->nConstraint && !plan->narrows; i++) {
        if (is_usable(plan, i) && is_list(plan, i) && has_keys(plan, i)) {
            sqlite3_vtab_in(plan->info, i, 1);
            take_equality(plan, i, PLAN_IN_LIST, GUESSED_LIST_LENGTH);
        }
    }
#else
    (void)plan;
#endif
}

/* Rows come in order of their number, and so of every sorted column at once. Terms after the
 * number itself have no ties to break. */
static void consider_order(const Plan *plan)
{
    sqlite3_index_info *info = plan->info;
    for (int i = 0; i < info->nOrderBy; i++) {
        const int column = info->aOrderBy[i].iColumn;
        if (column < 0 || !sql_field_is_sorted(&plan->table->fields.at[column]) ||
            info->aOrderBy[i].desc != info->aOrderBy[0].desc)
            return;
        if (plan->table->fields.at[column].direct == STORED_ROW)
            break;
    }
    info->orderByConsumed = info->nOrderBy > 0;
    info->idxNum = info->nOrderBy > 0 && info->aOrderBy[0].desc ? PLAN_BACKWARD : 0;
}

/* Whether another order of the join would supply a table function's argument. */
static bool argument_comes_later(const Plan *plan)
{
    for (int i = 0; i < plan->info->nConstraint; i++)
        if (constrained_field(plan, i) &&
            constrained_field(plan, i)->column->flags & SQL_ARGUMENT &&
            plan->info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ)
            return true;
    return false;
}

int sql_plan(SqlTable *table, sqlite3_index_info *info)
{
    Plan plan = { table, info, .equal_rows = table->row_count, .time_share = 1, .other_share = 1 };
    for (int i = 0; i < info->nConstraint; i++)
        if (is_usable(&plan, i))
            consider(&plan, i);
    if (table->schema->select && !plan.has_argument) {
        buffer_free(&plan.steps);
        return argument_comes_later(&plan) ? SQLITE_CONSTRAINT : SQLITE_MISUSE;
    }
    consider_lists(&plan);
    consider_order(&plan);

    const double tested = MAX(1, plan.equal_rows * plan.time_share);
    const double rows = MAX(1, tested * plan.other_share);
    info->estimatedRows = (sqlite3_int64)rows;
    info->estimatedCost = rows + TEST_COST * (tested + log2(2.0 + table->row_count));
    info->idxStr = sqlite3_mprintf("%s", buffer_string(&plan.steps));
    buffer_free(&plan.steps);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* The table has a block of columns for each affinity, and a query's output n is the nth of one of
 * them. The plans are bound to the statement as a pointer, which SQL cannot forge. */
#include "sql/columns/result_table.h"

#include "sql/columns/result.h"
#include "sql/engine/module.h"

#define PARAMETER ":_plans"

enum { PLANS_COLUMN, NUMBER_COLUMN, GROUP_COLUMN, FIRST_OUTPUT };

/* By SqlType. */
static const char *const declared_types[] = { "BLOB", "INTEGER", "REAL", "TEXT" };

typedef struct {
    const Query *query;
    size_t node_count;
    bool has_run, has_result;
    Result result;
} Plan;

struct Plans {
    RunHost host;
    Arena arena;
    COLUMN(Plan) all;
};

typedef struct {
    sqlite3_vtab base;
    sqlite3 *connection;
} ResultTable;

typedef struct {
    sqlite3_vtab_cursor base;
    const Plan *plan;
    size_t row;
    bool is_at_end;
    sqlite3_stmt *instead; /* of the plan's result */
} Reader;

/* ---- Plans ---- */

Plans *plans_new(RunHost host)
{
    Plans *plans = ALLOC(Plans, 1);
    plans->host = host;
    return plans;
}

static void plans_free(void *pointer)
{
    Plans *plans = pointer;
    for (size_t i = 0; i < plans->all.count; i++)
        result_free(&plans->all.at[i].result);
    column_free(&plans->all);
    arena_free(&plans->arena);
    free(plans);
}

Arena *plans_arena(Plans *plans)
{
    return &plans->arena;
}

void plans_add(Plans *plans, const Query *query, size_t node_count, Buffer *sql)
{
    buffer_printf(sql, RESULT_TABLE "(" PARAMETER ", %zu)", plans->all.count);
    column_push(&plans->all, (Plan){ query, .node_count = node_count });
}

void plans_hand_over(Plans *plans, sqlite3_stmt *statement)
{
    const int position = statement ? sqlite3_bind_parameter_index(statement, PARAMETER) : 0;
    if (position)
        sqlite3_bind_pointer(statement, position, plans, RESULT_TABLE, plans_free);
    else
        plans_free(plans);
}

void result_table_add_column(const Query *query, size_t output, Buffer *sql)
{
    const Node *node = query->outputs.at[output];
    /* A function takes away the affinity and collation that any column has. */
    if (node->kind == NODE_COLUMN)
        buffer_printf(sql, RESULT_TABLE ".%s%zu", declared_types[node->field->column->type],
                      output);
    else
        buffer_printf(sql, "coalesce(" RESULT_TABLE ".%s%zu, NULL, NULL)", declared_types[SQL_NULL],
                      output);
}

/* ---- The table ---- */

static int table_connect(sqlite3 *connection, void *context, int count,
                         const char *const *arguments, sqlite3_vtab **result, char **error)
{
    (void)context, (void)count, (void)arguments, (void)error;
    Buffer sql = { 0 };
    buffer_add(&sql, TEXT("CREATE TABLE x(_plans HIDDEN, _number HIDDEN, " RESULT_GROUP));
    for (size_t type = 0; type < COUNT_OF(declared_types); type++)
        for (size_t output = 0; output < MAX_OUTPUTS; output++)
            buffer_printf(&sql, ", %s%zu %s", declared_types[type], output, declared_types[type]);
    buffer_add_char(&sql, ')');
    const int status = sqlite3_declare_vtab(connection, buffer_string(&sql));
    buffer_free(&sql);
    if (status != SQLITE_OK)
        return status;
    ResultTable *table = ALLOC(ResultTable, 1);
    table->connection = connection;
    *result = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *base)
{
    free(base);
    return SQLITE_OK;
}

/* Only a result of one row is ever joined without being stored first. */
static int table_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    (void)base;
    unsigned taken = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        const int column = info->aConstraint[i].iColumn;
        if (column < 0 || column >= GROUP_COLUMN || !info->aConstraint[i].usable ||
            taken >> column & 1 || info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        taken |= 1u << column;
        info->aConstraintUsage[i].argvIndex = column + 1;
        info->aConstraintUsage[i].omit = true;
    }
    info->orderByConsumed = info->nOrderBy == 1 && info->aOrderBy[0].iColumn == GROUP_COLUMN;
    info->estimatedRows = 1;
    info->estimatedCost = 1;
    return taken == (1u << GROUP_COLUMN) - 1 ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int reader_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    (void)base;
    *result = &ALLOC(Reader, 1)->base;
    return SQLITE_OK;
}

static int reader_close(sqlite3_vtab_cursor *base)
{
    sqlite3_finalize(((Reader *)base)->instead);
    free(base);
    return SQLITE_OK;
}

static int pass_failure_on(const Reader *reader, int status)
{
    ResultTable *table = (ResultTable *)reader->base.pVtab;
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(table->connection));
    return status;
}

static int reader_next(sqlite3_vtab_cursor *base)
{
    Reader *reader = (Reader *)base;
    reader->row++;
    if (!reader->instead) {
        reader->is_at_end = reader->row > reader->plan->result.count;
        return SQLITE_OK;
    }
    const int status = sqlite3_step(reader->instead);
    reader->is_at_end = status != SQLITE_ROW;
    return status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK
                                                         : pass_failure_on(reader, status);
}

/* The tables do not change while a statement lasts, so one run serves every reader. */
static void run_once(Plan *plan, const RunHost *host)
{
    if (plan->has_run)
        return;
    run_open(&plan->result.run, host, plan->node_count);
    plan->has_result = result_find(&plan->result, plan->query);
    plan->has_run = true;
    if (!plan->has_result)
        result_free(&plan->result);
}

static int reader_filter(sqlite3_vtab_cursor *base, int flags, const char *steps, int count,
                         sqlite3_value **values)
{
    (void)flags, (void)steps, (void)count;
    Reader *reader = (Reader *)base;
    sqlite3 *connection = ((ResultTable *)base->pVtab)->connection;
    const Plans *plans = sqlite3_value_pointer(values[PLANS_COLUMN], RESULT_TABLE);
    const uint64_t number = (uint64_t)sqlite3_value_int64(values[NUMBER_COLUMN]);
    if (!plans || number >= plans->all.count)
        return SQLITE_ERROR;
    Plan *plan = &plans->all.at[number];
    run_once(plan, &plans->host);
    if (progress_cancelled(plans->host.data->progress))
        return SQLITE_INTERRUPT;
    sqlite3_finalize(reader->instead);
    *reader = (Reader){ *base, .plan = plan };
    int status = SQLITE_OK;
    if (!plan->has_result) {
        Buffer sql = { 0 };
        query_write(plan->query, &sql);
        status = sqlite3_prepare_v2(connection, buffer_string(&sql), -1, &reader->instead, NULL);
        buffer_free(&sql);
    }
    return status == SQLITE_OK ? reader_next(base) : pass_failure_on(reader, status);
}

static int reader_is_at_end(sqlite3_vtab_cursor *base)
{
    return ((const Reader *)base)->is_at_end;
}

static int reader_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const Reader *reader = (const Reader *)base;
    const Nodes outputs = reader->plan->query->outputs;
    const Result *result = &reader->plan->result;
    const size_t output =
        column < FIRST_OUTPUT ? outputs.count : (size_t)(column - FIRST_OUTPUT) % MAX_OUTPUTS;
    if (reader->instead && (output < outputs.count || reader->plan->query->shape == SHAPE_SORTED)) {
        const int last = sqlite3_column_count(reader->instead) - 1;
        sqlite3_result_value(
            context,
            sqlite3_column_value(reader->instead, column < FIRST_OUTPUT ? last : (int)output));
    } else if (output < outputs.count) {
        const Node *node = outputs.at[output];
        sql_module_result(context, result_value(result, node, reader->row - 1),
                          node->field && node->field->column->storage == STORED_STRING);
    } else {
        sqlite3_result_int64(context, (int64_t)result_group(result, reader->row - 1));
    }
    return SQLITE_OK;
}

static int reader_row(sqlite3_vtab_cursor *base, sqlite3_int64 *row)
{
    *row = (sqlite3_int64)((const Reader *)base)->row;
    return SQLITE_OK;
}

int result_table_register(sqlite3 *connection)
{
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xBestIndex = table_plan,
        .xDisconnect = table_disconnect,
        .xOpen = reader_open,
        .xClose = reader_close,
        .xFilter = reader_filter,
        .xNext = reader_next,
        .xEof = reader_is_at_end,
        .xColumn = reader_column,
        .xRowid = reader_row,
    };
    return sqlite3_create_module(connection, RESULT_TABLE, &module, NULL);
}

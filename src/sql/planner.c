/* Copies a statement from left to right. Each SELECT in it that can run on the columns is replaced
 * by one that reads their result, and a view by its text if that gains anything. */
#include "sql/planner.h"

#include "sql/columns/result_table.h"
#include "sql/parse/token.h"
#include "sql/planner/hints.h"
#include "sql/planner/shape.h"

typedef struct {
    Catalog catalog;
    Plans *plans;
    size_t changes;
} Planner;

/* The copy of one text. */
typedef struct {
    Planner *planner;
    Buffer *sql;
    const char *tail; /* what has not been copied yet */
} Copy;

static void copy_select(Copy *copy, const With *outer, const SqlSelect *select, bool is_result);

static const char *end_of(Text text)
{
    return text.at + text.size;
}

static void copy_to(Copy *copy, const char *end)
{
    buffer_add(copy->sql, (Text){ copy->tail, (size_t)(end - copy->tail) });
    copy->tail = end;
}

/* What is appended next takes the place of the text from `start` to `end`. */
static void leave_out(Copy *copy, const char *start, const char *end)
{
    copy_to(copy, start);
    copy->tail = end;
    copy->planner->changes++;
}

static void add_name(Buffer *sql, const char *before, Text name)
{
    buffer_printf(sql, "%s`", before);
    for (size_t i = 0; i < name.size; i++)
        buffer_add(sql, name.at[i] == '`' ? TEXT("``") : (Text){ name.at + i, 1 });
    buffer_add(sql, TEXT("` "));
}

/* ---- What is left to SQLite ---- */

static void copy_expressions(Copy *copy, const With *with, const SqlExpr *list,
                             const SqlCore *tested);

/* `tested` is the core whose rows the expression chooses, if nothing negates it. */
static void copy_expression(Copy *copy, const With *with, const SqlExpr *expr,
                            const SqlCore *tested)
{
    Buffer bounds = { 0 };
    if (tested)
        hints_add_overlap(&copy->planner->catalog, with, tested, expr, &bounds);
    const bool is_wrapped = bounds.count || hints_must_hide(expr);
    if (is_wrapped) {
        leave_out(copy, expr->text.at, expr->text.at);
        buffer_add(copy->sql, bounds.count ? TEXT("(") : TEXT("+("));
    }
    copy_expressions(copy, with, expr->operands,
                     expr->kind == EXPR_AND || expr->kind == EXPR_OR ? tested : NULL);
    if (expr->select)
        copy_select(copy, with, expr->select, false);
    if (is_wrapped) {
        copy_to(copy, end_of(expr->text));
        buffer_printf(copy->sql, "%s)", buffer_string(&bounds));
    }
    buffer_free(&bounds);
}

static void copy_expressions(Copy *copy, const With *with, const SqlExpr *list,
                             const SqlCore *tested)
{
    for (; list; list = list->next)
        copy_expression(copy, with, list, tested);
}

/* An item without an alias is named by its text. */
static void copy_items(Copy *copy, const With *with, const SqlCore *core)
{
    const bool takes_aliases = !sql_token_is(sql_token_peek(core->text), "values");
    for (const SqlExpr *item = core->items; item; item = item->next) {
        const size_t changes = copy->planner->changes;
        copy_expression(copy, with, item, NULL);
        if (copy->planner->changes > changes && !item->alias.at && takes_aliases) {
            copy_to(copy, end_of(item->whole));
            add_name(copy->sql, " AS ", item->whole);
        }
    }
}

static void copy_view(Copy *copy, const SqlFrom *from, const SqlNamedQuery *view)
{
    Buffer text = { 0 };
    Copy inner = { copy->planner, &text, view->select->text.at };
    const size_t changes = copy->planner->changes;
    copy_select(&inner, NULL, view->select, false);
    copy_to(&inner, end_of(view->select->text));
    if (copy->planner->changes > changes) {
        leave_out(copy, from->text.at, end_of(from->text));
        for (const SqlExpr *column = view->columns; column; column = column->next)
            add_name(copy->sql, column == view->columns ? "(WITH _view(" : ",", column->name);
        buffer_printf(copy->sql, view->columns ? ") AS (%s) SELECT * FROM _view)" : "(%s)",
                      buffer_string(&text));
        if (!from->alias.at)
            add_name(copy->sql, " AS ", from->name);
    }
    buffer_free(&text);
}

static void copy_tables(Copy *copy, const With *with, const SqlCore *core, const SqlFrom *from)
{
    for (; from; from = from->next) {
        const Referent referent = catalog_find_table(&copy->planner->catalog, with, from->name);
        if (referent.is_view)
            copy_view(copy, from, referent.query);
        if (from->select)
            copy_select(copy, with, from->select, false);
        copy_expressions(copy, with, from->arguments, NULL);
        copy_tables(copy, with, NULL, from->joined);
        copy_expressions(copy, with, from->on, core);
    }
}

static void copy_core(Copy *copy, const With *with, const SqlCore *core)
{
    copy_items(copy, with, core);
    copy_tables(copy, with, core, core->from);
    copy_expressions(copy, with, core->where, core);
    copy_expressions(copy, with, core->groups, NULL);
    copy_expressions(copy, with, core->having, NULL);
}

/* ---- What reads a result of the columns ---- */

typedef struct {
    Planner *planner;
    const With *with;
    const Query *query;
} Reading;

static void write_node(void *context, const Node *node, Buffer *sql)
{
    const Reading *reading = context;
    const size_t output = shape_find_output(reading->query, node);
    if (output != NO_ID) {
        result_table_add_column(reading->query, output, sql);
    } else if (node->kind == NODE_SUBQUERY) {
        Copy copy = { reading->planner, sql, node->syntax->text.at };
        copy_expression(&copy, reading->with, node->syntax, NULL);
        copy_to(&copy, end_of(node->syntax->text));
    } else {
        node_write_around(node, write_node, context, sql);
    }
}

static void write_after(Reading *reading, const char *before, const Node *node, Buffer *sql)
{
    buffer_printf(sql, "%s(", before);
    write_node(reading, node, sql);
    buffer_add_char(sql, ')');
}

/* GROUP BY stays even where each group is one row, so that SQLite stores the result to join it. */
static void write_clauses(Reading *reading, const Division *division, const SqlExpr *order,
                          Buffer *sql)
{
    for (size_t i = 0; i < division->conditions.count; i++)
        write_after(reading, i ? " AND " : " WHERE ", division->conditions.at[i], sql);
    const bool has_numbers = query_numbers_groups(division->query);
    if (has_numbers)
        buffer_add(sql, TEXT(" GROUP BY " RESULT_TABLE "." RESULT_GROUP));
    for (size_t i = 0; !has_numbers && i < division->groups.count; i++)
        write_after(reading, i ? ", " : " GROUP BY ", division->groups.at[i], sql);
    const bool is_one_row = division->query->shape == SHAPE_GROUPS && !division->groups.count;
    if (division->having)
        write_after(reading, is_one_row ? " WHERE " : " HAVING ", division->having, sql);
    for (size_t i = 0; order; order = order->next, i++) {
        write_after(reading, i ? ", " : " ORDER BY ", division->order.at[i], sql);
        buffer_printf(sql, " %s NULLS %s", order->is_descending ? "DESC" : "ASC",
                      order->has_nulls_last ? "LAST" : "FIRST");
    }
}

/* `select` is given if the core is all of it. */
static bool plan_core(Copy *copy, const With *with, const SqlCore *core, const SqlSelect *select,
                      bool is_result)
{
    Planner *planner = copy->planner;
    Binder binder = { .catalog = &planner->catalog };
    Division division = { 0 };
    if (!shape_divide(&binder, with, core, select, is_result, &division))
        return false;
    leave_out(copy, core->text.at, end_of(select ? select->text : core->text));
    Buffer *sql = copy->sql;
    Reading reading = { planner, with, division.query };
    buffer_add(sql, core->is_distinct ? TEXT("SELECT DISTINCT ") : TEXT("SELECT "));
    for (const Named *item = division.items; item; item = item->next) {
        write_after(&reading, item == division.items ? "" : ", ", item->node, sql);
        add_name(sql, " AS ", item->name);
    }
    buffer_add(sql, TEXT("FROM "));
    plans_add(planner->plans, division.query, binder.nodes, sql);
    write_clauses(&reading, &division, select ? select->order : NULL, sql);
    buffer_printf(sql, " %.*s ", TEXT_ARG(select ? select->limit : TEXT("")));
    return true;
}

/* ---- Statements ---- */

static void copy_select(Copy *copy, const With *outer, const SqlSelect *select, bool is_result)
{
    const With with = { outer, select };
    for (const SqlNamedQuery *table = select->tables; table; table = table->next)
        copy_select(copy, &with, table->select, false);
    const bool is_compound = select->cores->next;
    if (!is_compound && plan_core(copy, &with, select->cores, select, is_result))
        return;
    for (const SqlCore *core = select->cores; core; core = core->next)
        if (!is_compound || !plan_core(copy, &with, core, NULL, is_result && !select->limits))
            copy_core(copy, &with, core);
    if (!is_compound)
        copy_expressions(copy, &with, select->order, NULL);
}

/* Every SELECT in the statement, if all are understood. SQLite keeps the text of a view, a trigger
 * or a virtual table, so that stays as it is. */
static bool copy_statement(Copy *copy, Text rest)
{
    bool is_nested = false;
    for (SqlToken token; (token = sql_token_peek(rest)).kind;) {
        if (sql_token_is_any(token, "view trigger virtual returning"))
            return false;
        is_nested = sql_token_is(token, "(") || (is_nested && !sql_token_is(token, ")"));
        if (!sql_token_is_any(token, "select with values")) {
            sql_token_next(&rest);
            continue;
        }
        const SqlSelect *select = sql_parse_select(&rest, copy->planner->catalog.arena);
        if (!select)
            return false;
        copy_select(copy, NULL, select, !is_nested);
    }
    copy_to(copy, end_of(rest));
    return true;
}

static sqlite3_stmt *plan_for_run(void *database, sqlite3_stmt *written)
{
    return sql_plan_statement(database, written);
}

sqlite3_stmt *sql_plan_statement(SqlDatabase *database, sqlite3_stmt *written)
{
    Plans *plans = plans_new((RunHost){ sql_database_connection(database),
                                        sql_database_data(database), plan_for_run, database });
    Planner planner = { { database, .arena = plans_arena(plans) }, .plans = plans };
    const Text text = arena_keep(plans_arena(plans), text_of(sqlite3_sql(written)));
    Buffer sql = { 0 };
    sqlite3_stmt *statement = NULL;
    if (copy_statement(&(Copy){ &planner, &sql, text.at }, text) && planner.changes)
        sqlite3_prepare_v2(sql_database_connection(database), buffer_string(&sql), -1, &statement,
                           NULL);
    buffer_free(&sql);
    catalog_free(&planner.catalog);
    plans_hand_over(plans, statement);
    return statement;
}

int sql_planner_register(sqlite3 *connection)
{
    return result_table_register(connection);
}

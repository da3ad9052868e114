#include "sql/planner/shape.h"

#include "sql/columns/result_table.h"
#include "sql/planner/joins.h"

enum {
    MOST_BEST_ROWS = 10000,

    /* SQLite is done with less than this part of a piece before planning pays. */
    FEW_ROWS_DIVISOR = 8,
};

typedef struct {
    Binder *binder;
    Division *division;
    Query *query;
    Nodes left;  /* all that SQLite evaluates, in the order in which it finds totals */
    Nodes calls; /* the totals or windows in that */
    bool is_grouped, has_window;
} Shaper;

static bool all_are_plain(Nodes nodes)
{
    for (size_t i = 0; i < nodes.count; i++)
        if (!node_is_plain(nodes.at[i]))
            return false;
    return true;
}

bool total_is_known(const Node *total)
{
    const SqlCall *call = &total->syntax->call;
    return total->function && all_are_plain(total->operands) &&
           !(node_is_extreme(total) && (call->is_distinct || call->filters));
}

static bool is_same(const Node *a, const Node *b)
{
    if (a == b || a->kind != b->kind || a->kind == NODE_COLUMN || a->size != b->size)
        return a == b;
    if (a->kind == NODE_TOTAL && node_is_extreme(a) && a->function == b->function)
        return is_same(a->operands.at[0], b->operands.at[0]);
    Buffer x = { 0 }, y = { 0 };
    node_write(a, &x);
    node_write(b, &y);
    const bool same = text_equal(buffer_text(&x), buffer_text(&y));
    buffer_free(&x);
    buffer_free(&y);
    return same;
}

static size_t find_same(Nodes nodes, const Node *node)
{
    for (size_t i = 0; i < nodes.count; i++)
        if (is_same(nodes.at[i], node))
            return i;
    return NO_ID;
}

static bool is_output(const Query *query, const Node *node)
{
    return node->kind == NODE_COLUMN || node->kind == NODE_LOOKUP || node->kind == NODE_MEMBER ||
           (node->kind == NODE_TOTAL && query->shape == SHAPE_GROUPS) ||
           (node->kind == NODE_WINDOW && query->shape == SHAPE_WINDOWS);
}

size_t shape_find_output(const Query *query, const Node *node)
{
    return is_output(query, node) ? find_same(query->outputs, node) : NO_ID;
}

static void add_outputs(const Shaper *shaper, Nodes nodes)
{
    Query *query = shaper->query;
    for (size_t i = 0; i < nodes.count && query->outputs.count <= MAX_OUTPUTS; i++) {
        if (!is_output(query, nodes.at[i]))
            add_outputs(shaper, nodes.at[i]->operands);
        else if (find_same(query->outputs, nodes.at[i]) == NO_ID)
            nodes_add(shaper->binder, &query->outputs, nodes.at[i]);
    }
}

static void add_calls(Shaper *shaper, Nodes nodes, NodeKind kind)
{
    for (size_t i = 0; i < nodes.count && shaper->calls.count <= MAX_OUTPUTS; i++) {
        if (nodes.at[i]->kind != kind)
            add_calls(shaper, nodes.at[i]->operands, kind);
        else if (find_same(shaper->calls, nodes.at[i]) == NO_ID)
            nodes_add(shaper->binder, &shaper->calls, nodes.at[i]);
    }
}

/* ---- Shapes ---- */

/* A table gives its rows in that order, so SQLite reads only the first. */
static bool is_sorted(const Query *query, const Node *node)
{
    return node->source == query->root && sql_field_is_sorted(node->field);
}

static bool take_groups(Shaper *shaper)
{
    add_calls(shaper, shaper->left, NODE_TOTAL);
    for (size_t i = 0; i < shaper->calls.count; i++)
        if (!total_is_known(shaper->calls.at[i]))
            return false;

    shaper->query->totals = shaper->calls;
    return true;
}

/* If ORDER BY has as many terms, SQLite groups in their directions, which shows where rows tie. */
static void order_groups(Shaper *shaper, const SqlExpr *order)
{
    const size_t count = shaper->query->keys.count;
    SqlExpr *terms = arena_alloc(shaper->binder->catalog->arena, count * sizeof *terms);
    order = count == shaper->division->order.count ? order : NULL;
    for (size_t i = 0; i < count; i++, order = order ? order->next : NULL) {
        const bool descends = order && order->is_descending;
        terms[i] = (SqlExpr){ .next = terms + i + 1,
                              .is_descending = descends,
                              .has_nulls_last = descends };
    }
    shaper->query->terms = terms;
}

static Shape choose_grouping(Shaper *shaper, const SqlExpr *order)
{
    Query *query = shaper->query;
    if (!all_are_plain(shaper->division->groups))
        return SHAPE_ROWS;
    query->keys = shaper->division->groups;
    if (query->keys.count && !shaper->has_window)
        order_groups(shaper, order);
    if (!shaper->division->conditions.count && take_groups(shaper))
        return SHAPE_GROUPS;
    return query->terms ? SHAPE_SORTED : SHAPE_ROWS;
}

static bool is_over(const Query *query, const SqlCall *first, const Node *window)
{
    const SqlCall *call = &window->syntax->call;
    if (!window->function || call->frame == FRAME_OTHER || call->filters ||
        !all_are_plain(window->operands) || call->partitions != first->partitions ||
        call->orders != first->orders)
        return false;
    const SqlExpr *term = window->syntax->operands, *wanted = query->terms;
    for (size_t i = 0; i < window->operands.count; i++, term = term->next) {
        if (i < call->arguments)
            continue;
        if (!is_same(window->operands.at[i], query->keys.at[i - call->arguments]) ||
            term->is_descending != wanted->is_descending ||
            term->has_nulls_last != wanted->has_nulls_last)
            return false;
        wanted = wanted->next;
    }
    return true;
}

static bool take_windows(Shaper *shaper)
{
    Query *query = shaper->query;
    add_calls(shaper, shaper->left, NODE_WINDOW);
    const Node *first = shaper->calls.at[0];
    const SqlCall *call = &first->syntax->call;
    query->terms = first->syntax->operands;
    for (size_t i = 0; i < first->operands.count; i++) {
        if (i < call->arguments)
            query->terms = query->terms->next;
        else
            nodes_add(shaper->binder, &query->keys, first->operands.at[i]);
    }
    for (size_t i = 0; i < shaper->calls.count; i++)
        if (!is_over(query, call, shaper->calls.at[i]))
            return false;
    query->totals = shaper->calls;
    return true;
}

static bool take_distinct(Shaper *shaper)
{
    for (const Named *item = shaper->division->items; item; item = item->next)
        nodes_add(shaper->binder, &shaper->query->keys, item->node);
    return all_are_plain(shaper->query->keys);
}

static bool take_best(Shaper *shaper, const SqlSelect *select)
{
    Query *query = shaper->query;
    for (const SqlExpr *limit = select->limits; limit; limit = limit->next) {
        int64_t rows;
        if (!text_to_int(limit->text, &rows) || rows < 0 || rows > MOST_BEST_ROWS)
            return false;
        query->limit += (size_t)rows;
    }
    query->keys = shaper->division->order;
    query->terms = select->order;
    return query->limit && query->keys.count && all_are_plain(query->keys);
}

static Shape choose_shape(Shaper *shaper, const SqlCore *core, const SqlSelect *select)
{
    if (shaper->is_grouped)
        return choose_grouping(shaper, select ? select->order : NULL);
    if (shaper->division->conditions.count)
        return SHAPE_ROWS;
    if (shaper->has_window)
        return take_windows(shaper) ? SHAPE_WINDOWS : SHAPE_ROWS;
    if (core->is_distinct)
        return take_distinct(shaper) ? SHAPE_DISTINCT : SHAPE_ROWS;
    return select && take_best(shaper, select) ? SHAPE_BEST : SHAPE_ROWS;
}

/* Whether SQLite would stop after the first rows. */
static bool stops_early(const Shaper *shaper, const SqlCore *core, const SqlSelect *select)
{
    const Query *query = shaper->query;
    const Nodes order = shaper->division->order;
    if (query->shape == SHAPE_GROUPS) {
        const Node *only = query->outputs.count == 1 ? query->outputs.at[0] : NULL;
        return only && !query->keys.count && !query->steps && node_is_extreme(only) &&
               is_sorted(query, only->operands.at[0]);
    }
    return select && select->limits && !shaper->is_grouped && !shaper->has_window &&
           !core->is_distinct &&
           (!order.count || (is_sorted(query, order.at[0]) && !query->sources->next &&
                             (order.count == 1 || order.at[0]->field->direct == STORED_ROW)));
}

/* Whether SQLite would look only at the rows that an IN lists. */
static bool lists_rows(const Query *query, Nodes conditions)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const Node *condition = conditions.at[i];
        const SqlExpr *syntax = condition->syntax;
        if (!syntax || (syntax->kind != EXPR_IN_LIST && syntax->kind != EXPR_IN_QUERY) ||
            syntax->is_negated)
            continue;
        const Node *tested = condition->operands.at[0];
        if (condition->is_opaque ? tested->kind == NODE_COLUMN : is_sorted(query, tested))
            return true;
    }
    return false;
}

static bool has_lookup(Nodes outputs)
{
    for (size_t i = 0; i < outputs.count; i++)
        if (outputs.at[i]->kind == NODE_LOOKUP)
            return true;
    return false;
}

/* ---- Clauses ---- */

static bool leave(Shaper *shaper, Node *node, Nodes *clause)
{
    if (!node)
        return false;
    nodes_add(shaper->binder, &shaper->left, node);
    if (clause)
        nodes_add(shaper->binder, clause, node);
    shaper->is_grouped |= node->has_total;
    shaper->has_window |= node->has_window;
    return true;
}

static bool bind_clauses(Shaper *shaper, const NameScope *scope, const SqlCore *core,
                         const SqlExpr *order)
{
    Division *division = shaper->division;
    bool is_bound = true;
    division->items = scope->items;
    for (const Named *item = scope->items; item; item = item->next)
        is_bound &= leave(shaper, item->node, NULL);
    for (const SqlExpr *term = order; term; term = term->next)
        is_bound &= leave(shaper, bind_term(scope, term, true), &division->order);
    if (core->having)
        is_bound &= leave(shaper, division->having = bind_expression(scope, core->having), NULL);
    for (const SqlExpr *term = core->groups; term; term = term->next)
        is_bound &= leave(shaper, bind_term(scope, term, false), &division->groups);

    const Nodes conditions = shaper->query->conditions;
    shaper->query->conditions = (Nodes){ 0 };
    for (size_t i = 0; i < conditions.count; i++) {
        if (node_is_plain(conditions.at[i]))
            nodes_add(shaper->binder, &shaper->query->conditions, conditions.at[i]);
        else
            leave(shaper, conditions.at[i], &division->conditions);
    }
    return is_bound;
}

bool shape_divide(Binder *binder, const With *with, const SqlCore *core, const SqlSelect *select,
                  bool is_result, Division *division)
{
    Query *query = division->query = ARENA_NEW(binder->catalog->arena, Query);
    NameScope scope = { binder, .with = with, .query = query };
    Shaper shaper = { binder, division, query, .is_grouped = core->groups };
    if (!bind_core(&scope, core) ||
        !bind_clauses(&shaper, &scope, core, select ? select->order : NULL) ||
        binder->rows < run_piece_rows() / FEW_ROWS_DIVISOR || !joins_order(binder, query))
        return false;
    query->shape = choose_shape(&shaper, core, select);
    add_outputs(&shaper, shaper.left);
    if (query->outputs.count > MAX_OUTPUTS || stops_early(&shaper, core, select) ||
        lists_rows(query, query->conditions) || lists_rows(query, division->conditions))
        return false;
    const bool reads_all = is_result || shaper.is_grouped || shaper.has_window;
    return query->shape != SHAPE_ROWS ||
           (reads_all && (query->steps || has_lookup(query->outputs)));
}

#include "sql/planner/lookup.h"

#include "sql/planner/joins.h"
#include "sql/planner/shape.h"

typedef struct {
    Binder *binder;
    Query *query;
    uint32_t inside; /* its sources */
    Nodes wanted;    /* what each key is to equal */
    size_t size;
} Lookup;

static bool add_key(Lookup *lookup, Node *key, Node *wanted)
{
    if (!key || !wanted || key->kind != NODE_COLUMN || !(key->sources & lookup->inside) ||
        wanted->sources & lookup->inside || !node_is_plain(wanted))
        return false;
    nodes_add(lookup->binder, &lookup->query->keys, key);
    nodes_add(lookup->binder, &lookup->wanted, wanted);
    return true;
}

/* Turns the conditions that look outside into keys. */
static bool take_keys(Lookup *lookup)
{
    const Nodes conditions = lookup->query->conditions;
    lookup->query->conditions = (Nodes){ 0 };
    for (size_t i = 0; i < conditions.count; i++) {
        Node *condition = conditions.at[i];
        Node *const *sides = condition->operands.at;
        lookup->size += condition->size;
        if (!node_is_plain(condition))
            return false;
        if (!(condition->sources & ~lookup->inside))
            nodes_add(lookup->binder, &lookup->query->conditions, condition);
        else if (!node_is_equality(condition) ||
                 !(add_key(lookup, sides[0], sides[1]) || add_key(lookup, sides[1], sides[0])))
            return false;
    }
    return true;
}

/* The same expression as seen from outside, where each total is looked up. */
static Node *move_out(Lookup *lookup, Node *node)
{
    if (!node)
        return NULL;
    if (node->kind == NODE_TOTAL && total_is_known(node) && !(node->sources & ~lookup->inside)) {
        nodes_add(lookup->binder, &lookup->query->totals, node);
        return bind_node(lookup->binder,
                         (Node){ NODE_LOOKUP, .operands = lookup->wanted, .query = lookup->query,
                                 .position = lookup->query->totals.count - 1,
                                 .size = lookup->size + node->size });
    }
    if (node->kind != NODE_OPERATION || node->is_opaque)
        return NULL;
    Node model = { NODE_OPERATION, .syntax = node->syntax, .function = node->function };
    for (size_t i = 0; i < node->operands.count; i++)
        nodes_add(lookup->binder, &model.operands, move_out(lookup, node->operands.at[i]));
    return bind_node(lookup->binder, model);
}

/* A call such as "min(a)", looked up. */
static Node *look_up_total(Lookup *lookup, const char *pattern, NodeFunction function,
                           Node *argument)
{
    Binder *binder = lookup->binder;
    const Node *call = bind_pattern(binder, pattern, argument, NULL);
    const KnownFunction *known = call ? catalog_find_function(binder->catalog, call->syntax) : NULL;
    if (!known || !known->is_built_in)
        return NULL;
    return move_out(lookup,
                    bind_node(binder, (Node){ NODE_TOTAL, .syntax = call->syntax,
                                              .operands = call->operands, .function = function }));
}

static Node *has_rows(Lookup *lookup)
{
    return bind_pattern(lookup->binder, "a > 0",
                        look_up_total(lookup, "count(*)", FUNCTION_COUNT, NULL),
                        bind_pattern(lookup->binder, "0", NULL, NULL));
}

/* A column that is the same in all rows of a group, with its affinity. */
static Node *only_value(Lookup *lookup, Node *column)
{
    const SqlType type = column->field->column->type;
    return bind_pattern(lookup->binder,
                        type == SQL_INTEGER ? "CAST(a AS INTEGER)"
                        : type == SQL_REAL  ? "CAST(a AS REAL)"
                                            : "CAST(a AS TEXT)",
                        look_up_total(lookup, "min(a)", FUNCTION_MIN, column), NULL);
}

static bool has_key(const Lookup *lookup, const Node *node)
{
    for (size_t i = 0; i < lookup->query->keys.count; i++)
        if (lookup->query->keys.at[i] == node)
            return true;
    return false;
}

static bool finds_one_row(const Lookup *lookup)
{
    for (size_t i = 0; i < lookup->query->keys.count; i++) {
        const Node *key = lookup->query->keys.at[i];
        if (key->source == lookup->query->root && key->field->direct == STORED_ROW)
            return true;
    }
    return false;
}

static Node *first_value(Lookup *lookup, Node *item)
{
    if (item && item->has_total)
        return move_out(lookup, item);
    return item && item->kind == NODE_COLUMN && finds_one_row(lookup) ? only_value(lookup, item)
                                                                      : NULL;
}

static Lookup begin(Binder *binder)
{
    Lookup lookup = { binder, .query = ARENA_NEW(binder->catalog->arena, Query) };
    lookup.query->shape = SHAPE_GROUPS;
    return lookup;
}

static bool is_one_core(const SqlSelect *select)
{
    return select && !select->cores->next && !select->cores->having && !select->order &&
           !select->limits;
}

Node *lookup_bind(const NameScope *scope, const SqlExpr *expr)
{
    const SqlSelect *select = expr->select;
    if (!is_one_core(select) || select->cores->groups)
        return NULL;
    Lookup lookup = begin(scope->binder);
    NameScope inner = { scope->binder, scope, &(With){ scope->with, select },
                        .query = lookup.query };
    if (!bind_core(&inner, select->cores))
        return NULL;
    lookup.inside = joins_sources(lookup.query);
    if (!take_keys(&lookup) || !joins_order(scope->binder, lookup.query))
        return NULL;
    Node *item = inner.items && !inner.items->next ? inner.items->node : NULL;
    if (expr->kind == EXPR_SUBQUERY)
        return first_value(&lookup, item);
    if (expr->kind == EXPR_IN_QUERY &&
        !add_key(&lookup, item, bind_expression(scope, expr->operands)))
        return NULL;
    for (const Named *named = inner.items; named; named = named->next)
        if (named->node && named->node->has_total)
            return NULL;
    return has_rows(&lookup);
}

/* Whether the keys are just the columns of GROUP BY. */
static bool has_keys_of(const Lookup *lookup, const NameScope *inner, const SqlExpr *terms)
{
    Query groups = { 0 };
    for (; terms; terms = terms->next) {
        Node *key = bind_term(inner, terms, false);
        if (!has_key(lookup, key))
            return false;
        nodes_add(lookup->binder, &groups.keys, key);
    }
    for (size_t i = 0; i < lookup->query->keys.count; i++)
        if (!has_key(&(Lookup){ .query = &groups }, lookup->query->keys.at[i]))
            return false;
    return true;
}

/* The join's conditions see the items as they are inside, and must all become keys. */
static bool take_join(Lookup *lookup, const NameScope *scope, const SqlFrom *from, Named *columns)
{
    const size_t own = lookup->query->conditions.count;
    return bind_join(scope, from, columns, &lookup->query->conditions) && take_keys(lookup) &&
           lookup->query->conditions.count == own && joins_order(lookup->binder, lookup->query);
}

Named *lookup_join(const NameScope *scope, const SqlFrom *from, const SqlNamedQuery *named,
                   const With *around)
{
    const SqlSelect *select = named->select;
    if (!is_one_core(select) || select->cores->is_distinct)
        return NULL;
    Binder *binder = scope->binder;
    Lookup lookup = begin(binder);
    NameScope inner = { binder, .with = &(With){ around, select }, .query = lookup.query };
    if (!bind_core(&inner, select->cores))
        return NULL;
    lookup.inside = joins_sources(lookup.query);
    Named *columns = bind_columns(&inner, named, from);
    if (!take_join(&lookup, scope, from, columns) ||
        !has_keys_of(&lookup, &inner, select->cores->groups))
        return NULL;
    Node *exists = has_rows(&lookup);
    for (Named *column = columns; column; column = column->next) {
        Node *node = column->node;
        if (has_key(&lookup, node))
            column->node = only_value(&lookup, node);
        else if (from->join == JOIN_INNER)
            column->node = move_out(&lookup, node);
        else if (node && !node_affinity(node).size)
            column->node =
                bind_pattern(binder, "CASE WHEN a THEN b END", exists, move_out(&lookup, node));
        else
            column->node = NULL;
    }
    if (exists && from->join == JOIN_INNER)
        nodes_add(binder, &scope->query->conditions, exists);
    return exists ? columns : NULL;
}

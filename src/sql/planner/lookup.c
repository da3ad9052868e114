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

static Node *has_rows(Lookup *lookup, const Named *items)
{
    for (; items; items = items->next)
        if (items->node && items->node->has_total)
            return NULL;
    Binder *binder = lookup->binder;
    const SqlExpr *syntax = sql_parse_expression(TEXT("count(*)"), binder->catalog->arena);
    const KnownFunction *known = catalog_find_function(binder->catalog, syntax);
    Node *count =
        bind_node(binder, (Node){ NODE_TOTAL, .syntax = syntax, .function = FUNCTION_COUNT });
    if (!count || !known || !known->is_built_in)
        return NULL;
    return bind_pattern(binder, "a > 0", move_out(lookup, count),
                        bind_pattern(binder, "0", NULL, NULL));
}

Node *lookup_bind(const NameScope *scope, const SqlExpr *expr)
{
    const SqlSelect *select = expr->select;
    const SqlCore *core = select ? select->cores : NULL;
    if (!core || core->next || core->groups || core->having || select->order || select->limits)
        return NULL;
    Lookup lookup = { scope->binder, .query = ARENA_NEW(scope->binder->catalog->arena, Query) };
    lookup.query->shape = SHAPE_GROUPS;
    NameScope inner = { scope->binder, scope, &(With){ scope->with, select },
                        .query = lookup.query };
    if (!bind_core(&inner, core))
        return NULL;
    lookup.inside = joins_sources(lookup.query);
    if (!take_keys(&lookup) || !joins_order(scope->binder, lookup.query))
        return NULL;
    Node *item = inner.items && !inner.items->next ? inner.items->node : NULL;
    if (expr->kind == EXPR_SUBQUERY)
        return item && item->has_total ? move_out(&lookup, item) : NULL;
    if (expr->kind == EXPR_IN_QUERY &&
        !add_key(&lookup, item, bind_expression(scope, expr->operands)))
        return NULL;
    return has_rows(&lookup, inner.items);
}

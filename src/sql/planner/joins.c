#include "sql/planner/joins.h"

typedef struct {
    Arena *arena;
    const Query *query;
    uint32_t joined;
    QueryStep **end;
} Order;

uint32_t joins_sources(const Query *query)
{
    uint32_t sources = 0;
    for (const Source *source = query->sources; source; source = source->next)
        sources |= source_bit(source);
    return sources;
}

static void add_step(Order *order, const Source *source, const Node *node)
{
    QueryStep *step = *order->end = ARENA_NEW(order->arena, QueryStep);
    *step = (QueryStep){ .source = source, .node = node };
    order->end = &step->next;
}

/* Those that `source` is the last to be needed for, except the one that its join has met. */
static void add_conditions(Order *order, const Source *source, const Node *met)
{
    const bool is_first = !order->joined;
    order->joined |= source_bit(source);
    for (size_t i = 0; i < order->query->conditions.count; i++) {
        const Node *condition = order->query->conditions.at[i];
        if (condition != met && !(condition->sources & ~order->joined) &&
            (is_first || condition->sources & source_bit(source)))
            add_step(order, NULL, condition);
    }
}

/* What the condition says the id of `source` is, from the tables so far; or NULL. */
static const Node *id_by(const Order *order, const Source *source, const Node *condition)
{
    for (size_t side = 0; side < 2 && node_is_equality(condition); side++) {
        const Node *id = condition->operands.at[side], *other = condition->operands.at[!side];
        if (id->source == source && id->field->direct == STORED_ROW &&
            !(other->sources & ~order->joined))
            return other;
    }
    return NULL;
}

static bool try_join(Order *order, const Source *source)
{
    for (size_t i = 0; i < source->conditions.count; i++) {
        const Node *condition = source->conditions.at[i];
        if (!node_is_plain(condition) || condition->sources & ~(order->joined | source_bit(source)))
            return false;
    }
    const Nodes conditions = source->is_optional ? source->conditions : order->query->conditions;
    for (size_t i = 0; i < conditions.count; i++) {
        const Node *id = id_by(order, source, conditions.at[i]);
        if (id) {
            add_step(order, source, id);
            add_conditions(order, source, conditions.at[i]);
            return true;
        }
    }
    return false;
}

static bool reaches_all(Order *order, const Source *root)
{
    add_conditions(order, root, NULL);
    const Source *first = order->query->sources;
    for (const Source *source = first; source;)
        source =
            !(order->joined & source_bit(source)) && try_join(order, source) ? first : source->next;
    return order->joined == joins_sources(order->query);
}

bool joins_order(Binder *binder, Query *query)
{
    for (query->root = query->sources; query->root; query->root = query->root->next) {
        query->steps = NULL;
        Order order = { binder->catalog->arena, query, .end = &query->steps };
        if (!query->root->is_optional && reaches_all(&order, query->root))
            return true;
    }
    return false;
}

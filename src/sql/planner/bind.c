#include "sql/planner/bind.h"

#include "sql/parse/token.h"
#include "sql/planner/lookup.h"

/* Merging can multiply the size of an expression. */
enum { MAX_NODES = 10000, MAX_DEPTH = 16 };

static const struct {
    const char *names;
    NodeFunction function;
} functions[] = {
    { "count", FUNCTION_COUNT },
    { "sum", FUNCTION_SUM },
    { "avg", FUNCTION_AVG },
    { "total", FUNCTION_TOTAL },
    { "min", FUNCTION_MIN },
    { "max", FUNCTION_MAX },
    { "abs", FUNCTION_ABS },
    { "round", FUNCTION_ROUND },
    { "coalesce ifnull", FUNCTION_COALESCE },
    { "iif", FUNCTION_IIF },
    { "extract_arg", FUNCTION_EXTRACT_ARG },
    { "row_number", FUNCTION_ROW_NUMBER },
    { "rank", FUNCTION_RANK },
    { "dense_rank", FUNCTION_DENSE_RANK },
    { "lag", FUNCTION_LAG },
    { "lead", FUNCTION_LEAD },
};

static bool is_among(Text name, const char *names)
{
    return sql_token_is_any((SqlToken){ TOKEN_WORD, name }, names);
}

/* ---- Nodes ---- */

void nodes_add(Binder *binder, Nodes *nodes, Node *node)
{
    /* The room is the next power of two. */
    if (!(nodes->count & (nodes->count - 1))) {
        Node **more = arena_alloc(binder->catalog->arena, MAX(1, 2 * nodes->count) * sizeof *more);
        for (size_t i = 0; i < nodes->count; i++)
            more[i] = nodes->at[i];
        nodes->at = more;
    }
    nodes->at[nodes->count++] = node;
}

Node *bind_node(Binder *binder, Node model)
{
    model.number = binder->nodes++;
    model.size++;
    model.has_total = model.kind == NODE_TOTAL;
    model.has_window = model.kind == NODE_WINDOW;
    model.has_subquery = model.kind == NODE_SUBQUERY;
    model.varies = model.is_opaque || (model.kind != NODE_OPERATION && !model.has_subquery);
    model.sources = model.source ? source_bit(model.source) : 0;
    for (size_t i = 0; i < model.operands.count; i++) {
        const Node *operand = model.operands.at[i];
        if (!operand)
            return NULL;
        model.sources |= operand->sources;
        model.size += operand->size;
        model.varies |= operand->varies;
        model.is_opaque |= operand->is_opaque;
        model.has_subquery |= operand->has_subquery;
        model.has_total |= operand->has_total;
        model.has_window |= operand->has_window;
    }
    if (model.size > MAX_NODES || model.number > MAX_NODES)
        return NULL;
    Node *node = ARENA_NEW(binder->catalog->arena, Node);
    *node = model;
    return node;
}

Node *bind_pattern(Binder *binder, const char *pattern, Node *a, Node *b)
{
    Node model = { NODE_OPERATION,
                   .syntax = sql_parse_expression(text_of(pattern), binder->catalog->arena) };
    for (const SqlExpr *operand = model.syntax->operands; operand; operand = operand->next)
        nodes_add(binder, &model.operands, model.operands.count ? b : a);
    return bind_node(binder, model);
}

/* ---- Expressions ---- */

static bool is_in(const Named *column, Text table)
{
    return !table.size || sql_same_name(column->table, table);
}

static Named *find_column(Named *columns, Text table, Text name)
{
    while (columns && !(is_in(columns, table) && sql_same_name(columns->name, name)))
        columns = columns->next;
    return columns;
}

static const Named *find_alias(const NameScope *scope, const SqlExpr *expr)
{
    const Named *item = expr->kind == EXPR_NAME && !expr->table.size ? scope->items : NULL;
    while (item && !(item->is_alias && sql_same_name(item->name, expr->name)))
        item = item->next;
    return item;
}

static const Named *resolve(const NameScope *scope, const SqlExpr *expr)
{
    const Named *found = NULL;
    for (; scope && !found; scope = scope->outer) {
        found = find_column(scope->columns, expr->table, expr->name);
        found = found ? found : find_alias(scope, expr);
    }
    return found;
}

static Node *bind_name(const NameScope *scope, const SqlExpr *expr)
{
    const Named *found = resolve(scope, expr);
    if (found)
        return is_among(expr->name, "rowid oid _rowid_") ? NULL : found->node;
    return is_among(expr->text, "true false")
               ? bind_node(scope->binder, (Node){ NODE_OPERATION, .syntax = expr })
               : NULL;
}

static bool classify_call(Catalog *catalog, Node *model)
{
    const SqlExpr *call = model->syntax;
    const KnownFunction *known = catalog_find_function(catalog, call);
    if (!known)
        return false;
    model->kind = call->call.is_window ? NODE_WINDOW
                  : known->is_scalar   ? NODE_OPERATION
                                       : NODE_TOTAL;
    /* Those of JSON mark their results for each other. */
    model->is_opaque =
        known->is_scalar && (!known->is_deterministic || text_starts(known->name, "json"));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_among(call->name, functions[i].names) &&
            (known->is_built_in || known->is_deterministic))
            model->function = functions[i].function;
    return true;
}

static Node *bind_subquery(const NameScope *scope, const SqlExpr *expr)
{
    Node *lookup = lookup_bind(scope, expr);
    if (lookup)
        return lookup;
    Catalog *catalog = scope->binder->catalog;
    const Node model = { NODE_SUBQUERY, .syntax = expr,
                         .sql = catalog_detach(catalog, scope->with, "SELECT", expr->text) };
    return catalog_stands_alone(catalog, model.sql) ? bind_node(scope->binder, model) : NULL;
}

static bool has_word(Text sql, const char *word)
{
    for (SqlToken token; (token = sql_token_next(&sql)).kind;)
        if (sql_token_is(token, word))
            return true;
    return false;
}

/* The operand is bound already. */
static Node *bind_in(const NameScope *scope, Node model)
{
    Catalog *catalog = scope->binder->catalog;
    const SqlSelect *select = model.syntax->select;
    const Text list =
        select ? catalog_detach(catalog, scope->with, "SELECT * FROM", select->text) : TEXT("0");
    if (!catalog_stands_alone(catalog, list))
        return NULL;
    model.is_opaque =
        !select || model.operands.at[0]->kind != NODE_COLUMN || has_word(list, "collate");
    if (!model.is_opaque) {
        Buffer test = { 0 };
        node_write(&model, &test);
        model.kind = NODE_MEMBER;
        model.sql = catalog_detach(catalog, scope->with, "SELECT", buffer_text(&test));
        model.list = (Text){ list.at + 1, list.size - 2 };
        buffer_free(&test);
    }
    return model.is_opaque || model.sql.size ? bind_node(scope->binder, model) : NULL;
}

Node *bind_expression(const NameScope *scope, const SqlExpr *expr)
{
    Node model = { NODE_OPERATION, .syntax = expr };
    switch (expr->kind) {
    case EXPR_NAME: return bind_name(scope, expr);
    case EXPR_SUBQUERY:
    case EXPR_EXISTS: return bind_subquery(scope, expr);
    case EXPR_PARAMETER:
    case EXPR_ROW:
    case EXPR_STAR: return NULL;

    case EXPR_COLLATE: model.is_opaque = true; break;
    case EXPR_CALL:
        if (!classify_call(scope->binder->catalog, &model))
            return NULL;
        break;
    default: break;
    }
    for (const SqlExpr *operand = expr->operands; operand; operand = operand->next) {
        Node *bound = bind_expression(scope, operand);
        if (!bound)
            return NULL;
        nodes_add(scope->binder, &model.operands, bound);
    }
    return expr->kind == EXPR_IN_QUERY ? bind_in(scope, model) : bind_node(scope->binder, model);
}

Node *bind_term(const NameScope *scope, const SqlExpr *term, bool prefers_alias)
{
    const Named *item = prefers_alias ? find_alias(scope, term) : NULL;
    int64_t position;
    if (term->kind == EXPR_LITERAL && text_to_int(term->text, &position))
        for (item = scope->items; item && --position;)
            item = item->next;
    /* Under COLLATE, a number or an alias still means an item. */
    if (term->kind == EXPR_COLLATE &&
        (!term->operands->table.size &&
         (term->operands->kind != EXPR_NAME || find_alias(scope, term->operands))))
        return NULL;
    Node *node = item ? item->node : bind_expression(scope, term);
    return node && node->varies ? node : NULL;
}

static bool bind_conditions(const NameScope *scope, const SqlExpr *expr, Nodes *conditions)
{
    if (!expr)
        return true;
    if (expr->kind == EXPR_AND)
        return bind_conditions(scope, expr->operands, conditions) &&
               bind_conditions(scope, expr->operands->next, conditions);
    /* Only here does it not matter whether IN gives false or NULL. */
    Node *node = expr->kind == EXPR_IN_QUERY && !expr->is_negated ? lookup_bind(scope, expr) : NULL;
    node = node ? node : bind_expression(scope, expr);
    if (node)
        nodes_add(scope->binder, conditions, node);
    return node;
}

/* ---- Tables ---- */

static Named **end_of_list(Named **list)
{
    while (*list)
        list = &(*list)->next;
    return list;
}

static void add_named(const NameScope *scope, Named **list, Named named)
{
    Named *added = *end_of_list(list) = ARENA_NEW(scope->binder->catalog->arena, Named);
    *added = named;
    added->next = NULL;
}

static Source *add_table(const NameScope *scope, SqlTable *table, Text alias, Named **columns)
{
    Binder *binder = scope->binder;
    if (table->is_open)
        sql_table_open(table); /* again, if a later table has made it stale */
    if (!table->is_open || table->schema->select || table->schema->follows_selection ||
        binder->sources == MAX_SOURCES)
        return NULL;
    Source **link = &scope->query->sources;
    while (*link)
        link = &(*link)->next;
    Source *source = *link = ARENA_NEW(binder->catalog->arena, Source);
    *source = (Source){ .table = table, .number = binder->sources++ };
    binder->rows = MAX(binder->rows, table->row_count);
    for (size_t i = 0; i < table->fields.count; i++) {
        const SqlField *field = &table->fields.at[i];
        const SqlColumn *column = field->column;
        const bool is_typed =
            column->type && column->type != SQL_BLOB && !(column->flags & SQL_NO_AFFINITY);
        Node *node =
            is_typed ? bind_node(binder, (Node){ NODE_COLUMN, .source = source, .field = field })
                     : NULL;
        add_named(scope, columns,
                  (Named){ NULL, alias, text_of(column->name), node,
                           .is_hidden = column->flags & SQL_HIDDEN });
    }
    return source;
}

Named *bind_columns(const NameScope *inner, const SqlNamedQuery *named, const SqlFrom *from)
{
    Named *columns = NULL;
    const SqlExpr *renamed = named->columns;
    for (const Named *item = inner->items; item; item = item->next) {
        /* The statement may evaluate it again, where other tables are in sight. */
        const bool moves = item->node && !item->node->is_opaque && !item->node->has_subquery;
        add_named(inner, &columns,
                  (Named){ NULL, from_name(from), renamed ? renamed->name : item->name,
                           .node = moves ? item->node : NULL });
        renamed = renamed ? renamed->next : NULL;
    }
    return columns;
}

static Named *merge_query(const NameScope *scope, const SqlFrom *from, const SqlNamedQuery *named,
                          const With *around)
{
    const SqlSelect *select = named->select;
    const SqlCore *core = select->cores;
    if (from->join != JOIN_INNER || core->next || core->is_distinct || core->having ||
        select->order || select->limits)
        return NULL;
    const size_t first_condition = scope->query->conditions.count;
    NameScope inner = { scope->binder, .with = &(With){ around, select }, .query = scope->query };
    if (!bind_core(&inner, core))
        return NULL;
    for (size_t i = first_condition; i < scope->query->conditions.count; i++)
        if (scope->query->conditions.at[i]->is_opaque)
            return NULL;
    for (const Named *item = inner.items; item; item = item->next)
        if (item->node && (item->node->has_total || item->node->has_window))
            return NULL;
    return bind_columns(&inner, named, from);
}

static bool bind_using(const NameScope *scope, const SqlExpr *names, Named *right,
                       Nodes *conditions)
{
    for (; names; names = names->next) {
        const Named *first = find_column(scope->columns, TEXT(""), names->name);
        Named *second = find_column(right, TEXT(""), names->name);
        Node *equal = first && second
                          ? bind_pattern(scope->binder, "a = b", first->node, second->node)
                          : NULL;
        if (!equal)
            return false;
        second->is_merged = true;
        nodes_add(scope->binder, conditions, equal);
    }
    return true;
}

bool bind_join(const NameScope *scope, const SqlFrom *from, Named *columns, Nodes *conditions)
{
    NameScope joined = { scope->binder, .with = scope->with };
    for (const Named *column = scope->columns; column; column = column->next)
        add_named(scope, &joined.columns, *column);
    *end_of_list(&joined.columns) = columns;
    return bind_using(scope, from->using, columns, conditions) &&
           bind_conditions(&joined, from->on, conditions);
}

/* Sets `*conditions` to the list that those of its ON belong in, unless they are dealt with. */
static Named *bind_table(const NameScope *scope, const SqlFrom *from, Nodes **conditions)
{
    const SqlNamedQuery subquery = { .select = from->select };
    const Referent referent =
        from->select ? (Referent){ .query = &subquery, .with = scope->with }
                     : catalog_find_table(scope->binder->catalog, scope->with, from->name);
    if (referent.query && referent.query->select->cores->groups)
        return scope->columns ? lookup_join(scope, from, referent.query, referent.with) : NULL;
    Named *columns =
        referent.query ? merge_query(scope, from, referent.query, referent.with) : NULL;
    Source *source =
        referent.table ? add_table(scope, referent.table, from_name(from), &columns) : NULL;
    if (source)
        source->is_optional = from->join == JOIN_LEFT;
    *conditions = source && source->is_optional ? &source->conditions : &scope->query->conditions;
    return bind_using(scope, from->using, columns, *conditions) ? columns : NULL;
}

/* ---- Results ---- */

Text item_name(const SqlExpr *item)
{
    const SqlExpr *inner = item;
    while (inner->kind == EXPR_COLLATE)
        inner = inner->operands;
    return inner->kind == EXPR_NAME ? inner->name : item->whole;
}

static bool bind_item(const NameScope *scope, const SqlExpr *item, Named **items)
{
    if (item->kind == EXPR_STAR) {
        for (const Named *column = scope->columns; column; column = column->next) {
            if (column->is_hidden || !is_in(column, item->table) ||
                (column->is_merged && !item->table.size))
                continue;
            add_named(scope, items,
                      (Named){ .name = column->name, .node = column->node, .is_alias = true });
        }
        return true;
    }
    const Named *column = item->kind == EXPR_NAME ? resolve(scope, item) : NULL;
    const Text name = item->alias.at ? item->alias : column ? column->name : item_name(item);
    Node *node = bind_expression(scope, item);
    add_named(scope, items, (Named){ .name = name, .node = node, .is_alias = item->alias.at });
    return node;
}

/* ON may name later tables, and aliases. */
static bool bind_from(NameScope *scope, const SqlCore *core, const SqlFrom *from)
{
    if (from) {
        Nodes *conditions = NULL;
        Named *columns = from->join == JOIN_OTHER ? NULL : bind_table(scope, from, &conditions);
        *end_of_list(&scope->columns) = columns;
        return columns && bind_from(scope, core, from->next) &&
               (!conditions || bind_conditions(scope, from->on, conditions));
    }
    Named *items = NULL;
    for (const SqlExpr *item = core->items; item; item = item->next)
        if (!bind_item(scope, item, &items))
            return false;
    scope->items = items;
    return true;
}

bool bind_core(NameScope *scope, const SqlCore *core)
{
    const bool is_bound = ++scope->binder->depth <= MAX_DEPTH && core->from && !core->is_unusual &&
                          catalog_affords(scope->binder->catalog, core->text) &&
                          bind_from(scope, core, core->from) &&
                          bind_conditions(scope, core->where, &scope->query->conditions);
    scope->binder->depth--;
    return is_bound;
}

/* Writes queries as SQL again. A node's text is that of its syntax, with other operands. */
#include "sql/columns/query.h"

Text node_affinity(const Node *node)
{
    if (node->kind == NODE_COLUMN) {
        const SqlType type = node->field->column->type;
        return text_of(type == SQL_INTEGER ? "INTEGER" : type == SQL_REAL ? "REAL" : "TEXT");
    }
    const bool is_cast = node->kind == NODE_OPERATION && node->syntax->kind == EXPR_CAST;
    return is_cast ? node->syntax->name : TEXT("");
}

void node_write_around(const Node *node, NodeWriter *write, void *context, Buffer *sql)
{
    const Text text = node->syntax->text;
    const char *tail = text.at;
    const SqlExpr *operand = node->syntax->operands;
    for (size_t i = 0; i < node->operands.count; i++, operand = operand->next) {
        buffer_printf(sql, "%.*s(", (int)(operand->text.at - tail), tail);
        write(context, node->operands.at[i], sql);
        buffer_add_char(sql, ')');
        tail = operand->text.at + operand->text.size;
    }
    buffer_add(sql, text_from(text, (size_t)(tail - text.at)));
}

static void write_operand(void *context, const Node *node, Buffer *sql)
{
    (void)context;
    node_write(node, sql);
}

static void write_list(const char *before, Nodes nodes, const char *between, Buffer *sql)
{
    for (size_t i = 0; i < nodes.count; i++) {
        buffer_printf(sql, "%s(", i ? between : before);
        node_write(nodes.at[i], sql);
        buffer_add_char(sql, ')');
    }
}

static void write_sources(const Query *query, Buffer *sql)
{
    for (const Source *source = query->sources; source; source = source->next) {
        const char *join = source->is_optional ? "LEFT JOIN" : "JOIN";
        buffer_printf(sql, " %s %s _%u", source == query->sources ? "FROM" : join,
                      source->table->schema->name, source->number);
        write_list(" ON ", source->conditions, " AND ", sql);
    }
    buffer_add(sql, TEXT(" WHERE 1"));
    for (size_t i = 0; i < query->conditions.count; i++) {
        /* SQLite would look up each side of an OR in turn, and so give rows in another order. */
        const SqlExpr *syntax = query->conditions.at[i]->syntax;
        write_list(syntax && syntax->kind == EXPR_OR ? " AND +" : " AND ",
                   (Nodes){ &query->conditions.at[i], 1 }, "", sql);
    }
}

static void write_lookup(const Node *node, Buffer *sql)
{
    buffer_add(sql, TEXT("(SELECT "));
    node_write(node->query->totals.at[node->position], sql);
    write_sources(node->query, sql);
    for (size_t i = 0; i < node->operands.count; i++) {
        Node *sides[] = { node->query->keys.at[i], node->operands.at[i] };
        write_list(" AND ", (Nodes){ sides, 2 }, " = ", sql);
    }
    buffer_add_char(sql, ')');
}

void node_write(const Node *node, Buffer *sql)
{
    if (node->kind == NODE_COLUMN)
        buffer_printf(sql, "_%u.\"%s\"", node->source->number, node->field->column->name);
    else if (node->kind == NODE_LOOKUP)
        write_lookup(node, sql);
    else if (node->sql.size)
        buffer_add(sql, node->sql);
    else
        node_write_around(node, write_operand, NULL, sql);
}

static void write_order(const Query *query, Buffer *sql)
{
    const SqlExpr *term = query->terms;
    for (size_t i = 0; i < query->keys.count; i++, term = term->next) {
        write_list(i ? ", " : " ORDER BY ", (Nodes){ &query->keys.at[i], 1 }, "", sql);
        buffer_add(sql, term->is_descending ? TEXT(" DESC") : TEXT(""));
    }
}

void query_write(const Query *query, Buffer *sql)
{
    write_list("SELECT ", query->outputs, ", ", sql);
    if (!query->outputs.count)
        buffer_add(sql, TEXT("SELECT 1"));
    if (query->shape == SHAPE_SORTED) {
        buffer_add(sql, TEXT(", dense_rank() OVER ("));
        write_order(query, sql);
        buffer_add_char(sql, ')');
    }
    write_sources(query, sql);
    if (query->shape == SHAPE_GROUPS)
        write_list(" GROUP BY ", query->keys, ", ", sql);
    if (query->shape == SHAPE_GROUPS && query->terms)
        write_order(query, sql);
}

/* Resolves the names of a SELECT as SQLite does, and merges into it the views, tables of WITH and
 * subqueries that only choose rows and columns. What cannot be bound gives NULL or false. */
#pragma once

#include "sql/planner/catalog.h"

/* For one query with its subqueries. */
typedef struct {
    Catalog *catalog;
    unsigned nodes, sources;
    unsigned depth;
    size_t rows; /* in the largest table */
} Binder;

/* A column of a table in FROM, or of a result. */
typedef struct Named {
    struct Named *next;
    Text table, name;
    Node *node;     /* NULL if it must not be used */
    bool is_hidden; /* from every `*` */
    bool is_merged; /* by USING, and so left out of a bare `*` */
    bool is_alias;  /* the name was given with AS, or comes from `*` */
} Named;

typedef struct NameScope {
    Binder *binder;
    const struct NameScope *outer;
    const With *with;
    Query *query; /* gets the sources and conditions */
    Named *columns, *items;
} NameScope;

/* Its FROM, its items and its WHERE. */
bool bind_core(NameScope *scope, const SqlCore *core);

/* The items of `inner` under the names that they have as the table `from`. */
Named *bind_columns(const NameScope *inner, const SqlNamedQuery *named, const SqlFrom *from);

/* Appends the conditions by which a table with those columns joins the ones before it. */
bool bind_join(const NameScope *scope, const SqlFrom *from, Named *columns, Nodes *conditions);

Node *bind_expression(const NameScope *scope, const SqlExpr *expr);

/* A term of GROUP BY or ORDER BY, which may stand for an item. */
Node *bind_term(const NameScope *scope, const SqlExpr *term, bool prefers_alias);

/* A node like `model`, with what follows from its operands; NULL if one of them is. */
Node *bind_node(Binder *binder, Node model);

/* The operation that `pattern` shows, such as "a = b", on these operands. */
Node *bind_pattern(Binder *binder, const char *pattern, Node *a, Node *b);

void nodes_add(Binder *binder, Nodes *nodes, Node *node);

/* Whether it can be evaluated on the columns, for one row. */
static inline bool node_is_plain(const Node *node)
{
    return !node->is_opaque && !node->has_total && !node->has_window;
}

/* The name of an item that has no alias. */
Text item_name(const SqlExpr *item);

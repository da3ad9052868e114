/* The syntax tree of a SELECT. Every part knows its text, so that it can be written out again with
 * other text in place of its operands. Lists are linked by `next`, in the order of the text. */
#pragma once

#include "base/arena.h"

typedef struct SqlExpr SqlExpr;
typedef struct SqlSelect SqlSelect;

typedef enum {
    EXPR_LITERAL,
    EXPR_PARAMETER,
    EXPR_NAME,
    EXPR_STAR,
    EXPR_CALL,
    EXPR_ROW,
    EXPR_SUBQUERY,
    EXPR_EXISTS,
    EXPR_IN_QUERY, /* without `select` if it names a table */
    EXPR_IN_LIST,
    EXPR_COLLATE,
    EXPR_CAST,    /* to the type in `name` */
    EXPR_CASE,    /* conditions and values by turns, and perhaps that of ELSE */
    EXPR_CASE_OF, /* the same after what is compared */
    EXPR_BETWEEN,
    EXPR_IS_NULL,
    EXPR_AND,
    EXPR_OR,
    EXPR_NOT,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_NEGATE,
    EXPR_OTHER, /* any other operator */
} SqlExprKind;

/* How far a window's frame goes from the start of its partition. */
typedef enum {
    FRAME_TO_PEERS,
    FRAME_TO_ROW,
    FRAME_TO_END,
    FRAME_OTHER, /* or the window is a named one */
} SqlFrame;

/* The operands of a call are these parts, in this order. */
typedef struct {
    size_t arguments, filters, partitions, orders;
    bool is_distinct;
    bool is_window;
    SqlFrame frame;
} SqlCall;

struct SqlExpr {
    SqlExprKind kind;
    Text text; /* without parentheses around all of it */
    SqlExpr *operands, *next;
    Text table, name; /* without quotes */
    bool is_negated;  /* NOT IN, NOT BETWEEN, NOT NULL */
    SqlCall call;
    SqlSelect *select;

    /* As an item of a result. */
    Text whole; /* with its parentheses, and without the alias */
    Text alias; /* `at` is NULL if there is none */

    /* As a term of ORDER BY. */
    bool is_descending, has_nulls_last;
};

typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_OTHER } SqlJoin;

/* A table, a subquery, a call of a table function, or a join in parentheses. */
typedef struct SqlFrom {
    struct SqlFrom *next;
    SqlJoin join;
    Text text; /* without the alias */
    Text name; /* empty unless it is a plain name */
    Text alias;
    SqlSelect *select;
    SqlExpr *arguments;
    struct SqlFrom *joined;
    SqlExpr *on, *using;
} SqlFrom;

static inline Text from_name(const SqlFrom *from)
{
    return from->alias.at ? from->alias : from->name;
}

/* One SELECT or VALUES of a compound, up to ORDER BY. */
typedef struct SqlCore {
    struct SqlCore *next;
    Text text;
    bool is_distinct;
    bool is_unusual; /* VALUES, or it has a WINDOW clause */
    SqlExpr *items;
    SqlFrom *from;
    SqlExpr *where, *groups, *having;
} SqlCore;

/* A table of WITH, or a view. */
typedef struct SqlNamedQuery {
    struct SqlNamedQuery *next;
    Text name;
    SqlExpr *columns;
    SqlSelect *select;
} SqlNamedQuery;

struct SqlSelect {
    Text text;
    Text with; /* the whole clause */
    SqlNamedQuery *tables;
    SqlCore *cores;
    SqlExpr *order;
    Text limit; /* the whole clause */
    SqlExpr *limits;
};

/* These read text that SQLite has accepted, and give NULL for what they do not understand. The tree
 * lies in the arena and points into the text. */

/* Takes a SELECT off `rest`. */
SqlSelect *sql_parse_select(Text *rest, Arena *arena);
SqlExpr *sql_parse_expression(Text text, Arena *arena);

/* From its CREATE VIEW. */
SqlNamedQuery *sql_parse_view(Text text, Arena *arena);

bool sql_same_name(Text a, Text b);

/* What runs on the columns: one pass over a table, with the tables that are joined to it along
 * ids. The planner makes it of a SELECT (planner/bind.h). */
#pragma once

#include "sql/engine/table.h"
#include "sql/parse/select.h"

enum { MAX_SOURCES = 32 };

typedef struct Node Node;
typedef struct Query Query;

/* These lie in the planner's arena. */
typedef struct {
    Node **at;
    size_t count;
} Nodes;

/* A table in FROM. */
typedef struct Source {
    struct Source *next;
    SqlTable *table;
    unsigned number;  /* below MAX_SOURCES, and unique among a query and its subqueries */
    bool is_optional; /* on the right of LEFT JOIN */
    Nodes conditions; /* of that join */
} Source;

typedef enum {
    NODE_COLUMN,
    NODE_OPERATION, /* what `syntax` says, on `operands` */
    NODE_SUBQUERY,  /* one that needs nothing from around it */
    NODE_MEMBER,    /* a column IN such a subquery */
    NODE_TOTAL,     /* a call of an aggregate function */
    NODE_WINDOW,
    NODE_LOOKUP, /* the total `position` of the group of `query` whose keys are `operands` */
} NodeKind;

/* The functions that are computed without SQLite. */
typedef enum {
    FUNCTION_OTHER,
    FUNCTION_COUNT,
    FUNCTION_SUM,
    FUNCTION_AVG,
    FUNCTION_TOTAL,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTION_ABS,
    FUNCTION_ROUND,
    FUNCTION_COALESCE,
    FUNCTION_IIF,
    FUNCTION_EXTRACT_ARG,
    FUNCTION_ROW_NUMBER,
    FUNCTION_RANK,
    FUNCTION_DENSE_RANK,
    FUNCTION_LAG,
    FUNCTION_LEAD,
} NodeFunction;

/* An expression whose names are resolved. */
struct Node {
    NodeKind kind;
    unsigned number; /* unique among a query and its subqueries */
    const SqlExpr *syntax;
    Nodes operands;
    NodeFunction function;

    const Source *source;
    const SqlField *field;
    Query *query;
    size_t position;
    Text sql;  /* of a subquery or a member, with the WITH tables that it may name */
    Text list; /* of a member: a SELECT of the values */

    /* These take in the operands. */
    uint32_t sources; /* a bit for each that it reads */
    size_t size;      /* in nodes, when written out */
    bool varies;      /* it is no constant */
    bool is_opaque;   /* only the statement itself can evaluate it for a row */
    bool has_subquery, has_total, has_window;
};

/* A join finds the row of `source` whose id is `node`. Without one, `node` is a condition. */
typedef struct QueryStep {
    struct QueryStep *next;
    const Source *source;
    const Node *node;
} QueryStep;

/* The first row of each group, or the best rows, may stand for the rest. */
typedef enum {
    SHAPE_ROWS,
    SHAPE_DISTINCT, /* by `keys` */
    SHAPE_GROUPS,   /* by `keys`, with `totals` */
    SHAPE_SORTED,   /* in the order of `keys`, for SQLite to total */
    SHAPE_BEST,     /* at least the first `limit` rows in the order of `keys` */
    SHAPE_WINDOWS,  /* in the order of `keys`, with `totals` over one window */
} Shape;

struct Query {
    Source *sources;
    Nodes conditions;
    const Source *root; /* the one that is passed over */
    QueryStep *steps;

    Shape shape;
    Nodes keys;
    const SqlExpr *terms; /* the direction of each key, where they order rows */
    Nodes totals;
    size_t limit;
    Nodes outputs; /* columns, members, lookups and `totals` */
};

static inline uint32_t source_bit(const Source *source)
{
    return UINT32_C(1) << source->number;
}

static inline bool node_is_extreme(const Node *call)
{
    return call->function == FUNCTION_MIN || call->function == FUNCTION_MAX;
}

/* Whether its rows come in the order of its groups, each with the number of its own. */
static inline bool query_numbers_groups(const Query *query)
{
    return query->terms && (query->shape == SHAPE_GROUPS || query->shape == SHAPE_SORTED);
}

/* The type of a column or a cast, by which it is compared; else empty. */
Text node_affinity(const Node *node);

/* Each operand is written by `write`, which may call this in turn. */
typedef void NodeWriter(void *context, const Node *node, Buffer *sql);
void node_write_around(const Node *node, NodeWriter *write, void *context, Buffer *sql);

/* As SQL over the tables themselves. */
void node_write(const Node *node, Buffer *sql);

/* A SELECT that gives the outputs of the same rows, or of rows that they stand for. For
 * SHAPE_SORTED, the number of the group is one more column. */
void query_write(const Query *query, Buffer *sql);

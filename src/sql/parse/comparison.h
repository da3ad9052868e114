/* Reads a comparison from SQL text, as far as tokens alone can tell what it is. */
#pragma once

#include "sql/parse/token.h"

typedef enum {
    OPERAND_COLUMN,     /* a name, which has the affinity of whatever it names */
    OPERAND_EXPRESSION, /* has no affinity */
    OPERAND_OTHER,      /* a CAST or a subquery */
} SqlOperandKind;

typedef struct {
    SqlOperandKind kind;
    Text text; /* without parentheses around all of it */
} SqlOperand;

/* The first operand is compared with each of the others, of which BETWEEN has two. */
typedef struct {
    Text text;
    SqlOperand operands[3];
    int signs[3]; /* by operand: -1 if the first is to be < or <= it, 0 if equal, and 1 otherwise */
    size_t count;
} SqlComparison;

/* Whether `rest` begins with a comparison by <, <=, >, >=, = or BETWEEN, of which nothing that
 * follows takes a part as its operand. It is false for much that is rare. */
bool sql_comparison_read(Text rest, SqlComparison *comparison);

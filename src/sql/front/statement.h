/* The grammar of PerfettoSQL's statements. Queries are left as text, for SQLite to parse. */
#pragma once

#include "base/error.h"
#include "sql/engine/span_join.h"
#include "sql/parse/token.h"

typedef struct {
    Error error;
    const char *place; /* in the text that was read */
} SqlFault;

/* Sets the fault and is false, as fail() is. */
#define fail_at(fault, where, ...) ((fault)->place = (where), fail(&(fault)->error, __VA_ARGS__))

typedef enum {
    STATEMENT_PLAIN, /* SQLite's own */
    STATEMENT_NOTHING,
    STATEMENT_INCLUDE,
    STATEMENT_INDEX, /* creates a PERFETTO INDEX, or without columns drops it */
    STATEMENT_TABLE,
    STATEMENT_VIEW,
    STATEMENT_SPAN_JOIN,
    STATEMENT_FUNCTION,
    STATEMENT_TABLE_FUNCTION,
    STATEMENT_MACRO,
} SqlStatementKind;

/* What a kind lacks is empty. Lists are without their parentheses. */
typedef struct {
    SqlStatementKind kind;
    bool replaces;
    Text name;    /* of the module, or of what is created, be that by a plain statement; unquoted */
    Text target;  /* the name as written, with any IF NOT EXISTS and schema */
    Text indexed; /* the table, unquoted */
    Text parameters;
    Text columns;
    Text type; /* that a function or a macro returns */
    Text body;
    SpanSide sides[2];
} SqlStatement;

/* Takes a statement and its semicolon off `rest`. Gives it from its first token to its last. */
Text sql_statement_take(Text *rest);

bool sql_statement_parse(Text text, SqlStatement *statement, SqlFault *fault);

/* Takes an item and its comma off a list, in which commas within parentheses do not count. Gives
 * it from its first token to its last. */
Text sql_list_take(Text *rest);

static inline bool sql_list_has_more(Text rest)
{
    return sql_token_peek(rest).kind != TOKEN_END;
}

/* The first word of an item such as `ts TIMESTAMP`, unquoted. */
Text sql_list_take_name(Text *rest);

/* For a token that may be in quotes or brackets. */
Text sql_unquoted(SqlToken token);

/* Whether they differ at most in the case of ASCII letters. */
bool sql_is_same_name(Text a, Text b);

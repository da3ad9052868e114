/* Splits SQL into tokens, for what has to be done to it before SQLite sees it. */
#pragma once

#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD, /* a keyword or a name */
    TOKEN_NUMBER,
    TOKEN_QUOTED, /* a string or a quoted name, which may lack its end */
    TOKEN_COMMENT,
    TOKEN_SYMBOL, /* one character */
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text;
} SqlToken;

/* Takes the next token off `rest`. The second passes over comments. */
SqlToken sql_token_or_comment(Text *rest);
SqlToken sql_token_next(Text *rest);

static inline SqlToken sql_token_peek(Text rest)
{
    return sql_token_next(&rest);
}

typedef struct {
    Text table; /* empty if the name stands alone */
    SqlToken name;
} SqlColumnName;

/* Takes NAME or TABLE.NAME off `rest`. */
SqlColumnName sql_token_column(Text *rest);

/* Takes tokens off `rest` through the parenthesis that closes one just taken. Gives the number of
 * items between the two, which commas separate; or 0 if it is never closed. */
size_t sql_token_close(Text *rest);

/* Whether it is that word, in any case, or that symbol. */
bool sql_token_is(SqlToken token, const char *spelling);

/* The same for any of several spellings, with a blank after each but the last. */
bool sql_token_is_any(SqlToken token, const char *spellings);

bool sql_is_word_character(char character);

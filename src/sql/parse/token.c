/* SQLite's lexical rules. */
#include "sql/parse/token.h"

#include <strings.h>

bool sql_is_word_character(char character)
{
    const int lower = character | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' ||
           character == '$' || (unsigned char)character >= 0x80;
}

/* The size of a token that has `opening` bytes and then runs through `closing`, or to the end. */
static size_t size_through(Text text, size_t opening, const char *closing)
{
    const size_t at = text_find(text_from(text, opening), closing);
    return at == TEXT_NOT_FOUND ? text.size : opening + at + strlen(closing);
}

static SqlToken first_token(Text text)
{
    if (text.size == 0)
        return (SqlToken){ TOKEN_END, text };
    const char first = text.at[0];
    if (first == '-' && text_starts(text, "--"))
        return (SqlToken){ TOKEN_COMMENT, text_head(text, size_through(text, 2, "\n")) };
    if (first == '/' && text_starts(text, "/*"))
        return (SqlToken){ TOKEN_COMMENT, text_head(text, size_through(text, 2, "*/")) };
    /* A doubled quote makes two tokens of one, which serves as well. */
    if (first == '\'' || first == '"' || first == '`' || first == '[') {
        const char closing[] = { first == '[' ? ']' : first, '\0' };
        return (SqlToken){ TOKEN_QUOTED, text_head(text, size_through(text, 1, closing)) };
    }
    if (!sql_is_word_character(first))
        return (SqlToken){ TOKEN_SYMBOL, text_head(text, 1) };
    size_t size = 1;
    while (size < text.size &&
           (sql_is_word_character(text.at[size]) || (is_digit(first) && text.at[size] == '.')))
        size++;
    return (SqlToken){ is_digit(first) ? TOKEN_NUMBER : TOKEN_WORD, text_head(text, size) };
}

SqlToken sql_token_or_comment(Text *rest)
{
    while (rest->size && rest->at[0] && strchr(" \t\n\r\f", rest->at[0]))
        *rest = text_from(*rest, 1);
    const SqlToken token = first_token(*rest);
    *rest = text_from(*rest, token.text.size);
    return token;
}

SqlToken sql_token_next(Text *rest)
{
    SqlToken token;
    do
        token = sql_token_or_comment(rest);
    while (token.kind == TOKEN_COMMENT);
    return token;
}

SqlColumnName sql_token_column(Text *rest)
{
    const SqlToken first = sql_token_next(rest);
    if (!sql_token_is(sql_token_peek(*rest), "."))
        return (SqlColumnName){ TEXT(""), first };
    sql_token_next(rest);
    return (SqlColumnName){ first.text, sql_token_next(rest) };
}

size_t sql_token_close(Text *rest)
{
    size_t depth = 1, items = 1;
    for (SqlToken token; depth && (token = sql_token_next(rest)).kind;) {
        const char first = token.text.at[0];
        depth = depth + (first == '(') - (first == ')');
        items += depth == 1 && first == ',';
    }
    return depth ? 0 : items;
}

static bool is_spelled(SqlToken token, Text spelling)
{
    return token.kind != TOKEN_END && token.text.size == spelling.size &&
           strncasecmp(token.text.at, spelling.at, spelling.size) == 0;
}

bool sql_token_is(SqlToken token, const char *spelling)
{
    return is_spelled(token, text_of(spelling));
}

bool sql_token_is_any(SqlToken token, const char *spellings)
{
    for (Text rest = text_of(spellings); rest.size;)
        if (is_spelled(token, text_word(&rest)))
            return true;
    return false;
}

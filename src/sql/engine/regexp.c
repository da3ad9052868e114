/* The C library recurses over a pattern, and copies what a count repeats, until stack or memory run
 * out. So a pattern is measured while it is translated. */
#include "sql/engine/regexp.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/buffer.h"

enum { MAX_DEPTH = 100, MAX_OPERATORS = 10000, MAX_STACKED_REPEATS = 4 };

/* Counts operators as if every repetition were written out. */
typedef struct {
    size_t operators;
    size_t before_atom; /* the count where the last character, set or group began */
    size_t before_group[MAX_DEPTH];
    size_t depth;
    size_t repeats; /* of the last atom */
} Measure;

static size_t most_repeats(const char *bounds)
{
    char *end;
    const size_t least = strtoul(bounds, &end, 10);
    const size_t most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
    return MIN(MAX(MAX(least, most), 1), (size_t)MAX_OPERATORS + 1);
}

/* `at` begins an atom or an operator. False if the pattern is too complex. */
static bool measure(Measure *size, const char *at)
{
    if (strchr("?*+{", *at)) {
        const size_t atom = size->operators - size->before_atom;
        const size_t copies = *at == '{' ? most_repeats(at + 1) : *at == '+' ? 2 : 1;
        size->operators = size->before_atom + (atom + 1) * copies;
        return ++size->repeats <= MAX_STACKED_REPEATS && size->operators <= MAX_OPERATORS;
    }
    size->repeats = 0;
    size->before_atom =
        *at == ')' && size->depth ? size->before_group[--size->depth] : size->operators;
    if (*at == '(' && size->depth == MAX_DEPTH)
        return false;
    if (*at == '(')
        size->before_group[size->depth++] = size->operators;
    size->operators += strchr("(|^$", *at) || (*at == '\\' && strchr("bB<>`'", at[1]));
    return size->operators <= MAX_OPERATORS;
}

/* These take their part off `rest`, to its end if it is not closed. */
static void take_through(Text *rest, size_t opening, const char *closing, Buffer *posix)
{
    const size_t at = text_find(text_from(*rest, opening), closing);
    const size_t size = at == TEXT_NOT_FOUND ? rest->size : opening + at + strlen(closing);
    buffer_add(posix, text_head(*rest, size));
    *rest = text_from(*rest, size);
}

static void take_as(Text *rest, size_t size, const char *replacement, Buffer *posix)
{
    buffer_add(posix, replacement ? text_of(replacement) : text_head(*rest, size));
    *rest = text_from(*rest, size);
}

static void take_set(Text *rest, Buffer *posix)
{
    take_as(rest, text_starts(*rest, "[^") ? 2 : 1, NULL, posix);
    do {
        if (text_starts(*rest, "\\d"))
            take_as(rest, 2, "0-9", posix);
        else if (rest->size > 1 && rest->at[0] == '[' && strchr(":.=", rest->at[1]))
            take_through(rest, 2, (char[]){ rest->at[1], ']', '\0' }, posix);
        else
            take_as(rest, 1, NULL, posix);
    } while (rest->size && rest->at[0] != ']');
    take_as(rest, 1, NULL, posix);
}

/* POSIX lacks \d and \D, which patterns written for trace_processor use. Gives what is wrong with
 * the pattern, or NULL. */
static const char *translate(const char *pattern, Buffer *posix)
{
    Measure size = { 0 };
    for (Text rest = text_of(pattern); rest.size;) {
        const char *at = rest.at;
        if (!measure(&size, at))
            return "too complex";
        if (at[0] == '\\' && is_digit(at[1]))
            return "back-references are not supported";
        if (at[0] == '\\')
            take_as(&rest, 2, at[1] == 'd' ? "[0-9]" : at[1] == 'D' ? "[^0-9]" : NULL, posix);
        else if (at[0] == '[')
            take_set(&rest, posix);
        else if (at[0] == '{')
            take_through(&rest, 1, "}", posix);
        else
            take_as(&rest, 1, NULL, posix);
    }
    return NULL;
}

bool sql_regexp_compile(regex_t *expression, const char *pattern, Error *error)
{
    Buffer posix = { 0 };
    char reason[128];
    const char *fault = translate(pattern, &posix);
    const int status =
        fault ? 0 : regcomp(expression, buffer_string(&posix), REG_EXTENDED | REG_NOSUB);
    buffer_free(&posix);
    if (status != 0) {
        regerror(status, expression, reason, sizeof reason);
        fault = reason;
    }
    return !fault || fail(error, "regexp '%.80s': %s", pattern, fault);
}

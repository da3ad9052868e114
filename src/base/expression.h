/* POSIX extended regular expressions over bytes, ignoring the case of ASCII letters. Those that
 * could take long to compile or to match are refused. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct Expression Expression;

/* NULL if it is malformed or refused; the error says why, without repeating it. */
Expression *expression_new(Text source, Error *error);
void expression_free(Expression *expression);

/* Whether it matches anywhere in the text, in time linear in that. False for NULL. */
bool expression_is_in(const Expression *expression, Text text);

/* The first match in a short text that begins at `from` or later; empty if there is none. */
Text expression_find(const Expression *expression, Text text, size_t from);

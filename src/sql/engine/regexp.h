/* The patterns of regexp() and its kin: POSIX extended expressions with the additions of Perl that
 * people write for trace_processor, such as \d, (?:...) and *?. Of the matches that begin first,
 * the one that Perl would choose is found, in time linear in the text. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct Regexp Regexp;

/* NULL if the pattern is malformed or too large. */
Regexp *regexp_new(Text pattern, bool ignores_case, Error *error);
void regexp_free(Regexp *regexp);

typedef struct {
    Text whole;
    Text group; /* the first; `at` is NULL if it took no part */
} RegexpMatch;

/* Looks from offset `from` on. It is quicker if `match` is NULL. One thread at a time. */
bool regexp_find(Regexp *regexp, Text text, size_t from, RegexpMatch *match);

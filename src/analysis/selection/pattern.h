/* Globs over names: `*`, `?`, `[a-z]` and backslash. A name always matches itself, and a pattern
 * that is all in brackets, such as "[kernel]", is no character class. */
#pragma once

#include "base/buffer.h"

typedef struct {
    Text text;
    bool plain; /* it has no special character */
} Pattern;

Pattern pattern_of(Text text);
bool pattern_matches(Pattern pattern, Text name);

/* Also true if the pattern matches the function's name without its signature. */
bool pattern_matches_function(Pattern pattern, Text name);

/* Appends a pattern for just this name, which is safe for a terminal and has no bare `;`. */
void pattern_escape(Buffer *pattern, Text name);

/* Appends a pattern without its backslashes, for people. */
void pattern_unescape(Buffer *words, Text pattern);

/* The patterns of a path "a;b;c", for the caller to free. */
typedef COLUMN(Pattern) PatternPath;
PatternPath pattern_path(Text path);

/* Whether `name` holds `part`, ignoring the case of ASCII letters. */
bool pattern_is_inside(Text part, Text name);

/* Negative, zero or positive, by bytes. */
static inline int name_order(Text a, Text b)
{
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = common ? memcmp(a.at, b.at, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Text: a view of bytes that someone else owns. It need not be UTF-8 or end in a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at;
    size_t size;
} Text;

#define TEXT(literal) ((Text){ "" literal, sizeof(literal) - 1 })
#define TEXT_NOT_FOUND SIZE_MAX

/* The two arguments of "%.*s". */
#define TEXT_ARG(text) (int)(text).size, (text).at

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline Text text_of(const char *string)
{
    return (Text){ string ? string : "", string ? strlen(string) : 0 };
}

static inline bool text_equal(Text a, Text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool text_is(Text text, const char *string)
{
    return text_equal(text, text_of(string));
}

/* The first `size` bytes, and all but those. Both stop at the end of the text. */
static inline Text text_head(Text text, size_t size)
{
    return (Text){ text.at, size < text.size ? size : text.size };
}

static inline Text text_from(Text text, size_t size)
{
    size = size < text.size ? size : text.size;
    return size ? (Text){ text.at + size, text.size - size } : text;
}

static inline bool text_starts(Text text, const char *prefix)
{
    return text_is(text_head(text, strlen(prefix)), prefix);
}

bool text_ends(Text text, const char *suffix);

/* Takes the suffix off, if the text has it. */
bool text_drop_suffix(Text *text, const char *suffix);

/* Whether it is one of `words`, which have blanks between them. */
bool text_is_among(Text text, const char *words);

/* Offsets, or TEXT_NOT_FOUND. */
size_t text_find(Text text, const char *needle);
size_t text_find_char(Text text, char wanted);
size_t text_find_last(Text text, char wanted);

/* Without blanks, tabs and line ends at either end. */
Text text_trim(Text text);

/* What follows the last slash, and all before that. */
Text text_base_name(Text path);
Text text_directory(Text path);

/* Returns what precedes the first `separator` (or everything), and leaves what follows it. */
Text text_split(Text *rest, char separator);

/* The same for runs of blanks and tabs; the result is empty only at the end. */
Text text_word(Text *rest);

/* The number parsers accept the whole text or nothing, in any locale, and refuse an overflow. */
bool text_to_int(Text text, int64_t *value);
bool text_to_hex(Text text, uint64_t *value); /* with or without 0x */
bool text_to_real(Text text, double *value);

/* A decimal number (sign, fraction and exponent allowed) times 10^`shift`, rounded, without
 * passing through a double: "1.5" with a shift of 3 is 1500. */
bool text_to_fixed(Text text, int shift, int64_t *value);

uint64_t text_hash(Text text);

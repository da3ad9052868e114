/* UTF-8, and the rules that keep text from a file harmless on a terminal. None depends on the
 * locale in force. */
#pragma once

#include "base/buffer.h"

enum { UTF8_REPLACEMENT = 0xFFFD, UTF8_LONGEST = 4 };

/* Takes one character off non-empty text. A byte that is not valid gives UTF8_REPLACEMENT. */
uint32_t utf8_next(Text *rest);

/* What is no character, such as a surrogate, is written as UTF8_REPLACEMENT. */
size_t utf8_encode(uint32_t character, char bytes[UTF8_LONGEST]);
void utf8_add(Buffer *buffer, uint32_t character);

/* The character that two units of UTF-16 stand for, or 0 if they are no pair. */
uint32_t utf8_join_surrogates(uint32_t high, uint32_t low);

/* Whether a terminal could act on it: controls, line separators and bidirectional marks. */
bool utf8_is_unsafe(uint32_t character);

/* Appends valid UTF-8 in which white space controls are blanks and other unsafe characters '?'. */
void utf8_add_safe(Buffer *buffer, Text text);

/* Terminal cells: 0 for a combining mark, 2 for a wide character, else 1. */
unsigned utf8_cells(uint32_t character);
size_t utf8_width(Text text);

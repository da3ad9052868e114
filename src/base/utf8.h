/* UTF-8, and the rules that keep text from a file harmless on a terminal. None depends on the
 * locale in force. */
#pragma once

#include "base/buffer.h"

enum { UTF8_REPLACEMENT = 0xFFFD };

/* Takes one character off non-empty text. A byte that is not valid gives UTF8_REPLACEMENT. */
uint32_t utf8_next(Text *rest);
void utf8_add(Buffer *buffer, uint32_t character);

/* Whether a terminal could act on it: controls, line separators and bidirectional marks. */
bool utf8_is_unsafe(uint32_t character);

/* Appends valid UTF-8 in which white space controls are blanks and other unsafe characters '?'. */
void utf8_add_safe(Buffer *buffer, Text text);

/* Terminal cells: 0 for a combining mark, 2 for a wide character, else 1. */
unsigned utf8_cells(uint32_t character);
size_t utf8_width(Text text);

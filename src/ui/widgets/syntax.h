/* Source text in colour. One small lexer serves the C family, Rust, Go, JavaScript and scripts. */
#pragma once

#include "ui/term/surface.h"

typedef struct {
    bool hash_comments; /* else those of C */
    bool in_comment;    /* at the start of the next line */
} Syntax;

/* The state at the start of `lines[first]`, in a file of that name. */
Syntax syntax_at(Text path, const Text *lines, size_t first);

/* The cells of blank at the start of a line. */
int syntax_indentation(Text line);

/* Draws a line from column `x`, which may be negative, with its tabs expanded. Returns the column
 * after it. */
int syntax_draw(Syntax *syntax, Surface row, int x, Text line);

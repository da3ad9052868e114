/* Text being typed, with the keys of readline: arrows, Home, End, Backspace, Delete, and Ctrl with
 * A, E, B, F, D, K, U and W. It may hold several lines. A zeroed LineEditor is empty. */
#pragma once

#include "ui/term/input.h"
#include "ui/term/surface.h"

typedef struct {
    Buffer text;
    size_t caret; /* a byte offset */
} LineEditor;

/* Replaces the text, and puts the caret at its end. */
void line_editor_set(LineEditor *editor, Text text);

/* Inserts at the caret. Line ends become '\n', tabs blanks, and other controls '?'. */
void line_editor_insert(LineEditor *editor, Text text);

/* Takes a paste, a character or an editing key. It leaves Enter, Tab and Esc to the caller, and Up
 * and Down where there is no line to move to. */
bool line_editor_input(LineEditor *editor, const Input *input);

/* Draws the text in one row, scrolled so that the caret shows. */
void line_editor_draw(const LineEditor *editor, Surface row, Style style);
void line_editor_free(LineEditor *editor);

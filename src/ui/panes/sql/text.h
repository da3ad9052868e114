/* Draws SQL that is being edited: wrapped, coloured, and with the place of an error marked. */
#pragma once

#include "ui/widgets/line_editor.h"

int sql_text_rows(const LineEditor *editor, int width);

/* Scrolls so that the caret shows. `fault` is an offset in the text, or TEXT_NOT_FOUND. */
void sql_text_draw(const LineEditor *editor, Surface surface, size_t fault, bool has_caret);

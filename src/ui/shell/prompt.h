/* A question on the last row. Up and Down recall earlier answers to the same one. A zeroed Prompt
 * is closed. */
#pragma once

#include "ui/browser.h"
#include "ui/widgets/line_editor.h"

typedef struct {
    char *label, *text;
} Answered;

typedef struct {
    ReplyHandler *handler; /* NULL while it is closed */
    size_t value;
    Pane *owner;
    Buffer label;
    LineEditor editor;
    bool is_path;
    bool is_suggestion; /* the text is still the question's own */
    COLUMN(Answered) history;
    size_t recalled; /* in the history; its count while nothing is */
} Prompt;

void prompt_open(Prompt *prompt, Pane *owner, Question question);
void prompt_input(Prompt *prompt, const Input *input);
void prompt_draw(const Prompt *prompt, Surface row);
void prompt_free(Prompt *prompt);

/* Editing. The text is always valid UTF-8, so the caret can step by looking at single bytes. */
#include "ui/widgets/line_editor.h"

#include "base/alloc.h"
#include "base/utf8.h"

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t step_back(const LineEditor *editor, size_t at)
{
    while (at > 0 && continues_character(editor->text.at[--at]))
        continue;
    return at;
}

static size_t step_forward(const LineEditor *editor, size_t at)
{
    while (at < editor->text.count && continues_character(editor->text.at[++at]))
        continue;
    return at;
}

static size_t line_start(const LineEditor *editor, size_t at)
{
    while (at > 0 && editor->text.at[at - 1] != '\n')
        at--;
    return at;
}

static size_t line_end(const LineEditor *editor, size_t at)
{
    while (at < editor->text.count && editor->text.at[at] != '\n')
        at++;
    return at;
}

static size_t word_start(const LineEditor *editor, size_t at)
{
    while (at > 0 && strchr(" \n/", editor->text.at[at - 1]))
        at--;
    while (at > 0 && !strchr(" \n/", editor->text.at[at - 1]))
        at--;
    return at;
}

/* Replaces the bytes from `start` up to `end`, and leaves the caret after the new ones. */
static void replace(LineEditor *editor, size_t start, size_t end, Text with)
{
    Buffer text = { 0 };
    buffer_add(&text, text_head(buffer_text(&editor->text), start));
    buffer_add(&text, with);
    buffer_add(&text, text_from(buffer_text(&editor->text), end));
    buffer_free(&editor->text);
    editor->text = text;
    editor->caret = start + with.size;
}

void line_editor_set(LineEditor *editor, Text text)
{
    LineEditor fresh = { 0 };
    line_editor_insert(&fresh, text);
    line_editor_free(editor);
    *editor = fresh;
}

void line_editor_insert(LineEditor *editor, Text text)
{
    Buffer safe = { 0 };
    while (text.size) {
        if (text_starts(text, "\r\n"))
            text = text_from(text, 1);
        const uint32_t character = utf8_next(&text);
        if (character == '\r' || character == '\n')
            buffer_add_char(&safe, '\n');
        else
            utf8_add(&safe, character == '\t' ? ' ' : utf8_is_unsafe(character) ? '?' : character);
    }
    replace(editor, editor->caret, editor->caret, buffer_text(&safe));
    buffer_free(&safe);
}

static bool move_by_line(LineEditor *editor, bool down)
{
    const size_t start = line_start(editor, editor->caret), end = line_end(editor, editor->caret);
    if (down ? end == editor->text.count : start == 0)
        return false;
    size_t to = down ? end + 1 : line_start(editor, start - 1);
    const size_t limit = line_end(editor, to);
    for (size_t at = start; at < editor->caret && to < limit; at = step_forward(editor, at))
        to = step_forward(editor, to);
    editor->caret = to;
    return true;
}

static bool type_character(LineEditor *editor, Key key)
{
    if (key >= KEY_ARROW_UP || utf8_is_unsafe(key))
        return false;
    Buffer typed = { 0 };
    utf8_add(&typed, key);
    line_editor_insert(editor, buffer_text(&typed));
    buffer_free(&typed);
    return true;
}

static bool press(LineEditor *editor, Key key)
{
    const size_t at = editor->caret;
    switch (key) {
    case KEY_ARROW_UP: return move_by_line(editor, false);
    case KEY_ARROW_DOWN: return move_by_line(editor, true);
    case KEY_ARROW_LEFT:
    case CONTROL('b'): editor->caret = step_back(editor, at); return true;
    case KEY_ARROW_RIGHT:
    case CONTROL('f'): editor->caret = step_forward(editor, at); return true;
    case KEY_LINE_START:
    case CONTROL('a'): editor->caret = line_start(editor, at); return true;
    case KEY_LINE_END:
    case CONTROL('e'): editor->caret = line_end(editor, at); return true;
    case KEY_RUBOUT: replace(editor, step_back(editor, at), at, TEXT("")); return true;
    case KEY_DELETE:
    case CONTROL('d'): replace(editor, at, step_forward(editor, at), TEXT("")); return true;
    case CONTROL('k'): replace(editor, at, line_end(editor, at), TEXT("")); return true;
    case CONTROL('u'): replace(editor, line_start(editor, at), at, TEXT("")); return true;
    case CONTROL('w'): replace(editor, word_start(editor, at), at, TEXT("")); return true;
    default: return type_character(editor, key);
    }
}

bool line_editor_input(LineEditor *editor, const Input *input)
{
    if (input->kind == INPUT_PASTE)
        line_editor_insert(editor, input->paste);
    return input->kind == INPUT_PASTE || (input->kind == INPUT_KEY && press(editor, input->key));
}

void line_editor_draw(const LineEditor *editor, Surface row, Style style)
{
    const Text text = buffer_text(&editor->text);
    const int caret = (int)utf8_width(text_head(text, editor->caret));
    const int shift = MAX(caret - row.width + 1, 0);
    surface_text(row, -shift, 0, style, text);
    surface_caret(row, caret - shift, 0);
}

void line_editor_free(LineEditor *editor)
{
    buffer_free(&editor->text);
    editor->caret = 0;
}

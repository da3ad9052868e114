/* One walk over the tokens both measures and draws. Lines break between tokens where they can. */
#include "ui/panes/sql/text.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "sql/parse/assist.h"

typedef struct {
    const LineEditor *editor;
    const Surface *surface; /* NULL to measure */
    int width;
    int x, y;
    int caret_x, caret_y;
} Pen;

static Role role_of(SqlToken token)
{
    switch (token.kind) {
    case TOKEN_NUMBER: return ROLE_NUMBER;
    case TOKEN_QUOTED: return ROLE_STRING;
    case TOKEN_COMMENT: return ROLE_COMMENT;
    default: return sql_is_keyword(token) ? ROLE_KEYWORD : ROLE_TEXT;
    }
}

static void break_line(Pen *pen)
{
    pen->x = 0;
    pen->y++;
}

static void note_caret(Pen *pen, const char *at)
{
    if (at == buffer_string(&pen->editor->text) + pen->editor->caret) {
        pen->caret_x = pen->x;
        pen->caret_y = pen->y;
    }
}

static void write_text(Pen *pen, Text text, Role role)
{
    while (text.size) {
        const char *at = text.at;
        const uint32_t character = utf8_next(&text);
        const int cells = (int)utf8_cells(character);
        if (character != '\n' && pen->x + cells > pen->width)
            break_line(pen);
        note_caret(pen, at);
        if (character == '\n') {
            break_line(pen);
            continue;
        }
        if (pen->surface)
            surface_put(*pen->surface, pen->x, pen->y, surface_style(*pen->surface, role),
                        character);
        pen->x += cells;
    }
}

static void write_all(Pen *pen, size_t fault)
{
    const Text sql = buffer_text(&pen->editor->text);
    for (Text rest = sql; rest.size;) {
        const char *blanks = rest.at;
        const SqlToken token = sql_token_or_comment(&rest);
        write_text(pen, (Text){ blanks, (size_t)(token.text.at - blanks) }, ROLE_TEXT);
        const size_t cells = utf8_width(token.text);
        if (cells < (size_t)pen->width / 2 && pen->x + (int)cells > pen->width)
            break_line(pen);
        const size_t offset = (size_t)(token.text.at - sql.at);
        const bool at_fault = fault >= offset && fault < offset + token.text.size;
        write_text(pen, token.text, at_fault ? ROLE_ERROR : role_of(token));
    }
    note_caret(pen, sql.at + sql.size);
}

/* The last column is kept for the caret. */
static Pen measure(const LineEditor *editor, int width)
{
    Pen pen = { .editor = editor, .width = MAX(1, width - 1) };
    write_all(&pen, TEXT_NOT_FOUND);
    return pen;
}

int sql_text_rows(const LineEditor *editor, int width)
{
    return measure(editor, width).y + 1;
}

void sql_text_draw(const LineEditor *editor, Surface surface, size_t fault, bool has_caret)
{
    const Pen measured = measure(editor, surface.width);
    Pen pen = { editor, &surface, measured.width,
                .y = MIN(0, surface.height - 1 - measured.caret_y) };
    write_all(&pen, fault);
    if (has_caret)
        surface_caret(surface, pen.caret_x, pen.caret_y);
}

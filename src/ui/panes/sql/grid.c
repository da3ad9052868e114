/* Lays out and draws the visible cells. */
#include "ui/panes/sql/grid.h"

#include "base/alloc.h"
#include "base/csv.h"

enum { GAP = 2, NARROWEST_TEXT = 12 };

/* How wide text columns may be, so that the visible ones fit if that leaves them legible. */
static size_t text_limit(const SqlGrid *grid, const SqlRows *rows, size_t width)
{
    const size_t least = MAX((size_t)NARROWEST_TEXT, width / 3);
    for (size_t limit = width;; limit--) {
        size_t needed = 0;
        for (size_t i = grid->first_column; i < rows->columns.count; i++)
            needed +=
                GAP + (rows->columns.at[i].is_numeric ? rows->columns.at[i].width
                                                      : MIN(rows->columns.at[i].width, limit));
        if (needed <= width + GAP || limit <= least)
            return limit;
    }
}

static void draw_value(Surface field, int y, SqlValue value, Role role, bool right, Buffer *text)
{
    buffer_cut(text, 0);
    sql_value_describe(value, text);
    const Style style = surface_style(field, value.type == SQL_NULL ? ROLE_FAINT : role);
    if (right)
        surface_fit_right(field, 0, y, field.width, style, buffer_text(text));
    else
        surface_fit(field, 0, y, field.width, style, buffer_text(text));
}

static void draw_column(const SqlGrid *grid, const SqlRows *rows, size_t index, Surface field)
{
    const SqlResultColumn *column = &rows->columns.at[index];
    Buffer text = { 0 };
    draw_value(field, 0, sql_text(column->name), ROLE_HEADING, column->is_numeric, &text);
    for (int y = 1; y < field.height && grid->scroll.top + (size_t)y <= rows->count; y++)
        draw_value(field, y, sql_rows_value(rows, grid->scroll.top + (size_t)y - 1, index),
                   ROLE_TEXT, column->is_numeric, &text);
    buffer_free(&text);
}

/* Returns whether all fit. A number is shown whole or not at all, and the column that was scrolled
 * to gets all the room that it needs. */
static bool draw_columns(const SqlGrid *grid, const SqlRows *rows, Surface surface)
{
    const size_t limit = text_limit(grid, rows, (size_t)surface.width);
    int x = 0;
    for (size_t i = grid->first_column; i < rows->columns.count; i++) {
        const SqlResultColumn *column = &rows->columns.at[i];
        const bool is_first = i == grid->first_column;
        const bool whole = column->is_numeric || (is_first && i > 0);
        const int width = (int)MIN(column->width, whole ? (size_t)surface.width : limit);
        const int least = column->is_numeric ? width : MIN(width, (int)NARROWEST_TEXT);
        if (!is_first && x + least > surface.width)
            return false;
        draw_column(grid, rows, i, surface_part(surface, x, 0, width, surface.height));
        x += width + GAP;
    }
    return true;
}

void sql_grid_draw(SqlGrid *grid, const SqlRows *rows, const Browser *browser, Surface surface,
                   Style cursor)
{
    grid->scroll.count = rows->count;
    scroll_fit(&grid->scroll, surface.height - 1);
    const Style arrow = surface_style(surface, ROLE_KEY);
    if (!draw_columns(grid, rows, surface_part(surface, 1, 0, surface.width - 2, surface.height)))
        surface_put(surface, surface.width - 1, 0, arrow, U'›');
    if (grid->first_column > 0)
        surface_put(surface, 0, 0, arrow, U'‹');
    if (rows->count)
        surface_tint(surface, 0, 1 + (int)(grid->scroll.cursor - grid->scroll.top), surface.width,
                     cursor);
    for (int y = 1; y < surface.height; y++)
        browser_tint_matches(browser, surface, y);
}

static Buffer describe_row(const SqlRows *rows, size_t row)
{
    Buffer text = { 0 };
    for (size_t i = 0; i < rows->columns.count; i++) {
        if (i > 0)
            buffer_add_char(&text, '\t');
        const SqlValue value = sql_rows_value(rows, row, i);
        if (value.type == SQL_TEXT)
            tsv_add_text(&text, value.text);
        else
            sql_value_describe(value, &text);
    }
    return text;
}

static bool row_matches(const Browser *browser, const void *rows, size_t row)
{
    Buffer text = describe_row(rows, row);
    const bool matches = browser_matches(browser, buffer_text(&text));
    buffer_free(&text);
    return matches;
}

bool sql_grid_act(SqlGrid *grid, const SqlRows *rows, Browser *browser, Action action)
{
    grid->scroll.count = rows->count;
    if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        grid->first_column -= action == ACTION_LEFT && grid->first_column > 0;
        grid->first_column +=
            action == ACTION_RIGHT && grid->first_column + 1 < rows->columns.count;
        return true;
    }
    if (action == ACTION_COPY && grid->scroll.cursor < rows->count) {
        Buffer text = describe_row(rows, grid->scroll.cursor);
        browser_copy(browser, buffer_text(&text));
        buffer_free(&text);
        return true;
    }
    return scroll_act(&grid->scroll, action) ||
           scroll_search(&grid->scroll, browser, action, row_matches, rows);
}

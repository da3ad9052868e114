/* The table widget. */
#include "ui/table_view.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { MARGIN = 1, CELL_LIMIT = 4096, USUAL_NUMBER_WIDTH = 6, WIDE_COLUMN_NEED = 26 };

static const TableColumn *column_of(const TableView *view, size_t column)
{
    return &view->table->columns.at[column];
}

/* What identifies a row from one table to the next: its cells that are not measurements. */
static uint64_t row_key(const Table *table, size_t row)
{
    uint64_t key = 0;
    for (size_t column = 0; column < table->columns.count; column++) {
        const CellType type = table->columns.at[column].type;
        if (!cell_is_text(type) && type != CELL_INTEGER && type != CELL_ADDRESS)
            continue;
        if (type == CELL_INTEGER && table->columns.at[column].flags & COLUMN_DATA_ONLY)
            continue;
        const Cell cell = table_cell(table, row, column);
        if (!cell.missing)
            key = key * 0x9E3779B97F4A7C15u +
                  (cell_is_text(type) ? text_hash(cell.text) : (uint64_t)cell.integer);
    }
    return key;
}

static void set_mark(TableView *view, size_t row, bool marked)
{
    column_put(&view->marks, row, marked);
    while (view->marks.count && !*column_last(&view->marks))
        view->marks.count--;
}

static bool is_marked(const TableView *view, size_t row)
{
    return row < view->marks.count && view->marks.at[row];
}

void table_view_set(TableView *view, Table *table)
{
    Map marked = { 0 };
    const size_t old_row = table_view_row(view);
    const uint64_t cursor_key = old_row == NO_ID ? 0 : row_key(view->table, old_row);
    for (size_t row = 0; view->table && row < view->marks.count; row++)
        if (view->marks.at[row])
            map_put(&marked, row_key(view->table, row), 0, true);
    column_free(&view->marks);
    view->table = table;
    view->scroll.count = table ? table->row_count : 0;
    const size_t sorted =
        table && view->sort_key ? table_find_column(table, view->sort_key) : NO_ID;
    if (sorted != NO_ID)
        table_sort(table, sorted, view->reversed);
    /* A cursor that was never moved stays at the top. */
    bool seeking = cursor_key && view->scroll.cursor;
    for (size_t at = 0; at < view->scroll.count && (seeking || marked.used); at++) {
        const uint64_t key = row_key(table, table_row(table, at));
        if (seeking && key == cursor_key) {
            scroll_jump(&view->scroll, at);
            seeking = false;
        }
        if (marked.used && map_remove(&marked, key, 0) != NO_ID)
            set_mark(view, table_row(table, at), true);
    }
    map_free(&marked);
}

void table_view_free(TableView *view)
{
    column_free(&view->marks);
    column_free(&view->widths);
    column_free(&view->widest);
    free(view->sort_key);
    *view = (TableView){ 0 };
}

void table_view_set_order(TableView *view, const char *order)
{
    free(view->sort_key);
    view->reversed = order[0] == '-';
    view->sort_key = alloc_string(order + view->reversed);
}

void table_view_print_order(const TableView *view, Buffer *flags)
{
    if (!view->sort_key)
        return;
    buffer_printf(flags, " --sort %s", view->reversed ? "-" : "");
    flag_quote(flags, text_of(view->sort_key));
}

size_t table_view_row(const TableView *view)
{
    if (!view->table || !view->table->row_count)
        return NO_ID;
    return table_row(view->table, MIN(view->scroll.cursor, view->table->row_count - 1));
}

void table_view_go_to_row(TableView *view, size_t row)
{
    for (size_t at = 0; view->table && at < view->table->row_count; at++) {
        if (table_row(view->table, at) == row) {
            scroll_jump(&view->scroll, at);
            return;
        }
    }
}

IdColumn table_view_chosen(const TableView *view)
{
    IdColumn rows = { 0 };
    for (size_t row = 0; row < view->marks.count; row++)
        if (view->marks.at[row])
            column_push(&rows, (uint32_t)row);
    if (!rows.count && table_view_row(view) != NO_ID)
        column_push(&rows, (uint32_t)table_view_row(view));
    return rows;
}

int table_view_column_x(const TableView *view, size_t column)
{
    size_t x = MARGIN;
    for (size_t i = 0; i < column; i++)
        x += view->widths.at[i] ? view->widths.at[i] + TABLE_GAP : 0;
    return (int)x + (column == view->wide ? view->gutter : 0);
}

static void draw_titles(const TableView *view, Surface surface)
{
    const Table *table = view->table;
    const Style heading = surface_style(surface, ROLE_HEADING);
    for (size_t column = 0; column < table->columns.count; column++) {
        const int x = table_view_column_x(view, column), width = (int)view->widths.at[column];
        const Text title = text_of(column_of(view, column)->title);
        const bool is_sorted = column == table->sort_column && width;
        const Style style = style_with(heading, is_sorted ? STYLE_BOLD : 0);
        int end = x + width;
        if (cell_is_text(column_of(view, column)->type))
            end = surface_fit(surface, x, 0, width, style, title);
        else
            surface_fit_right(surface, x, 0, width, style, title);
        if (is_sorted)
            surface_put(surface, end, 0, heading, table->reversed ? U'▴' : U'▾');
    }
}

static Surface fit_rows(TableView *view, Surface surface)
{
    view->heading_rows =
        !view->headless && (surface.height > 2 || view->table->row_count < (size_t)surface.height);
    const Surface body =
        surface_part(surface, 0, view->heading_rows, surface.width, surface.height);
    view->scroll.count = view->table->row_count;
    scroll_fit(&view->scroll, body.height);
    column_resize(&view->widths, view->table->columns.count);
    return body;
}

static size_t visible_rows(const TableView *view)
{
    return MIN(view->scroll.count - view->scroll.top, (size_t)view->scroll.height);
}

Surface table_view_begin(TableView *view, Surface surface)
{
    const Surface body = fit_rows(view, surface);
    table_layout(view->table, view->scroll.top, visible_rows(view),
                 (size_t)MAX(surface.width - 2 * MARGIN, 1), view->widths.at);
    if (view->heading_rows)
        draw_titles(view, surface);
    return body;
}

/* A column never narrows again, so that what follows it stays put while the rows scroll. */
static size_t steady_width(TableView *view, size_t column)
{
    const TableColumn *about = column_of(view, column);
    size_t width = column < view->widest.count ? view->widest.at[column] : 0;
    if (!view->headless)
        width = MAX(width, utf8_width(text_of(about->title)));
    if (about->type == CELL_AMOUNT || about->type == CELL_SHARE)
        width = MAX(width, (size_t)USUAL_NUMBER_WIDTH);
    Buffer text = { 0 };
    for (size_t i = 0; i < visible_rows(view); i++) {
        buffer_cut(&text, 0);
        table_format(view->table, table_row(view->table, view->scroll.top + i), column, CELL_LIMIT,
                     false, &text);
        width = MAX(width, utf8_width(buffer_text(&text)));
    }
    buffer_free(&text);
    column_put(&view->widest, column, width);
    return width;
}

/* From the right, optional columns first; the first column, a change and a line number stay. */
static void drop_columns(TableView *view, size_t wide, int limit)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t column = wide; column-- > 0 && table_view_column_x(view, wide) > limit;) {
            const TableColumn *about = column_of(view, column);
            const bool stays = table_view_column_x(view, column) == MARGIN ||
                               about->type == CELL_CHANGE || about->type == CELL_INTEGER;
            if (pass ? !stays : about->flags & COLUMN_OPTIONAL)
                view->widths.at[column] = 0;
        }
    }
}

Surface table_view_begin_until(TableView *view, Surface surface, size_t wide)
{
    const Surface body = fit_rows(view, surface);
    view->wide = wide;
    for (size_t column = 0; column < view->widths.count; column++)
        view->widths.at[column] =
            column < wide && !(column_of(view, column)->flags & COLUMN_DATA_ONLY)
                ? steady_width(view, column)
                : 0;
    drop_columns(
        view, wide,
        MAX(surface.width - (view->need ? view->need : WIDE_COLUMN_NEED), surface.width / 2));
    view->widths.at[wide] = (size_t)MAX(surface.width - table_view_column_x(view, wide), 0);
    if (view->heading_rows)
        draw_titles(view, surface);
    return body;
}

static Role cell_role(const TableView *view, size_t row, size_t column)
{
    const CellType type = column_of(view, column)->type;
    const Cell cell = table_cell(view->table, row, column);
    if (cell.missing || table_style(view->table, row).dim)
        return ROLE_FAINT;
    if (type != CELL_AMOUNT && type != CELL_CHANGE)
        return ROLE_TEXT;
    if (!cell.integer)
        return ROLE_FAINT;
    return type == CELL_AMOUNT ? ROLE_TEXT : cell.integer > 0 ? ROLE_WORSE : ROLE_BETTER;
}

void table_view_draw_cell(const TableView *view, Surface field, size_t row, size_t column)
{
    const TableColumn *about = column_of(view, column);
    const size_t depth = about->flags & COLUMN_INDENTED ? table_style(view->table, row).depth : 0;
    const int indent = (int)MIN(2 * depth, (size_t)field.width / 2);
    const Style style = surface_style(field, cell_role(view, row, column));
    Buffer text = { 0 };
    if (field.width > 0)
        table_format(view->table, row, column, (size_t)(field.width - indent), false, &text);
    if (cell_is_text(about->type))
        surface_text(field, indent, 0, style, buffer_text(&text));
    else
        surface_fit_right(field, 0, 0, field.width, style, buffer_text(&text));
    buffer_free(&text);
}

void table_view_draw_cells(const TableView *view, Surface line, size_t row, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        const int x = table_view_column_x(view, column), width = (int)view->widths.at[column];
        if (width)
            table_view_draw_cell(view, surface_part(line, x, 0, width, 1), row, column);
    }
}

void table_view_finish_row(const TableView *view, const Pane *pane, Surface line, size_t position)
{
    if (is_marked(view, table_row(view->table, position))) {
        surface_put(line, 0, 0, PLAIN, U'•');
        surface_tint(line, 0, 0, line.width, surface_style(line, ROLE_MARK));
    }
    if (position == view->scroll.cursor && (pane_has_focus(pane) || !view->shy))
        surface_tint(line, 0, 0, line.width, pane_cursor_style(pane));
    surface_tint_matches(line, 0, buffer_text(&pane->browser->search),
                         surface_style(line, ROLE_MATCH));
    const bool is_listing = view->gutter;
    if (!is_listing && position + 1 == view->scroll.top + (size_t)view->scroll.height &&
        position + 1 < view->scroll.count)
        surface_put(line, line.width - 1, 0, surface_style(line, ROLE_KEY), U'↓');
}

static void tint_names(const TableView *view, const Config *config, Surface line, size_t row)
{
    for (size_t column = 0; column < view->widths.count; column++) {
        const Cell cell = column_of(view, column)->type == CELL_NAME
                              ? table_cell(view->table, row, column)
                              : MISSING_CELL;
        const Colour colour =
            cell.missing ? DEFAULT_COLOUR : config_function_colour(config, cell.text);
        if (colour != DEFAULT_COLOUR)
            surface_tint(line, table_view_column_x(view, column), 0, (int)view->widths.at[column],
                         style_with(style_ink(colour), STYLE_BOLD));
    }
}

void table_view_draw(TableView *view, const Pane *pane, Surface surface)
{
    if (!view->table)
        return;
    const Surface body = table_view_begin(view, surface);
    size_t position = view->scroll.top;
    for (int y = 0; y < body.height && position < view->scroll.count; y++, position++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        table_view_draw_cells(view, line, table_row(view->table, position),
                              view->table->columns.count);
        tint_names(view, &pane->browser->config, line, table_row(view->table, position));
        table_view_finish_row(view, pane, line, position);
    }
}

static bool row_matches(const Browser *browser, const void *context, size_t position)
{
    const Table *table = context;
    for (size_t column = 0; column < table->columns.count; column++) {
        if (!cell_is_text(table->columns.at[column].type))
            continue;
        const Cell cell = table_cell(table, table_row(table, position), column);
        if (!cell.missing && browser_matches(browser, cell.text))
            return true;
    }
    return false;
}

static void sort_by(TableView *view, size_t column, bool reversed)
{
    const size_t row = table_view_row(view);
    free(view->sort_key);
    view->sort_key = alloc_string(column_of(view, column)->key);
    view->reversed = reversed;
    table_sort(view->table, column, reversed);
    if (view->scroll.cursor)
        table_view_go_to_row(view, row);
}

/* A share orders the rows just as the amount before it does. */
static bool is_worth_sorting(const TableView *view, size_t column)
{
    const TableColumn *about = column_of(view, column);
    if (column >= view->widths.count || !view->widths.at[column])
        return false;
    return about->type != CELL_SHARE || !column || about[-1].type != CELL_AMOUNT;
}

static void sort_by_next(TableView *view)
{
    const size_t count = view->table->columns.count;
    const size_t start = view->table->sort_column == NO_ID ? 0 : view->table->sort_column + 1;
    for (size_t i = 0; i < count; i++) {
        if (is_worth_sorting(view, (start + i) % count)) {
            sort_by(view, (start + i) % count, false);
            return;
        }
    }
}

static void copy_row(const TableView *view, Browser *browser, size_t row)
{
    Buffer line = { 0 };
    for (size_t column = 0; column < view->table->columns.count; column++) {
        if (column_of(view, column)->flags & COLUMN_DATA_ONLY)
            continue;
        if (line.count)
            buffer_add(&line, TEXT("  "));
        table_format(view->table, row, column, CELL_LIMIT, true, &line);
    }
    browser_copy(browser, buffer_text(&line));
    buffer_free(&line);
}

bool table_view_act(TableView *view, Pane *pane, Action action)
{
    const size_t row = table_view_row(view);
    if (row == NO_ID)
        return false;
    Table *table = view->table;
    view->scroll.count = table->row_count;
    if (action == ACTION_COPY) {
        copy_row(view, pane->browser, row);
    } else if (action == ACTION_MARK && view->markable) {
        set_mark(view, row, !is_marked(view, row));
        scroll_act(&view->scroll, ACTION_DOWN);
    } else if (action == ACTION_SORT && !view->fixed_order) {
        sort_by_next(view);
    } else if (action == ACTION_REVERSE && !view->fixed_order && table->sort_column != NO_ID) {
        sort_by(view, table->sort_column, !table->reversed);
    } else {
        return scroll_act(&view->scroll, action) ||
               scroll_search(&view->scroll, pane->browser, action, row_matches, table);
    }
    return true;
}

static bool click_title(TableView *view, int x)
{
    for (size_t column = MIN(view->widths.count, view->table->columns.count); column-- > 0;) {
        if (view->widths.at[column] && x >= table_view_column_x(view, column) - MARGIN) {
            sort_by(view, column, column == view->table->sort_column && !view->table->reversed);
            return true;
        }
    }
    return false;
}

bool table_view_mouse(TableView *view, Mouse mouse)
{
    const bool on_titles = mouse.y == 0 && view->heading_rows;
    if (!view->table ||
        (mouse.kind != MOUSE_PRESS && (mouse.kind != MOUSE_DOUBLE_CLICK || !on_titles)))
        return false;
    if (on_titles)
        return view->fixed_order || click_title(view, mouse.x);
    if (!scroll_click(&view->scroll, mouse.y - view->heading_rows))
        return false;
    if (mouse.modified && view->markable)
        set_mark(view, table_view_row(view), !is_marked(view, table_view_row(view)));
    return true;
}

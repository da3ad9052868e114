/* Fits a table widget's columns into its width, and draws them. */
#include <math.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/table.h"

enum { USUAL_NUMBER_WIDTH = 6, WIDE_COLUMN_NEED = 26 };
enum { SHORTEST_BAR = 4, LONGEST_BAR = 16, CELLS_PER_BAR_CELL = 9, SLIVER = 200 };

int table_widget_column_x(const TableWidget *view, size_t column)
{
    size_t x = TABLE_MARGIN;
    for (size_t i = 0; i < column; i++)
        x += view->widths.at[i] ? view->widths.at[i] + TABLE_GAP : 0;
    return (int)x + (column > view->bar.after ? view->bar.width : 0);
}

static void draw_titles(const TableWidget *view, Surface surface)
{
    const Table *table = view->table;
    const Style heading = surface_style(surface, ROLE_HEADING);
    for (size_t column = 0; column < table->columns.count; column++) {
        const int x = table_widget_column_x(view, column), width = (int)view->widths.at[column];
        const Text title = text_of(table_widget_column(view, column)->title);
        const bool is_sorted = column == table->sort_column && width;
        const Style style = style_with(heading, is_sorted ? STYLE_BOLD : 0);
        int end = x + width;
        if (cell_is_text(table_widget_column(view, column)->type))
            end = surface_fit(surface, x, 0, width, style, title);
        else
            surface_fit_right(surface, x, 0, width, style, title);
        if (is_sorted)
            surface_put(surface, end, 0, heading, table->reversed ? U'▴' : U'▾');
    }
}

static Surface fit_rows(TableWidget *view, Surface surface)
{
    view->heading_rows =
        !view->headless && (surface.height > 2 || view->table->row_count < (size_t)surface.height);
    const Surface body =
        surface_part(surface, 0, view->heading_rows, surface.width, surface.height);
    view->table->on_screen = true;
    view->scroll.count = view->table->row_count;
    scroll_fit(&view->scroll, body.height);
    column_resize(&view->widths, view->table->columns.count);
    return body;
}

static size_t visible_rows(const TableWidget *view)
{
    return MIN(view->scroll.count - view->scroll.top, (size_t)view->scroll.height);
}

static double size_at(const TableWidget *view, size_t position)
{
    const Cell cell = table_cell(view->table, table_row(view->table, position), view->bar.column);
    return cell.missing ? 0 : fabs((double)cell.integer);
}

/* One scale holds for all rows. A sorted table has its largest amount at one end. */
static void plan_bar(TableWidget *view, int width)
{
    const Table *table = view->table;
    const bool is_sorted = table->sort_column != NO_ID;
    const size_t column = is_sorted ? table->sort_column : 0;
    view->bar.width = 0;
    if (!table->row_count || !table->columns.count || !(is_sorted || view->peak > 0))
        return;
    const TableColumn *about = table_widget_column(view, column);
    if ((about->type != CELL_AMOUNT && about->type != CELL_CHANGE) ||
        about->flags & COLUMN_DATA_ONLY)
        return;
    const bool has_share = column + 1 < table->columns.count && about[1].type == CELL_SHARE;
    view->bar.column = column;
    view->bar.after = column + has_share;
    view->bar.full = view->peak;
    if (is_sorted)
        view->bar.full =
            MAX(view->peak, MAX(size_at(view, 0), size_at(view, table_position_count(table) - 1)));
    for (size_t i = 0; i < visible_rows(view); i++)
        view->bar.full = MAX(view->bar.full, size_at(view, view->scroll.top + i));
    const int length = width / CELLS_PER_BAR_CELL / (view->is_listing ? 2 : 1);
    if (view->bar.full > 0)
        view->bar.width = MIN(MAX(length, SHORTEST_BAR), LONGEST_BAR);
}

static void lay_out(TableWidget *view, int width)
{
    table_layout(view->table, view->scroll.top, visible_rows(view),
                 (size_t)MAX(width - 2 * TABLE_MARGIN - view->bar.width, 1), view->widths.at);
}

static bool cuts_text(const TableWidget *view, size_t column)
{
    for (size_t i = 0; i < visible_rows(view); i++) {
        const Cell cell =
            table_cell(view->table, table_row(view->table, view->scroll.top + i), column);
        if (!cell.missing && utf8_width(cell.text) > view->widths.at[column])
            return true;
    }
    return false;
}

/* Whether a column that matters is gone, or has text that is cut too short. */
static bool is_cramped(const TableWidget *view)
{
    const size_t count = view->widths.count, top = view->scroll.top;
    for (size_t column = 0; column < count; column++) {
        const TableColumn *about = table_widget_column(view, column);
        const size_t cells = view->widths.at[column];
        const bool is_cut =
            cell_is_text(about->type) && cells < WIDE_COLUMN_NEED && cuts_text(view, column);
        if (!(about->flags & COLUMN_OPTIONAL) && (!cells || is_cut) &&
            !table_leaves_out(view->table, column, top, top + visible_rows(view)))
            return true;
    }
    return !view->widths.at[view->bar.column];
}

Surface table_widget_begin(TableWidget *view, Surface surface)
{
    const Surface body = fit_rows(view, surface);
    plan_bar(view, surface.width);
    lay_out(view, surface.width);
    if (view->bar.width && is_cramped(view)) {
        view->bar.width = 0;
        lay_out(view, surface.width);
    }
    if (view->heading_rows)
        draw_titles(view, surface);
    return body;
}

/* A column never narrows again, so that what follows it stays put while the rows scroll. */
static size_t steady_width(TableWidget *view, size_t column)
{
    const TableColumn *about = table_widget_column(view, column);
    size_t width = column < view->widest.count ? view->widest.at[column] : 0;
    if (!view->headless)
        width = MAX(width, utf8_width(text_of(about->title)));
    if (about->type == CELL_AMOUNT || about->type == CELL_SHARE)
        width = MAX(width, (size_t)USUAL_NUMBER_WIDTH);
    Buffer text = { 0 };
    for (size_t i = 0; i < visible_rows(view); i++) {
        buffer_cut(&text, 0);
        table_format(view->table, table_row(view->table, view->scroll.top + i), column,
                     TABLE_CELL_LIMIT, false, &text);
        width = MAX(width, utf8_width(buffer_text(&text)));
    }
    buffer_free(&text);
    column_put(&view->widest, column, width);
    return width;
}

/* Each pass drops more: optional columns; the share that a bar repeats; all but the first column, a
 * change and a line number. */
enum { DROP_OPTIONAL, DROP_SHARE, DROP_MOST, DROP_PASSES };

static bool may_drop(const TableWidget *view, size_t column, int pass)
{
    const TableColumn *about = table_widget_column(view, column);
    if (pass == DROP_OPTIONAL)
        return about->flags & COLUMN_OPTIONAL;
    if (table_widget_column_x(view, column) == TABLE_MARGIN)
        return false;
    if (pass == DROP_SHARE)
        return view->bar.width && about->type == CELL_SHARE;
    return about->type != CELL_CHANGE && about->type != CELL_INTEGER;
}

/* From the right, and the bar last. */
static void drop_columns(TableWidget *view, size_t wide, int limit)
{
    for (int pass = 0; pass < DROP_PASSES; pass++)
        for (size_t column = wide; column-- > 0 && table_widget_column_x(view, wide) > limit;)
            if (may_drop(view, column, pass))
                view->widths.at[column] = 0;
    if (table_widget_column_x(view, wide) > limit)
        view->bar.width = 0;
}

Surface table_widget_begin_until(TableWidget *view, Surface surface, size_t wide)
{
    const Surface body = fit_rows(view, surface);
    plan_bar(view, surface.width);
    for (size_t column = 0; column < view->widths.count; column++)
        view->widths.at[column] =
            column < wide && !(table_widget_column(view, column)->flags & COLUMN_DATA_ONLY)
                ? steady_width(view, column)
                : 0;
    drop_columns(
        view, wide,
        MAX(surface.width - (view->need ? view->need : WIDE_COLUMN_NEED), surface.width / 2));
    view->widths.at[wide] = (size_t)MAX(surface.width - table_widget_column_x(view, wide), 0);
    if (view->heading_rows)
        draw_titles(view, surface);
    return body;
}

static Role cell_role(const TableWidget *view, size_t row, size_t column)
{
    const CellType type = table_widget_column(view, column)->type;
    const Cell cell = table_cell(view->table, row, column);
    if (cell.missing || table_style(view->table, row).dim)
        return ROLE_FAINT;
    if (type != CELL_AMOUNT && type != CELL_CHANGE)
        return ROLE_TEXT;
    if (!cell.integer)
        return ROLE_FAINT;
    return type == CELL_AMOUNT ? ROLE_TEXT : cell.integer > 0 ? ROLE_WORSE : ROLE_BETTER;
}

static void draw_cell(const TableWidget *view, Surface field, size_t row, size_t column)
{
    const TableColumn *about = table_widget_column(view, column);
    const size_t depth = about->flags & COLUMN_INDENTED ? table_style(view->table, row).depth : 0;
    const int indent = (int)MIN(2 * depth, (size_t)field.width / 2);
    const Style style = surface_style(field, cell_role(view, row, column));
    Buffer text = { 0 };
    if (field.width > 0)
        table_format(view->table, row, column, (size_t)(field.width - indent), false, &text);
    if (about->type == CELL_NAME)
        function_label_draw_text(field, indent, buffer_text(&text),
                                 table_style(view->table, row).origin, style);
    else if (cell_is_text(about->type))
        surface_text(field, indent, 0, style, buffer_text(&text));
    else
        surface_fit_right(field, 0, 0, field.width, style, buffer_text(&text));
    buffer_free(&text);
}

static void draw_bar(const TableWidget *view, Surface line, size_t row)
{
    const Cell cell = table_cell(view->table, row, view->bar.column);
    const double share = cell.missing ? 0 : fabs((double)cell.integer) / view->bar.full;
    Role role = cell_role(view, row, view->bar.column);
    if (role == ROLE_TEXT)
        role = !view->is_listing ? ROLE_GRAPH : share >= 0.5 ? ROLE_HOT : ROLE_WARM;
    const int x = table_widget_column_x(view, view->bar.after + 1) - view->bar.width - 1;
    const Style style = style_over(surface_style_at(line, x, 0), surface_style(line, role));
    if (share * SLIVER >= 1)
        surface_bar(line, x, 0, view->bar.width, style, share);
}

void table_widget_draw_cells(const TableWidget *view, Surface line, size_t row, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        const int x = table_widget_column_x(view, column), width = (int)view->widths.at[column];
        if (width)
            draw_cell(view, surface_part(line, x, 0, width, 1), row, column);
    }
    if (view->bar.width && !view->is_listing)
        draw_bar(view, line, row);
}

void table_widget_finish_row(const TableWidget *view, const Pane *pane, Surface line,
                             size_t position)
{
    if (table_widget_is_marked(view, table_row(view->table, position))) {
        surface_put(line, 0, 0, PLAIN, U'•');
        surface_tint(line, 0, 0, line.width, surface_style(line, ROLE_MARK));
    }
    if (position == view->scroll.cursor && (pane_has_focus(pane) || !view->shy))
        surface_tint(line, 0, 0, line.width, pane_cursor_style(pane));
    browser_tint_matches(pane->browser, line, 0);
    /* A hot line stays red under the cursor. */
    if (view->bar.width && view->is_listing)
        draw_bar(view, line, table_row(view->table, position));
    if (!view->is_listing && position + 1 == view->scroll.top + (size_t)view->scroll.height &&
        position + 1 < view->scroll.count)
        surface_put(line, line.width - 1, 0, surface_style(line, ROLE_KEY), U'↓');
    if (!view->is_listing && position && position == view->scroll.top)
        surface_put(line, line.width - 1, 0, surface_style(line, ROLE_KEY), U'↑');
}

static void tint_names(const TableWidget *view, const Config *config, Surface line, size_t row)
{
    for (size_t column = 0; column < view->widths.count; column++) {
        const Cell cell = table_widget_column(view, column)->type == CELL_NAME
                              ? table_cell(view->table, row, column)
                              : MISSING_CELL;
        const Colour colour =
            cell.missing ? DEFAULT_COLOUR : config_function_colour(config, cell.text);
        if (colour != DEFAULT_COLOUR)
            surface_tint(line, table_widget_column_x(view, column), 0, (int)view->widths.at[column],
                         style_with(style_ink(colour), STYLE_BOLD));
    }
}

void table_widget_draw(TableWidget *view, const Pane *pane, Surface surface)
{
    if (!view->table)
        return;
    const Surface body = table_widget_begin(view, surface);
    size_t position = view->scroll.top;
    for (int y = 0; y < body.height && position < view->scroll.count; y++, position++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        table_widget_draw_cells(view, line, table_row(view->table, position),
                                view->table->columns.count);
        tint_names(view, &pane->browser->config, line, table_row(view->table, position));
        table_widget_finish_row(view, pane, line, position);
    }
}

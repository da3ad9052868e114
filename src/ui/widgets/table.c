/* A table widget's cursor, marks and order, and the keys and clicks that change them. */
#include "ui/widgets/table.h"

#include "base/alloc.h"

/* What identifies a row from one table to the next: its cells that are not measurements. */
static uint64_t row_key(const Table *table, size_t row)
{
    uint64_t key = 0;
    for (size_t column = 0; column < table->columns.count; column++) {
        const CellType type = table->columns.at[column].type;
        if (!cell_is_text(type) && type != CELL_INTEGER && type != CELL_ADDRESS)
            continue;
        const unsigned flags = table->columns.at[column].flags;
        if (flags & COLUMN_SHOWN_ONLY || (type == CELL_INTEGER && flags & COLUMN_DATA_ONLY))
            continue;
        const Cell cell = table_cell(table, row, column);
        if (!cell.missing)
            key = key * 0x9E3779B97F4A7C15u +
                  (cell_is_text(type) ? text_hash(cell.text) : (uint64_t)cell.integer);
    }
    return key;
}

static void set_mark(TableWidget *view, size_t row, bool marked)
{
    column_put(&view->marks, row, marked);
    while (view->marks.count && !*column_last(&view->marks))
        view->marks.count--;
}

void table_widget_set(TableWidget *view, Table *table)
{
    Map marked = { 0 };
    const size_t old_row = table_widget_row(view);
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

void table_widget_free(TableWidget *view)
{
    column_free(&view->marks);
    column_free(&view->widths);
    column_free(&view->widest);
    free(view->sort_key);
    *view = (TableWidget){ 0 };
}

void table_widget_set_order(TableWidget *view, const char *order)
{
    free(view->sort_key);
    view->reversed = order[0] == '-';
    view->sort_key = alloc_string(order + view->reversed);
}

void table_widget_print_order(const TableWidget *view, Buffer *flags)
{
    if (!view->sort_key)
        return;
    buffer_printf(flags, " --sort %s", view->reversed ? "-" : "");
    flag_quote(flags, text_of(view->sort_key));
}

size_t table_widget_row(const TableWidget *view)
{
    if (!view->table || !view->table->row_count)
        return NO_ID;
    return table_row(view->table, MIN(view->scroll.cursor, view->table->row_count - 1));
}

void table_widget_go_to_row(TableWidget *view, size_t row)
{
    for (size_t at = 0; view->table && at < view->table->row_count; at++) {
        if (table_row(view->table, at) == row) {
            scroll_jump(&view->scroll, at);
            return;
        }
    }
}

IdColumn table_widget_chosen(const TableWidget *view)
{
    IdColumn rows = { 0 };
    for (size_t row = 0; row < view->marks.count; row++)
        if (view->marks.at[row])
            column_push(&rows, (uint32_t)row);
    if (!rows.count && table_widget_row(view) != NO_ID)
        column_push(&rows, (uint32_t)table_widget_row(view));
    return rows;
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

static void sort_by(TableWidget *view, size_t column, bool reversed)
{
    const size_t row = table_widget_row(view);
    free(view->sort_key);
    view->sort_key = alloc_string(table_widget_column(view, column)->key);
    view->reversed = reversed;
    table_sort(view->table, column, reversed);
    if (view->scroll.cursor)
        table_widget_go_to_row(view, row);
}

/* A share orders the rows just as the amount before it does. */
static bool is_worth_sorting(const TableWidget *view, size_t column)
{
    const TableColumn *about = table_widget_column(view, column);
    if (column >= view->widths.count || !view->widths.at[column])
        return false;
    return about->type != CELL_SHARE || !column || about[-1].type != CELL_AMOUNT;
}

static void sort_by_next(TableWidget *view)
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

static void copy_row(const TableWidget *view, Browser *browser, size_t row)
{
    Buffer line = { 0 };
    for (size_t column = 0; column < view->table->columns.count; column++) {
        if (table_widget_column(view, column)->flags & COLUMN_DATA_ONLY)
            continue;
        if (line.count)
            buffer_add(&line, TEXT("  "));
        table_format(view->table, row, column, TABLE_CELL_LIMIT, true, &line);
    }
    browser_copy(browser, buffer_text(&line));
    buffer_free(&line);
}

bool table_widget_act(TableWidget *view, Pane *pane, Action action)
{
    const size_t row = table_widget_row(view);
    if (row == NO_ID)
        return false;
    Table *table = view->table;
    view->scroll.count = table->row_count;
    if (action == ACTION_COPY) {
        copy_row(view, pane->browser, row);
    } else if (action == ACTION_MARK && view->markable) {
        set_mark(view, row, !table_widget_is_marked(view, row));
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

static bool click_title(TableWidget *view, int x)
{
    for (size_t column = MIN(view->widths.count, view->table->columns.count); column-- > 0;) {
        if (view->widths.at[column] && x >= table_widget_column_x(view, column) - TABLE_MARGIN) {
            sort_by(view, column, column == view->table->sort_column && !view->table->reversed);
            return true;
        }
    }
    return false;
}

bool table_widget_mouse(TableWidget *view, Mouse mouse)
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
        set_mark(view, table_widget_row(view),
                 !table_widget_is_marked(view, table_widget_row(view)));
    return true;
}

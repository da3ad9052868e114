/* Cells as people read them, and the widths of columns. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/table/table.h"
#include "symbols/names.h"

enum {
    TAB_WIDTH = 4,
    ENOUGH_TEXT = 32, /* optional columns go before text gets narrower than this */
    LEAST_TEXT = 6,
    TIME_RESOLUTION = 1000,
};

static void add_expanded(Buffer *buffer, Text text)
{
    size_t cells = 0;
    while (text_find_char(text, '\t') != TEXT_NOT_FOUND) {
        const Text part = text_split(&text, '\t');
        utf8_add_safe(buffer, part);
        cells += utf8_width(part);
        do
            buffer_add_char(buffer, ' ');
        while (++cells % TAB_WIDTH);
    }
    utf8_add_safe(buffer, text);
}

/* The longest start of `text` that fits in `width` cells. */
static Text fitting_head(Text text, size_t width)
{
    Text rest = text;
    size_t size = 0;
    for (size_t cells = 0; rest.size && (cells += utf8_cells(utf8_next(&rest))) <= width;)
        size = text.size - rest.size;
    return text_head(text, size);
}

static void format_text(Text text, bool keep_end, size_t width, const char *ellipsis, Buffer *out)
{
    Buffer buffer = { 0 };
    add_expanded(&buffer, text);
    Text safe = buffer_text(&buffer);
    size_t cells = utf8_width(safe);
    const size_t mark = utf8_width(text_of(ellipsis));
    if (cells <= width || width <= mark) {
        buffer_add(out, fitting_head(safe, width));
    } else if (keep_end) {
        while (cells + mark > width)
            cells -= utf8_cells(utf8_next(&safe));
        buffer_add(out, text_of(ellipsis));
        buffer_add(out, safe);
    } else {
        buffer_add(out, fitting_head(safe, width - mark));
        buffer_add(out, text_of(ellipsis));
    }
    buffer_free(&buffer);
}

void cell_format(const TableColumn *column, Cell cell, size_t width, bool ascii, Buffer *text)
{
    const char *ellipsis = ascii ? ".." : "…", *zero = ascii ? "." : "·";
    const Unit unit = column->unit;
    if (cell.missing)
        return;
    switch (column->type) {
    case CELL_TEXT:
    case CELL_PATH: format_text(cell.text, column->type == CELL_PATH, width, ellipsis, text); break;
    case CELL_NAME: name_shorten_literally(text, cell.text, width, ellipsis); break;
    case CELL_INTEGER: buffer_printf(text, "%" PRId64, cell.integer); break;
    case CELL_ADDRESS: buffer_printf(text, "0x%" PRIx64, (uint64_t)cell.integer); break;
    case CELL_AMOUNT:
        buffer_printf(text, "%s",
                      cell.integer || column->flags & COLUMN_WITH_ZERO
                          ? units_amount(cell.integer, unit).text
                          : zero);
        break;
    case CELL_CHANGE:
        buffer_printf(text, "%s", cell.integer ? units_change(cell.integer, unit).text : zero);
        break;
    case CELL_TIME:
        buffer_printf(
            text, "%s",
            units_time(wrapping_subtract(cell.integer, column->origin), TIME_RESOLUTION).text);
        break;
    case CELL_SHARE:
        buffer_printf(text, "%s", cell.real != 0 ? units_percent(cell.real).text : zero);
        break;
    case CELL_REAL: buffer_printf(text, "%s", units_real(cell.real).text); break;
    case CELL_RATE:
        buffer_printf(text, "%s/s", units_amount(round_to_int(cell.real), unit).text);
        break;
    case CELL_BOOL: buffer_printf(text, "%s", cell.integer ? "yes" : "no"); break;
    }
}

void table_format(const Table *table, size_t row, size_t column, size_t width, bool ascii,
                  Buffer *text)
{
    TableColumn about = table->columns.at[column];
    Cell cell = table_cell(table, row, column);
    if (table->on_screen && about.flags & COLUMN_TICKS) {
        about.unit = UNIT_NANOSECONDS;
        cell.integer = round_to_int((double)cell.integer * (double)table->interval);
    }
    if (table->on_screen && about.type == CELL_NAME && !cell.missing)
        name_shorten(text, cell.text, width, "…");
    else
        cell_format(&about, cell, width, ascii, text);
}

/* 0 if the column is optional and has nothing to show. */
static size_t natural_width(const Table *table, size_t column, size_t first, size_t last,
                            size_t limit)
{
    const TableColumn *about = &table->columns.at[column];
    Buffer text = { 0 };
    size_t widest = 0;
    for (size_t position = first; position < last; position++) {
        const size_t row = table_row(table, position);
        buffer_cut(&text, 0);
        table_format(table, row, column, limit + 1, false, &text);
        const size_t indent =
            about->flags & COLUMN_INDENTED ? 2 * table_style(table, row).depth : 0;
        widest = MAX(widest, indent + utf8_width(buffer_text(&text)));
    }
    buffer_free(&text);
    if (!widest && about->flags & COLUMN_OPTIONAL)
        return 0;
    const size_t title = utf8_width(text_of(about->title));
    return MAX(MAX(widest, title), 1);
}

/* Whether a column of names only spells the numbers before it, as some tracers name threads. */
static bool repeats_numbers(const Table *table, size_t column, size_t first, size_t last)
{
    size_t shown = column; /* one more than the column that is shown before it */
    while (shown && table->columns.at[shown - 1].flags & COLUMN_DATA_ONLY)
        shown--;
    if (!shown || first == last || table->columns.at[column].type != CELL_TEXT ||
        table->columns.at[shown - 1].type != CELL_INTEGER)
        return false;
    for (size_t position = first; position < last; position++) {
        const size_t row = table_row(table, position);
        const Cell name = table_cell(table, row, column);
        const Cell number = table_cell(table, row, shown - 1);
        int64_t spelt;
        if (name.missing || number.missing || !text_to_int(name.text, &spelt) ||
            spelt != number.integer)
            return false;
    }
    return true;
}

bool table_leaves_out(const Table *table, size_t column, size_t first, size_t last)
{
    return table->columns.at[column].flags & COLUMN_DATA_ONLY ||
           (table->on_screen && repeats_numbers(table, column, first, last));
}

/* The cells that a row takes if no text is wider than `text_limit`. */
static size_t row_width(const Table *table, const size_t *widths, size_t text_limit)
{
    size_t sum = 0;
    for (size_t column = 0; column < table->columns.count; column++) {
        const bool is_text = cell_is_text(table->columns.at[column].type);
        if (widths[column])
            sum += (sum ? TABLE_GAP : 0) +
                   (is_text ? MIN(widths[column], text_limit) : widths[column]);
    }
    return sum;
}

void table_layout(const Table *table, size_t first, size_t count, size_t width, size_t *widths)
{
    const size_t positions = table_position_count(table), columns = table->columns.count;
    const size_t last = first + MIN(count, positions - MIN(first, positions));
    for (size_t column = 0; column < columns; column++)
        widths[column] = table_leaves_out(table, column, first, last)
                             ? 0
                             : natural_width(table, column, first, last, width);

    for (size_t column = columns; column-- > 0 && row_width(table, widths, ENOUGH_TEXT) > width;)
        if (table->columns.at[column].flags & COLUMN_OPTIONAL)
            widths[column] = 0;
    for (size_t column = columns; column-- > 1 && row_width(table, widths, LEAST_TEXT) > width;)
        if (!cell_is_text(table->columns.at[column].type))
            widths[column] = 0;

    size_t text_limit = width;
    while (text_limit > 1 && row_width(table, widths, text_limit) > width)
        text_limit--;
    for (size_t column = 0; column < columns; column++)
        if (cell_is_text(table->columns.at[column].type))
            widths[column] = MIN(widths[column], text_limit);
    for (size_t column = columns; column-- > 0 && row_width(table, widths, width) > width;)
        widths[column] = 0;
}

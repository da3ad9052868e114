/* Writes aligned text, cut to a readable size. */
#include "report/write/text.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "base/wrap.h"
#include "model/units.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define PLAIN "\033[0m"

enum { DEFAULT_WIDTH = 100 };

size_t text_width(const OutputStyle *style)
{
    return style->width ? style->width : DEFAULT_WIDTH;
}

void text_pad(Buffer *line, size_t start, size_t width)
{
    for (size_t cells = utf8_width(text_from(buffer_text(line), start)); cells < width; cells++)
        buffer_add_char(line, ' ');
}

/* Empties the buffer. */
static void write_line(Buffer *line, const char *colour, const OutputStyle *style, FILE *file)
{
    size_t size = line->count;
    while (size && line->at[size - 1] == ' ')
        size--;
    const bool coloured = style->color && colour;
    fprintf(file, "%s%.*s%s\n", coloured ? colour : "", (int)size, buffer_string(line),
            coloured ? PLAIN : "");
    buffer_cut(line, 0);
}

/* Empties `cell`. */
static void add_cell(Buffer *line, Buffer *cell, const TableColumn *column, size_t width,
                     const char *colour)
{
    if (line->count)
        buffer_printf(line, "%*s", TABLE_GAP, "");
    const size_t cells = utf8_width(buffer_text(cell));
    const int padding = cells < width ? (int)(width - cells) : 0;
    const bool left = cell_is_text(column->type);
    buffer_printf(line, "%*s%s%s%s%*s", left ? 0 : padding, "", colour ? colour : "",
                  buffer_string(cell), colour ? PLAIN : "", left ? padding : 0, "");
    buffer_cut(cell, 0);
}

/* A deep tree gets one blank a level; where even that is too many, a number takes their place. */
static void add_indentation(Buffer *cell, size_t depth, size_t deepest, size_t width)
{
    enum { NUMBER_ROOM = 8, NAME_ROOM = 24 };
    const size_t room = MAX(width / 2, width - MIN(width, NAME_ROOM));
    const size_t blanks = 2 * deepest <= room ? 2 * depth : depth;
    if (blanks <= room || room < NUMBER_ROOM)
        buffer_printf(cell, "%*s", (int)MIN(blanks, room), "");
    else
        buffer_printf(cell, "%*zu ", (int)(room - 1), depth);
}

static void write_row(const Table *table, size_t row, const size_t *widths, size_t deepest,
                      const OutputStyle *style, FILE *file)
{
    const RowStyle look = table_style(table, row);
    Buffer line = { 0 }, text = { 0 };
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!widths[i])
            continue;
        const TableColumn *column = &table->columns.at[i];
        const Cell cell = table_cell(table, row, i);
        if (column->flags & COLUMN_INDENTED)
            add_indentation(&text, look.depth, deepest, widths[i]);
        cell_format(column, cell, widths[i] - MIN(text.count, widths[i]), style->ascii, &text);
        const bool changed = column->type == CELL_CHANGE && !cell.missing && cell.integer;
        const char *colour = !style->color || !changed || look.dim ? NULL
                             : cell.integer > 0                    ? RED
                                                                   : GREEN;
        add_cell(&line, &text, column, widths[i], colour);
    }
    write_line(&line, look.dim ? DIM : NULL, style, file);
    buffer_free(&line);
    buffer_free(&text);
}

static void write_titles(const Table *table, const size_t *widths, const OutputStyle *style,
                         FILE *file)
{
    Buffer line = { 0 }, text = { 0 };
    if (table->title) {
        utf8_add_safe(&line, text_of(table->title));
        write_line(&line, BOLD, style, file);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!widths[i])
            continue;
        const TableColumn *column = &table->columns.at[i];
        cell_format(&(TableColumn){ .type = CELL_TEXT }, TEXT_CELL(text_of(column->title)),
                    widths[i], style->ascii, &text);
        add_cell(&line, &text, column, widths[i], NULL);
    }
    if (text_trim(buffer_text(&line)).size)
        write_line(&line, BOLD, style, file);
    buffer_free(&line);
    buffer_free(&text);
}

void table_write_text(const Table *table, const OutputStyle *style, FILE *file)
{
    const size_t limit = style->limit           ? style->limit
                         : table->readable_rows ? table->readable_rows
                                                : USUAL_TEXT_ROWS;
    const size_t count = MIN(limit, table_position_count(table));
    size_t *widths = ALLOC(size_t, table->columns.count);
    table_layout(table, 0, count, text_width(style), widths);
    write_titles(table, widths, style, file);
    size_t deepest = 0;
    for (size_t position = 0; position < count; position++) {
        const size_t depth = table_style(table, table_row(table, position)).depth;
        deepest = MAX(deepest, depth);
    }
    for (size_t position = 0; position < count; position++)
        write_row(table, table_row(table, position), widths, deepest, style, file);
    if (count < table->row_count) {
        const size_t more = table->row_count - count;
        fprintf(file, "%s %s more %s; --limit N shows more\n", style->ascii ? "..." : "…",
                units_count((int64_t)more).text, more == 1 ? "row" : "rows");
    }
    free(widths);
}

static void write_facts(const Report *report, const OutputStyle *style, FILE *file)
{
    size_t widest = 0;
    for (size_t i = 0; i < report->facts.count; i++)
        widest = MAX(widest, utf8_width(text_of(report->facts.at[i].column.title)));
    Buffer line = { 0 };
    for (size_t i = 0; i < report->facts.count; i++) {
        const Fact *fact = &report->facts.at[i];
        if (!fact->column.title || fact->cell.missing || fact->column.flags & COLUMN_DATA_ONLY)
            continue;
        utf8_add_safe(&line, text_of(fact->column.title));
        text_pad(&line, 0, widest + TABLE_GAP);
        const bool is_count = fact->column.type == CELL_AMOUNT && fact->column.unit == UNIT_COUNT;
        const size_t room = text_width(style) - MIN(text_width(style), widest + TABLE_GAP);
        if (is_count)
            buffer_printf(&line, "%s", units_count(fact->cell.integer).text);
        else
            cell_format(&fact->column, fact->cell, room, style->ascii, &line);
        write_line(&line, NULL, style, file);
    }
    buffer_free(&line);
}

/* A word, or a number with its unit. */
static Text unbroken_words(Text *rest)
{
    const Text all = *rest;
    Text words = text_word(rest);
    if (words.size && wrap_is_within_amount(all, (size_t)(words.at - all.at) + words.size))
        words.size += 1 + text_word(rest).size;
    return words;
}

void text_wrap(Buffer *lines, Text text, size_t indent, size_t width)
{
    Buffer safe = { 0 };
    utf8_add_safe(&safe, text);
    size_t used = indent;
    for (Text rest = buffer_text(&safe), word; (word = unbroken_words(&rest)).size;) {
        if (used > indent && used + 1 + utf8_width(word) > width) {
            buffer_printf(lines, "\n%*s", (int)indent, "");
            used = indent;
        }
        buffer_add(lines, used > indent ? TEXT(" ") : TEXT(""));
        buffer_add(lines, word);
        used += (used > indent) + utf8_width(word);
    }
    buffer_add_char(lines, '\n');
    buffer_free(&safe);
}

static void write_note(Text note, const OutputStyle *style, FILE *file)
{
    Buffer lines = { 0 };
    buffer_add(&lines, TEXT("! "));
    text_wrap(&lines, note, lines.count, text_width(style));
    fputs(buffer_string(&lines), file);
    buffer_free(&lines);
}

void report_write_text(const Report *report, const OutputStyle *style, FILE *file)
{
    fputs(buffer_string(&report->heading), file);
    write_facts(report, style, file);
    for (size_t i = 0; i < report->tables.count; i++) {
        const Table *table = report->tables.at[i];
        if (style->table ? table == report_find_table(report, style->table)
                         : table->row_count && !table->data_only) {
            fputc('\n', file);
            table_write_text(table, style, file);
        }
    }
    if (report->closing.count)
        fprintf(file, "\n%s", report->closing.at);
    if (report->notes.count)
        fputc('\n', file);
    for (size_t i = 0; i < report->notes.count; i++)
        write_note(report->notes.at[i], style, file);
}

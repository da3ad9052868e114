/* Writes reports for programs: TSV, CSV and JSON, with exact values. */
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/csv.h"
#include "base/json.h"
#include "model/units.h"
#include "report/write/text.h"

enum { FLUSH_BYTES = 1 << 16 };

static void flush(Buffer *buffer, FILE *file)
{
    fwrite(buffer_string(buffer), 1, buffer->count, file);
    buffer_cut(buffer, 0);
}

static void add_integer(Buffer *buffer, int64_t value)
{
    char digits[24], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    buffer_add(buffer, (Text){ at, (size_t)(end - at) });
}

static void add_real(Buffer *buffer, double value)
{
    const size_t start = buffer->count;
    buffer_printf(buffer, "%.15g", value);
    char *comma = strchr(buffer->at + start, ',');
    if (comma)
        *comma = '.';
}

static void add_text(Buffer *buffer, Text text, OutputFormat format)
{
    if (format == OUTPUT_JSON)
        json_add_string(buffer, text);
    else if (format == OUTPUT_TSV)
        tsv_add_text(buffer, text);
    else
        csv_add_text(buffer, text);
}

static void add_value(Buffer *buffer, const TableColumn *column, Cell cell, OutputFormat format)
{
    const CellType type = column->type;
    const bool json = format == OUTPUT_JSON;
    if (cell.missing || (cell_is_real(type) && !isfinite(cell.real)))
        buffer_add(buffer, json ? TEXT("null") : TEXT(""));
    else if (cell_is_text(type))
        add_text(buffer, cell.text, format);
    else if (cell_is_real(type))
        add_real(buffer, cell.real);
    else if (type == CELL_BOOL)
        buffer_add(buffer, cell.integer ? TEXT("true") : TEXT("false"));
    else if (type == CELL_ADDRESS)
        buffer_printf(buffer, json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, (uint64_t)cell.integer);
    else if (column->unit == UNIT_BILLIONTHS)
        buffer_printf(buffer, "%s", units_exact(cell.integer, column->unit).text);
    else
        add_integer(buffer, cell.integer);
}

/* JSON gives a twin the name that it has in the source, and besides the one that selects it. */
static void add_cell(Buffer *buffer, const TableColumn *column, Cell cell, OutputFormat format)
{
    if (cell.place_size && format == OUTPUT_JSON) {
        json_add_string(buffer, text_head(cell.text, cell.text.size - cell.place_size));
        buffer_add(buffer, TEXT(", \"label\": "));
    }
    add_value(buffer, column, cell, format);
}

/* With NO_ID for `row`, the line of keys. */
static void add_row(Buffer *buffer, const Table *table, size_t row, OutputFormat format)
{
    const Text separator = format == OUTPUT_JSON  ? TEXT(", ")
                           : format == OUTPUT_TSV ? TEXT("\t")
                                                  : TEXT(",");
    bool first = true;
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (column->flags & COLUMN_SHOWN_ONLY)
            continue;
        if (!first)
            buffer_add(buffer, separator);
        first = false;
        if (row == NO_ID || format == OUTPUT_JSON)
            add_text(buffer, text_of(column->key), format);
        if (format == OUTPUT_JSON)
            buffer_add(buffer, TEXT(": "));
        if (row != NO_ID)
            add_cell(buffer, column, table_cell(table, row, i), format);
    }
}

/* As text, TSV, CSV or a JSON array of objects. */
static void write_table(const Table *table, const OutputStyle *style, FILE *file)
{
    if (style->format == OUTPUT_TEXT) {
        table_write_text(table, style, file);
        return;
    }
    const bool json = style->format == OUTPUT_JSON;
    const size_t count = MIN(style->limit ? style->limit : SIZE_MAX, table_position_count(table));
    Buffer buffer = { 0 };
    if (json)
        buffer_add_char(&buffer, '[');
    else
        add_row(&buffer, table, NO_ID, style->format);
    for (size_t position = 0; position < count && !ferror(file); position++) {
        buffer_add(&buffer, !json ? TEXT("\n") : position ? TEXT(",\n  {") : TEXT("\n  {"));
        add_row(&buffer, table, table_row(table, position), style->format);
        if (json)
            buffer_add_char(&buffer, '}');
        if (buffer.count >= FLUSH_BYTES)
            flush(&buffer, file);
    }
    buffer_add_char(&buffer, json ? ']' : '\n');
    flush(&buffer, file);
    buffer_free(&buffer);
}

static void add_key(Buffer *buffer, const char *key)
{
    buffer_add(buffer, TEXT(",\n "));
    json_add_string(buffer, text_of(key));
    buffer_add(buffer, TEXT(": "));
}

static void write_json(const Report *report, const OutputStyle *style, FILE *file)
{
    Buffer buffer = { 0 };
    buffer_add(&buffer, TEXT("{\"view\": "));
    json_add_string(&buffer, text_of(report->view));
    for (size_t i = 0; i < report->facts.count; i++) {
        const Fact *fact = &report->facts.at[i];
        if (fact->column.key && !(fact->column.flags & COLUMN_SHOWN_ONLY)) {
            add_key(&buffer, fact->column.key);
            add_value(&buffer, &fact->column, fact->cell, OUTPUT_JSON);
        }
    }
    for (size_t i = 0; i < report->tables.count; i++) {
        const Table *table = report->tables.at[i];
        if (style->table && table != report_find_table(report, style->table))
            continue;
        add_key(&buffer, table->key ? table->key : "rows");
        flush(&buffer, file);
        write_table(table, style, file);
    }
    add_key(&buffer, "notes");
    buffer_add_char(&buffer, '[');
    for (size_t i = 0; i < report->notes.count; i++) {
        buffer_add(&buffer, i ? TEXT(",\n  ") : TEXT("\n  "));
        json_add_string(&buffer, report->notes.at[i]);
    }
    buffer_add(&buffer, TEXT("]}\n"));
    flush(&buffer, file);
    buffer_free(&buffer);
}

void report_write(const Report *report, const OutputStyle *style, FILE *file)
{
    if (style->format == OUTPUT_TEXT)
        report_write_text(report, style, file);
    else if (style->format == OUTPUT_JSON)
        write_json(report, style, file);
    else if (style->table && report_find_table(report, style->table))
        write_table(report_find_table(report, style->table), style, file);
    else if (report->tables.count)
        write_table(report->tables.at[0], style, file);
}

/* The four forms of a result. */
#include "sql/output.h"

#include <math.h>

#include "base/alloc.h"
#include "base/csv.h"
#include "base/json.h"
#include "base/utf8.h"
#include "sql/rows.h"

enum {
    FLUSH_SIZE = 64 << 10,
    READABLE_ROWS = 1000, /* of text, which has to know every width before its first line */
};

static void add_integer(Buffer *out, int64_t value)
{
    char digits[24];
    char *at = digits + sizeof digits;
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + size % 10);
    while (size /= 10);
    if (value < 0)
        *--at = '-';
    buffer_add(out, (Text){ at, (size_t)(digits + sizeof digits - at) });
}

static void add_csv(Buffer *out, SqlValue value)
{
    switch (value.type) {
    case SQL_NULL: buffer_add(out, TEXT("\"[NULL]\"")); break;
    case SQL_INTEGER: add_integer(out, value.integer); break;
    case SQL_REAL: buffer_printf(out, "%f", value.real); break;
    case SQL_TEXT: csv_add_text(out, value.text); break;
    case SQL_BLOB: buffer_add(out, TEXT("\"<raw bytes>\"")); break;
    }
}

static void add_tsv(Buffer *out, SqlValue value)
{
    if (value.type == SQL_INTEGER)
        add_integer(out, value.integer);
    else if (value.type == SQL_TEXT)
        tsv_add_text(out, value.text);
    else if (value.type != SQL_NULL)
        sql_value_describe(value, out);
}

static void add_json(Buffer *out, SqlValue value)
{
    if (value.type == SQL_INTEGER)
        add_integer(out, value.integer);
    else if (value.type == SQL_REAL && isfinite(value.real))
        sql_add_real(out, value.real);
    else if (value.type == SQL_TEXT || value.type == SQL_BLOB)
        json_add_string(out, value.text);
    else
        buffer_add(out, TEXT("null"));
}

/* A format whose rows can be written one by one. */
typedef struct {
    void (*add)(Buffer *out, SqlValue value);
    const char *before_names, *after_names;
    const char *between_values;
    const char *before_row, *after_row, *between_rows;
    const char *ending;
} Notation;

static const Notation notations[] = {
    [OUTPUT_CSV] = { add_csv, "", "\n", ",", "", "\n", "", "" },
    [OUTPUT_TSV] = { add_tsv, "", "\n", "\t", "", "\n", "", "" },
    [OUTPUT_JSON] = { add_json, "{\"columns\": [", "], \"rows\": [", ", ", "\n[", "]", ",",
                      "]}\n" },
};

static void flush(Buffer *out, FILE *file)
{
    fwrite(buffer_string(out), 1, out->count, file);
    buffer_cut(out, 0);
}

/* Whether the script stands at a first row is known before anything is printed, so that a statement
 * that fails at once prints nothing. */
static void write_rows(SqlScript *script, bool has_row, const OutputStyle *style, FILE *file)
{
    const Notation *notation = &notations[style->format];
    const size_t columns = sql_script_column_count(script);
    Buffer out = { 0 };
    for (size_t i = 0; i < columns; i++) {
        buffer_add(&out, text_of(i ? notation->between_values : notation->before_names));
        notation->add(&out, sql_text(text_of(sql_script_column_name(script, i))));
    }
    buffer_add(&out, text_of(notation->after_names));
    for (size_t rows = 0; has_row;) {
        buffer_add(&out, text_of(rows ? notation->between_rows : ""));
        for (size_t i = 0; i < columns; i++) {
            buffer_add(&out, text_of(i ? notation->between_values : notation->before_row));
            notation->add(&out, sql_script_value(script, i));
        }
        buffer_add(&out, text_of(notation->after_row));
        if (out.count >= FLUSH_SIZE)
            flush(&out, file);
        has_row = ++rows != style->limit && !ferror(file) && sql_script_next_row(script);
    }
    buffer_add(&out, text_of(notation->ending));
    flush(&out, file);
    buffer_free(&out);
}

static void add_aligned(Buffer *out, Text text, size_t width, bool right)
{
    const int padding = (int)(width - utf8_width(text));
    buffer_printf(out, "%*s%.*s%*s", right ? padding : 0, "", TEXT_ARG(text), right ? 0 : padding,
                  "");
}

/* `row` is NO_ID for the names of the columns. */
static void add_text_line(Buffer *out, const SqlRows *rows, size_t row)
{
    Buffer cell = { 0 };
    for (size_t i = 0; i < rows->columns.count; i++) {
        const SqlResultColumn *column = &rows->columns.at[i];
        buffer_cut(&cell, 0);
        sql_value_describe(row == NO_ID ? sql_text(column->name) : sql_rows_value(rows, row, i),
                           &cell);
        buffer_printf(out, "%*s", i ? TABLE_GAP : 0, "");
        add_aligned(out, buffer_text(&cell), column->width, column->is_numeric);
    }
    while (out->count && *column_last(out) == ' ')
        buffer_cut(out, out->count - 1);
    buffer_add_char(out, '\n');
    buffer_free(&cell);
}

static void write_text(SqlScript *script, bool has_row, const OutputStyle *style, FILE *file)
{
    const size_t limit = style->limit ? style->limit : READABLE_ROWS;
    SqlRows rows = sql_rows_for(script);
    for (; has_row && rows.count < limit; has_row = sql_script_next_row(script))
        sql_rows_add(&rows, script);
    Buffer out = { 0 };
    add_text_line(&out, &rows, NO_ID);
    for (size_t row = 0; row < rows.count; row++)
        add_text_line(&out, &rows, row);
    if (has_row)
        buffer_printf(&out, "(cut after %zu rows: --limit N shows more)\n", limit);
    flush(&out, file);
    buffer_free(&out);
    sql_rows_free(&rows);
}

void sql_output_script(SqlScript *script, const OutputStyle *style, FILE *file)
{
    for (size_t results = 0; !ferror(file) && sql_script_next_result(script); results++) {
        const bool has_row = sql_script_next_row(script);
        if (sql_script_failure(script))
            return;
        if (results)
            fputc('\n', file);
        (style->format == OUTPUT_TEXT ? write_text : write_rows)(script, has_row, style, file);
    }
}

void sql_output_place(const SqlFailure *failure, Buffer *lines)
{
    const Text excerpt = text_of(failure->excerpt);
    const Text before = text_head(excerpt, failure->caret),
               after = text_from(excerpt, failure->caret);
    const size_t start = lines->count;
    utf8_add_safe(lines, before);
    const int indent = (int)utf8_width(text_from(buffer_text(lines), start));
    utf8_add_safe(lines, after);
    buffer_printf(lines, "\n%*s^\n", indent, "");
}

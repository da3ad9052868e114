/* Collects the parts of a report. */
#include "report/report.h"

#include "base/alloc.h"
#include "base/utf8.h"

void report_add_table(Report *report, Table *table)
{
    column_push(&report->tables, table);
}

Table *report_find_table(const Report *report, const char *key)
{
    for (size_t i = 0; i < report->tables.count; i++) {
        Table *table = report->tables.at[i];
        if (strcmp(table->key ? table->key : "rows", key) == 0)
            return table;
    }
    return NULL;
}

void report_add_fact(Report *report, TableColumn column, Cell cell)
{
    if (cell_is_text(column.type) && !cell.missing)
        cell.text.at = arena_text(&report->strings, cell.text);
    column_push(&report->facts, (Fact){ column, cell });
}

const char *report_tell(Report *report, const char *key, CellType type, Unit unit, Cell cell)
{
    const TableColumn column = { key, .type = type, unit, COLUMN_WITH_ZERO };
    report_add_fact(report, column, cell);
    Buffer words = { 0 };
    if (cell_is_text(type))
        utf8_add_safe(&words, cell.text);
    else
        cell_format(&column, cell, SIZE_MAX, true, &words);
    const char *kept = arena_text(&report->strings, buffer_text(&words));
    buffer_free(&words);
    return kept;
}

const char *report_tell_text(Report *report, const char *key, Text text)
{
    return report_tell(report, key, CELL_TEXT, UNIT_COUNT, TEXT_CELL(text));
}

const Fact *report_find_fact(const Report *report, const char *key)
{
    for (size_t i = 0; i < report->facts.count; i++)
        if (strcmp(report->facts.at[i].column.key, key) == 0)
            return &report->facts.at[i];
    return NULL;
}

void report_add_note(Report *report, const char *format, ...)
{
    Buffer note = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&note, format, arguments);
    va_end(arguments);
    const Text kept = arena_keep(&report->strings, buffer_text(&note));
    column_push(&report->notes, kept);
    buffer_free(&note);
}

void report_free(Report *report)
{
    for (size_t i = 0; i < report->tables.count; i++)
        table_free(report->tables.at[i]);
    column_free(&report->tables);
    column_free(&report->facts);
    column_free(&report->notes);
    buffer_free(&report->heading);
    buffer_free(&report->closing);
    outline_free(report->outline);
    call_tree_free(report->own_tree);
    arena_free(&report->strings);
    *report = (Report){ 0 };
}

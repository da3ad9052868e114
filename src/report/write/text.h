/* Reports and tables as text for people. */
#pragma once

#include "report/report.h"

void report_write_text(const Report *report, const OutputStyle *style, FILE *file);
void table_write_text(const Table *table, const OutputStyle *style, FILE *file);

size_t text_width(const OutputStyle *style);

/* Appends words, safe for a terminal, to a line that has `indent` cells so far, and ends it.
 * Further lines are indented as much. */
void text_wrap(Buffer *lines, Text text, size_t indent, size_t width);

/* Appends blanks until what follows `start` in the buffer fills `width` cells. */
void text_pad(Buffer *line, size_t start, size_t width);

/* Reports and tables as text for people. */
#pragma once

#include "report/report.h"

void report_write_text(const Report *report, const OutputStyle *style, FILE *file);
void table_write_text(const Table *table, const OutputStyle *style, FILE *file);

/* Appends blanks until what follows `start` in the buffer fills `width` cells. */
void text_pad(Buffer *line, size_t start, size_t width);

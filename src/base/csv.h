/* Text as a field of a CSV or TSV file, harmless to a terminal and to a spreadsheet: what a
 * spreadsheet would take for a formula gets an apostrophe in front. A signed number is none. */
#pragma once

#include "base/buffer.h"

/* Appends `text` in quotes. Newlines and tabs are kept. */
void csv_add_text(Buffer *buffer, Text text);

/* Newlines and tabs become blanks. An opening quote, which would swallow the fields after it, gets
 * the apostrophe too. */
void tsv_add_text(Buffer *buffer, Text text);

/* Text as a field of a CSV file. */
#pragma once

#include "base/buffer.h"

/* Appends `text` in quotes, harmless to a terminal and to a spreadsheet: what a spreadsheet would
 * run as a formula gets an apostrophe in front. Newlines and tabs are kept. */
void csv_add_text(Buffer *buffer, Text text);

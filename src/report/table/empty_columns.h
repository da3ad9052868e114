/* Columns that most traces leave without a value. */
#pragma once

#include "report/table/table.h"

/* Keeps the columns in which no row has a value from text and panes; data still has them. */
void table_hide_empty_columns(Table *table);

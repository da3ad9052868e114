/* A table of a Gecko profile, in any of its three layouts: {schema, data} with an array a row, an
 * object with an array a column, or an array with an object a row. */
#pragma once

#include "formats/common/json_document.h"

enum { GECKO_MAX_COLUMNS = 10 };

typedef struct {
    size_t rows;
    ValueList columns[GECKO_MAX_COLUMNS]; /* as long as their last value needs */
} GeckoTable;

/* Reads the named columns; `names` ends with NULL. A column that the file lacks is all null. */
GeckoTable gecko_table_read(Text json, const char *const *names);
void gecko_table_free(GeckoTable *table);

/* Empty for null. */
static inline Text gecko_cell(const GeckoTable *table, size_t column, size_t row)
{
    return row < table->columns[column].count ? table->columns[column].at[row] : TEXT("");
}

static inline bool gecko_has_column(const GeckoTable *table, size_t column)
{
    return table->columns[column].count;
}

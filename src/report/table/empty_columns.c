#include "report/table/empty_columns.h"

void table_hide_empty_columns(Table *table)
{
    for (size_t column = 0; column < table->columns.count; column++) {
        size_t row = 0;
        while (row < table->row_count && table_cell(table, row, column).missing)
            row++;
        if (row && row == table->row_count)
            table->columns.at[column].flags |= COLUMN_DATA_ONLY;
    }
}

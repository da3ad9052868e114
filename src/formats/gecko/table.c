#include "formats/gecko/table.h"

#include "base/alloc.h"

static void set_cell(GeckoTable *table, size_t column, size_t row, Text value)
{
    table->rows = MAX(table->rows, row + 1);
    if (!value.size || text_is(value, "null"))
        return;
    column_resize(&table->columns[column], row);
    column_push(&table->columns[column], value);
}

static void read_rows(GeckoTable *table, Text schema, Text data, const char *const *names,
                      size_t count)
{
    Text values[GECKO_MAX_COLUMNS];
    int64_t positions[GECKO_MAX_COLUMNS];
    document_members(schema, names, count, values);
    for (size_t i = 0; i < count; i++)
        positions[i] = document_int(values[i], -1);

    Json json = json_on(data);
    for (bool inside = json_array(&json); inside && json_element(&json);) {
        const size_t row = table->rows++;
        const bool cells = json_array(&json);
        for (int64_t position = 0; cells && json_element(&json); position++) {
            const Text value = json_skip(&json);
            for (size_t i = 0; i < count; i++)
                if (positions[i] == position)
                    set_cell(table, i, row, value);
        }
    }
}

static void read_columns(GeckoTable *table, Text object, const char *const *names, size_t count)
{
    Text columns[GECKO_MAX_COLUMNS];
    document_members(object, names, count, columns);
    for (size_t i = 0; i < count; i++) {
        Json json = json_on(columns[i]);
        const bool inside = json_array(&json);
        for (size_t row = 0; inside && json_element(&json); row++)
            set_cell(table, i, row, json_skip(&json));
    }
}

static void read_objects(GeckoTable *table, Text array, const char *const *names, size_t count)
{
    Json json = json_on(array);
    for (bool inside = json_array(&json); inside && json_element(&json);) {
        const size_t row = table->rows++;
        Text values[GECKO_MAX_COLUMNS];
        document_members(json_skip(&json), names, count, values);
        for (size_t i = 0; i < count; i++)
            set_cell(table, i, row, values[i]);
    }
}

GeckoTable gecko_table_read(Text json, const char *const *names)
{
    GeckoTable table = { 0 };
    size_t count = 0;
    while (names[count])
        count++;
    if (document_type(json) == JSON_ARRAY) {
        read_objects(&table, json, names, count);
        return table;
    }
    const Text schema = document_member(json, "schema");
    if (schema.size)
        read_rows(&table, schema, document_member(json, "data"), names, count);
    else
        read_columns(&table, json, names, count);
    return table;
}

void gecko_table_free(GeckoTable *table)
{
    for (size_t i = 0; i < GECKO_MAX_COLUMNS; i++)
        column_free(&table->columns[i]);
}

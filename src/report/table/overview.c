/* Lists metrics, warnings, settings, inputs and missing symbols. */
#include "report/table/overview.h"

#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/units.h"

static Table *table_with(const char *key, const TableColumn *columns, size_t count)
{
    Table *table = table_new(key, NULL);
    table_add_columns(table, columns, count);
    return table;
}

static Cell string_cell(const Trace *trace, StringId string)
{
    return TEXT_CELL(trace_text(trace, string));
}

Table *metric_table(const Trace *trace)
{
    static const TableColumn columns[] = {
        { "name", "Metric", .type = CELL_TEXT },
        { "unit", "Unit", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
        { "total", "Total", CELL_AMOUNT, .flags = COLUMN_DATA_ONLY },
        { "amount", "Total", CELL_TEXT, .flags = COLUMN_SHOWN_ONLY },
        { "count", "Events", .type = CELL_AMOUNT },
        { "interval", "Interval", CELL_AMOUNT, UNIT_NANOSECONDS, .flags = COLUMN_OPTIONAL },
    };
    Table *table = table_with("metrics", columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->metrics.count; i++) {
        const Metric *metric = &trace->metrics.at[i];
        const Figure amount = units_amount(metric->total, (Unit)metric->unit);
        table_add_row(table, (Cell[]){
                                 string_cell(trace, metric->name),
                                 TEXT_CELL(text_of(units_name((Unit)metric->unit))),
                                 INTEGER_CELL(metric->total),
                                 TEXT_CELL(table_keep(table, text_of(amount.text))),
                                 INTEGER_CELL(metric->count),
                                 metric->interval ? INTEGER_CELL(metric->interval) : MISSING_CELL,
                             });
    }
    return table;
}

Table *warning_table(const Trace *trace)
{
    static const char *const severities[] = { "note", "loss", "error" };
    static const TableColumn columns[] = {
        { "count", "Count", .type = CELL_AMOUNT },
        { "severity", "Kind", .type = CELL_TEXT },
        { "message", "Warning", .type = CELL_TEXT },
    };
    Table *table = table_with("warnings", columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        table_add_row(table,
                      (Cell[]){
                          INTEGER_CELL((int64_t)MIN(warning->count, INT64_MAX)),
                          TEXT_CELL(text_of(severities[MIN(warning->severity, WARNING_ERROR)])),
                          string_cell(trace, warning->message),
                      });
    }
    return table;
}

Table *setting_table(const Trace *trace)
{
    const TableColumn columns[] = {
        { "input", "Input", CELL_PATH, .flags = trace->inputs.count > 1 ? 0 : COLUMN_DATA_ONLY },
        { "key", "Setting", .type = CELL_TEXT },
        { "value", "Value", .type = CELL_TEXT },
    };
    Table *table = table_with("settings", columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->settings.count; i++) {
        const Setting *setting = &trace->settings.at[i];
        const bool has_input = setting->input < trace->inputs.count;
        table_add_row(table,
                      (Cell[]){
                          string_cell(trace, has_input ? trace->inputs.at[setting->input].path : 0),
                          string_cell(trace, setting->key),
                          string_cell(trace, setting->value),
                      });
    }
    return table;
}

Table *input_table(const Trace *trace)
{
    static const TableColumn columns[] = {
        { "path", "Input", .type = CELL_PATH },
        { "format", "Format", .type = CELL_TEXT },
        { "bytes", "Size", CELL_AMOUNT, .unit = UNIT_BYTES },
    };
    Table *table = table_with("inputs", columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->inputs.count; i++) {
        const InputFile *input = &trace->inputs.at[i];
        table_add_row(table,
                      (Cell[]){ string_cell(trace, input->path), string_cell(trace, input->format),
                                INTEGER_CELL((int64_t)input->size) });
    }
    return table;
}

static bool lacks_symbols(const Profile *profile, ObjectId object)
{
    return *symbols_object(profile->symbols, object).problem;
}

Table *missing_symbol_table(const CallTree *tree)
{
    const Profile *profile = tree->profile;
    const Unit unit = tree->measures[0].unit;
    const TableColumn columns[] = {
        { "self", "Self", CELL_AMOUNT, .unit = unit },
        { "total", "Total", CELL_AMOUNT, .unit = unit },
        { "name", "Object without symbols", .type = CELL_TEXT },
        { "problem", "Why", .type = CELL_TEXT },
        { "searched", "Tried", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    };
    Table *table = table_with("missing_symbols", columns, COUNT_OF(columns));
    ObjectId first = 0;
    while (first < profile->trace->objects.count && !lacks_symbols(profile, first))
        first++;
    if (first == profile->trace->objects.count)
        return table;

    Tally functions = tally_unnamed(tree);
    for (size_t row = 0; row < functions.keys.count; row++) {
        const FunctionInfo function = call_tree_function(tree, functions.keys.at[row].function);
        if (!function.unknown || function.profile != profile)
            continue;
        const ObjectId object = symbols_function(profile->symbols, function.id)->object;
        const ObjectReport found = symbols_object(profile->symbols, object);
        if (*found.problem)
            table_add_row(table,
                          (Cell[]){ INTEGER_CELL(tally_self(&functions, row)->value),
                                    INTEGER_CELL(tally_total(&functions, row)->value),
                                    TEXT_CELL(function.object), TEXT_CELL(text_of(found.problem)),
                                    TEXT_CELL(text_of(found.searched)) });
    }
    tally_free(&functions);
    table_sort(table, 0, false);
    return table;
}

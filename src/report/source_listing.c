/* A function's source file, with the weight of each line. */
#include "base/alloc.h"
#include "report/weight_columns.h"
#include "report/weight_table.h"

enum { LINE, SOURCE };

static const TableColumn LABELS[] = {
    [LINE] = { "line", "Line", .type = CELL_INTEGER },
    [SOURCE] = { "text", "Source", .type = CELL_TEXT },
};

typedef struct {
    WeightColumns weights;
    Tally lines; /* the listing owns it */
    const SourceText *text;
} SourceRows;

static Cell source_cell(const void *data, size_t row, size_t column)
{
    const SourceRows *rows = data;
    if (column < rows->weights.columns.count)
        return weight_columns_cell(&rows->weights, column, tally_self(&rows->lines, row),
                                   tally_total(&rows->lines, row));
    const uint32_t line = rows->lines.keys.at[row].line;
    if (column - rows->weights.columns.count == LINE)
        return line ? INTEGER_CELL(line) : MISSING_CELL;
    const bool has_text = rows->text && line && line <= rows->text->line_count;
    return TEXT_CELL(has_text ? rows->text->lines[line - 1] : TEXT(""));
}

static RowStyle source_style(const void *data, size_t row)
{
    const SourceRows *rows = data;
    const Weight *total = tally_total(&rows->lines, row);
    const bool weighed = rows->weights.tree->compared && (total[0].value || total[1].value);
    return (RowStyle){ .dim = weighed && weight_columns_dim(&rows->weights,
                                                            tally_self(&rows->lines, row), total) };
}

static void source_release(void *data)
{
    weight_columns_free(&((SourceRows *)data)->weights);
    free(data);
}

static double heat(const CallTree *tree, const Weight *weights)
{
    return (double)weights[0].value + (tree->compared ? (double)weights[1].value : 0);
}

/* The key of some line in the file that has the most weight, or NULL. */
static const TallyKey *main_file(const CallTree *tree, const Tally *lines)
{
    Map first_rows = { 0 };
    double *sums = ALLOC(double, lines->keys.count);
    for (uint32_t row = 0; row < lines->keys.count; row++) {
        const uint64_t hash = text_hash(lines->keys.at[row].name);
        if (map_get(&first_rows, hash, 0) == NO_ID)
            map_put(&first_rows, hash, 0, row);
        sums[map_get(&first_rows, hash, 0)] += heat(tree, tally_total(lines, row));
    }
    const TallyKey *best = NULL;
    for (size_t row = 0; row < lines->keys.count; row++)
        if (lines->keys.at[row].name.size && (!best || sums[row] > sums[best - lines->keys.at]))
            best = &lines->keys.at[row];
    free(sums);
    map_free(&first_rows);
    return best;
}

static int compare_lines(const void *first, const void *second, void *context)
{
    const TallyKey *keys = context;
    const uint32_t a = keys[*(const uint32_t *)first].line, b = keys[*(const uint32_t *)second].line;
    return (a > b) - (a < b);
}

/* The rows that are in the file, by line. */
static IdColumn rows_in_file(const CallTree *tree, const Tally *lines, Text path)
{
    IdColumn rows = { 0 };
    for (uint32_t row = 0; row < lines->keys.count; row++) {
        const TallyKey *key = &lines->keys.at[row];
        const bool same = tree->compared ? text_equal(text_base_name(key->name), text_base_name(path))
                                         : text_equal(key->name, path);
        if (same && key->line)
            column_push(&rows, row);
    }
    if (rows.count)
        qsort_r(rows.at, rows.count, sizeof *rows.at, compare_lines, lines->keys.at);
    return rows;
}

static void add_line(SourceListing *listing, FunctionId function, uint32_t line)
{
    Tally *lines = &listing->lines;
    column_push(&lines->keys, (TallyKey){ listing->path, function, listing->file, .line = line });
    column_resize(&lines->self, lines->keys.count * lines->measure_count);
    column_resize(&lines->total, lines->keys.count * lines->measure_count);
}

/* The line with the most self weight; among equals, with the most in total. */
static bool is_hotter(const CallTree *tree, const Tally *lines, size_t row, size_t other)
{
    const double self = heat(tree, tally_self(lines, row));
    const double other_self = heat(tree, tally_self(lines, other));
    return self != other_self
               ? self > other_self
               : heat(tree, tally_total(lines, row)) > heat(tree, tally_total(lines, other));
}

/* Lines beyond the end of the text, which may have changed, follow it. */
static void fill_lines(SourceListing *listing, const CallTree *tree, FunctionId function,
                       const Tally *weighed)
{
    const size_t line_count = listing->text->line_count, width = tree->measure_count;
    Tally *lines = &listing->lines;
    for (uint32_t line = 1; line <= line_count; line++)
        add_line(listing, function, line);
    IdColumn rows = rows_in_file(tree, weighed, listing->path);
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t line = weighed->keys.at[rows.at[i]].line;
        if (line > line_count)
            add_line(listing, function, line);
        const size_t row = line > line_count ? lines->keys.count - 1 : line - 1;
        for (size_t measure = 0; measure < width; measure++) {
            weight_add(&lines->self.at[row * width + measure], tally_self(weighed, rows.at[i])[measure]);
            weight_add(&lines->total.at[row * width + measure],
                       tally_total(weighed, rows.at[i])[measure]);
        }
        if (i == 0)
            listing->first_row = listing->hottest_row = row;
        listing->last_row = row;
        if (is_hotter(tree, lines, row, listing->hottest_row))
            listing->hottest_row = row;
    }
    column_free(&rows);
}

static void include_definition(SourceListing *listing, Frame definition, bool has_weight)
{
    if (definition.file != listing->file || !definition.line ||
        definition.line > listing->text->line_count)
        return;
    const size_t row = definition.line - 1;
    if (!has_weight)
        listing->first_row = listing->last_row = listing->hottest_row = row;
    listing->first_row = MIN(listing->first_row, row);
}

/* A FileId is good only in the profile that it came from, and a line may be the base's alone. */
static Symbols *symbols_with_file(const CallTree *tree, const Tally *lines, const TallyKey *key)
{
    const size_t row = (size_t)(key - lines->keys.at);
    const bool is_base = tree->profile->base && weight_is_zero(tally_total(lines, row)[0]);
    return (is_base ? tree->profile->base : tree->profile)->symbols;
}

SourceListing source_listing(const CallTree *tree, FunctionId function)
{
    static const TableSource source = { source_cell, source_style, source_release };
    const FunctionInfo about = call_tree_function(tree, function);
    Symbols *symbols = about.profile->symbols;
    const ObjectId object = symbols_function(symbols, about.id)->object;
    const Frame definition = symbols_definition(symbols, about.id);

    SourceListing listing = { .path = TEXT(""), .lines.measure_count = tree->measure_count };
    Tally weighed = function != NO_ID ? tally_lines(tree, function) : (Tally){ 0 };
    const TallyKey *key = main_file(tree, &weighed);
    Symbols *owner = key ? symbols_with_file(tree, &weighed, key) : symbols;
    listing.file = key ? key->id : definition.file;
    if (listing.file) {
        listing.path = symbols_file_path(owner, listing.file);
        listing.text = symbols_source(owner, listing.file, owner == symbols ? object : 0);
        listing.problem = listing.text->problem;
        fill_lines(&listing, tree, function, &weighed);
        include_definition(&listing, definition, key && key->line);
    } else {
        listing.problem = symbols_why_no_lines(symbols, object);
    }
    tally_free(&weighed);

    listing.table = table_new(NULL, NULL);
    SourceRows *rows = ALLOC(SourceRows, 1);
    *rows = (SourceRows){ weight_columns_add(listing.table, tree, LAYOUT_LINES), listing.lines,
                          listing.text };
    table_add_columns(listing.table, LABELS, COUNT_OF(LABELS));
    table_set_source(listing.table, &source, rows, listing.lines.keys.count);
    return listing;
}

void source_listing_free(SourceListing *listing)
{
    table_free(listing->table);
    tally_free(&listing->lines);
    *listing = (SourceListing){ 0 };
}

/* A function's source file, with the weight of each line. */
#include "base/alloc.h"
#include "base/sort.h"
#include "report/table/weight_columns.h"
#include "report/table/weight_table.h"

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

static void add_line(SourceListing *listing, uint32_t line)
{
    Tally *lines = &listing->lines;
    column_push(&lines->keys, (TallyKey){ listing->path, NO_ID, listing->file, .line = line });
    column_resize(&lines->self, lines->keys.count * lines->measure_count);
    column_resize(&lines->total, lines->keys.count * lines->measure_count);
}

/* Lines beyond the end of the text, which may have changed, follow it. */
static void fill_lines(SourceListing *listing, const CallTree *tree)
{
    const size_t line_count = listing->text->line_count, width = tree->measure_count;
    Tally *lines = &listing->lines;
    for (uint32_t line = 1; line <= line_count; line++)
        add_line(listing, line);

    Tally weighed = tally_file_lines(tree, listing->path);
    int64_t *numbers = ALLOC(int64_t, weighed.keys.count);
    for (size_t row = 0; row < weighed.keys.count; row++)
        numbers[row] = weighed.keys.at[row].line;
    IdColumn order = sort_order(numbers, weighed.keys.count, 1);
    for (size_t i = 0; i < order.count; i++) {
        const TallyKey *key = &weighed.keys.at[order.at[i]];
        if (key->line > line_count)
            add_line(listing, key->line);
        const size_t row = key->line > line_count ? lines->keys.count - 1 : key->line - 1;
        lines->keys.at[row].function = key->function;
        memcpy(lines->self.at + row * width, tally_self(&weighed, order.at[i]),
               width * sizeof(Weight));
        memcpy(lines->total.at + row * width, tally_total(&weighed, order.at[i]),
               width * sizeof(Weight));
    }
    column_free(&order);
    free(numbers);
    tally_free(&weighed);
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

/* Finds the rows of a function from its own lines. False if it has none in the file. */
static bool locate_function(SourceListing *listing, const CallTree *tree, const Tally *own)
{
    Map own_rows = { 0 };
    for (uint32_t row = 0; row < own->keys.count; row++)
        if (text_equal(text_base_name(own->keys.at[row].name), text_base_name(listing->path)))
            map_put(&own_rows, own->keys.at[row].line, 0, row);
    uint32_t hottest = NO_ID;
    for (size_t row = 0; row < listing->lines.keys.count; row++) {
        TallyKey *key = &listing->lines.keys.at[row];
        const uint32_t own_row = map_get(&own_rows, key->line, 0);
        if (own_row == NO_ID)
            continue;
        key->function = own->keys.at[own_row].function;
        if (hottest == NO_ID)
            listing->first_row = row;
        listing->last_row = row;
        if (hottest == NO_ID || is_hotter(tree, own, own_row, hottest)) {
            hottest = own_row;
            listing->hottest_row = row;
        }
    }
    map_free(&own_rows);
    return hottest != NO_ID;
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
    static const TableSource source = { source_cell, source_style, source_release, NULL };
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
        fill_lines(&listing, tree);
        include_definition(&listing, definition, locate_function(&listing, tree, &weighed));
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

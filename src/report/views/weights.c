/* The views that show one table of a call tree. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "report/report.h"
#include "report/table/overview.h"
#include "report/table/units.h"
#include "report/table/weight_table.h"

enum { READABLE_BRANCHES = 60, READABLE_LINES = 200, CONTEXT_LINES = 2 };

#define READABLE_SHARE 0.005

/* The tally of `report lines` and `report addresses` can be narrowed to one function. */
static Table *table_for_function(const ViewRequest *request, const CallTree *tree,
                                 Grouping grouping, Error *error)
{
    const char *name = flag_value(request->flags, "function");
    if (!name || (grouping != GROUP_LINES && grouping != GROUP_ADDRESSES))
        return weight_table_unsorted(tree, grouping);
    const FunctionId function = report_find_function(tree, text_of(name), error);
    if (function == NO_ID)
        return NULL;
    return weight_table_of(
        tree, grouping, (grouping == GROUP_LINES ? tally_lines : tally_addresses)(tree, function));
}

static bool build_grouped(const ViewRequest *request, Report *report, Grouping grouping,
                          Error *error)
{
    const CallTree *tree = report_add_flat_tree(request, report, error);
    Table *table = tree ? table_for_function(request, tree, grouping, error) : NULL;
    if (!table)
        return false;
    const OutputStyle *style = &request->style;
    const size_t shown = style->limit                   ? style->limit
                         : style->format == OUTPUT_TEXT ? USUAL_TEXT_ROWS
                                                        : table->row_count;
    table_sort_top(table, WEIGHT_TABLE_MAIN_COLUMN, false, shown);
    report_add_table(report, table);
    report_add_advice(report, tree);
    if (grouping == GROUP_CATEGORIES && !table->row_count)
        report_add_note(report, "no frame of the selection has a category");
    return true;
}

#define GROUPED_VIEW(name, grouping, help)                                             \
    static bool build_##name(const ViewRequest *request, Report *report, Error *error) \
    {                                                                                  \
        return build_grouped(request, report, grouping, error);                        \
    }                                                                                  \
    const View name##_view = { #name, help, .build = build_##name }

GROUPED_VIEW(functions, GROUP_FUNCTIONS, "self and total weight of each function");
GROUPED_VIEW(objects, GROUP_OBJECTS, "the same by load object");
GROUPED_VIEW(files, GROUP_FILES, "the same by source file");
GROUPED_VIEW(lines, GROUP_LINES, "the same by source line, of all or of --function");
GROUPED_VIEW(addresses, GROUP_ADDRESSES, "the same by instruction, of all or of --function");
GROUPED_VIEW(categories, GROUP_CATEGORIES, "the same by category of frame");
GROUPED_VIEW(threads, GROUP_THREADS, "the weight of each thread");
GROUPED_VIEW(processes, GROUP_PROCESSES, "the weight of each process");

static bool build_tree(const ViewRequest *request, Report *report, Error *error)
{
    const OutputStyle *style = &request->style;
    const bool for_people = style->format == OUTPUT_TEXT;
    double least_share = for_people && !style->limit ? READABLE_SHARE : 0;
    const char *given = flag_value(request->flags, "min-share");
    if (given)
        share_parse(text_of(given), &least_share);
    const CallTree *tree = report_add_tree(request, report, error);
    if (!tree)
        return false;
    report->outline = outline_new(tree, tree->selection.invert);
    const size_t limit = for_people && !style->limit ? READABLE_BRANCHES : style->limit;
    /* An inverted tree can be far larger than the profile, so what is not shown is not counted. */
    Table *table =
        outline_table_expanded(report->outline, least_share, limit + (limit && limit < SIZE_MAX));
    report_add_table(report, table);
    if (limit && table->row_count > limit) {
        table->row_count = table->order.count = limit;
        buffer_printf(&report->closing, "More rows follow; --limit N shows them.\n");
    }
    table->readable_rows = table->row_count;
    if (least_share > 0)
        buffer_printf(&report->closing, "Branches below %s are left out; --min-share sets that.\n",
                      units_percent(least_share).text);
    report_add_advice(report, tree);
    return true;
}

static const Flag TREE_FLAGS[] = {
    { "min-share", 0, "PERCENT", "leave out lighter branches" },
    { 0 },
};

const View tree_view = { "tree", "the call tree; with --invert, from the leaves", TREE_FLAGS,
                         .build = build_tree };

static void add_function_fact(Report *report, const CallTree *tree, FunctionId function)
{
    report_add_fact(report, (TableColumn){ "function", .type = CELL_NAME },
                    TEXT_CELL(call_tree_function(tree, function).name));
}

static bool build_callers(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = report_add_tree(request, report, error);
    if (!tree)
        return false;
    PatternPath path = pattern_path(text_of(flag_value(request->flags, "function")));
    FunctionId *fragment = ALLOC(FunctionId, path.count);
    bool found = true;
    for (size_t i = 0; found && i < path.count; i++)
        found = (fragment[i] = report_find_function(tree, path.at[i].text, error)) != NO_ID;
    if (found) {
        add_function_fact(report, tree, fragment[path.count - 1]);
        Table *table = neighbour_table(tree, fragment, path.count);
        table->readable_rows = READABLE_LINES;
        report_add_table(report, table);
        report_add_advice(report, tree);
        report_add_function_advice(report, tree, fragment[0]);
    }
    free(fragment);
    column_free(&path);
    return found;
}

const View callers_view = { "callers", "callers and callees of --function FN, or of FN;FN",
                            .required = "function", .build = build_callers };

/* A stored copy of the rows around the function, since the listing does not outlive this. */
static Table *excerpt(const SourceListing *listing)
{
    const Table *all = listing->table;
    Table *table = table_new(NULL, NULL);
    table->readable_rows = READABLE_LINES;
    table_add_columns(table, all->columns.at, all->columns.count);
    Cell *cells = ALLOC(Cell, all->columns.count);
    const size_t end = MIN(listing->last_row + 1 + CONTEXT_LINES, all->row_count);
    for (size_t row = listing->first_row; row < end; row++) {
        for (size_t column = 0; column < all->columns.count; column++)
            cells[column] = table_cell(all, row, column);
        table_add_row(table, cells);
    }
    free(cells);
    return table;
}

static bool build_source(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = report_add_flat_tree(request, report, error);
    const Text name = text_of(flag_value(request->flags, "function"));
    const FunctionId function = tree ? report_find_function(tree, name, error) : NO_ID;
    if (function == NO_ID)
        return false;
    SourceListing listing = source_listing(tree, function);
    add_function_fact(report, tree, function);
    report_add_fact(report, (TableColumn){ "file", .type = CELL_PATH }, TEXT_CELL(listing.path));
    utf8_add_safe(&report->heading, call_tree_function(tree, function).name);
    buffer_add(&report->heading, listing.path.size ? TEXT(" in ") : TEXT(""));
    utf8_add_safe(&report->heading, listing.path);
    buffer_add_char(&report->heading, '\n');

    report_add_table(report, excerpt(&listing));
    if (listing.problem)
        report_add_note(report, "%s", listing.problem);
    if (listing.text && listing.text->warning)
        report_add_note(report, "%s", listing.text->warning);
    report_add_advice(report, tree);
    source_listing_free(&listing);
    return true;
}

const View source_view = { "source", "the source of --function, with weights",
                           .required = "function", .build = build_source };

static bool build_filters(const ViewRequest *request, Report *report, Error *error)
{
    if (!report_add_tree(request, report, error))
        return false;
    Table *table = step_table(request->profile, request->selection, request->progress);
    if (!table)
        return fail(error, "cancelled");
    report_add_table(report, table);
    if (!table->row_count)
        report_add_note(report, "the selection has no steps");
    return true;
}

const View filters_view = { "filters", "each step of the selection, and the share it keeps",
                            .build = build_filters };

/* The views that show one table of a call tree. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/table/weight_table.h"
#include "report/view.h"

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
    table_sort_top(table, WEIGHT_TABLE_MAIN_COLUMN, false, output_row_limit(&request->style));
    report_add_table(report, table);
    report_advise(report);
    if (grouping == GROUP_CATEGORIES && !table->row_count)
        report_add_note(report, "no frame of the selection has a category");
    return true;
}

/* The weights' columns follow the metrics; these are always among them. */
#define TEXT_KEY(name)          \
    {                           \
        name, .type = CELL_TEXT \
    }
#define NUMBER_KEY(name)           \
    {                              \
        name, .type = CELL_INTEGER \
    }
#define TOTALS NUMBER_KEY("samples"), NUMBER_KEY("total")
#define WEIGHTS \
    NUMBER_KEY("self"), NUMBER_KEY("total"), NUMBER_KEY("self_samples"), NUMBER_KEY("total_samples")

#define GROUPED_VIEW(id, name, noun, names, grouping, help, ...)                                \
    static bool build_##id(const ViewRequest *request, Report *report, Error *error)            \
    {                                                                                           \
        return build_grouped(request, report, grouping, error);                                 \
    }                                                                                           \
    static const TableColumn id##_columns[] = { __VA_ARGS__ };                                  \
    const View id##_view = { name, help, VIEW_ROWS(noun, id##_columns), .named = NAMES_##names, \
                             .build = build_##id }

GROUPED_VIEW(functions, "functions", "function", FUNCTION, GROUP_FUNCTIONS,
             "self and total weight of each function", TEXT_KEY("name"), TEXT_KEY("object"),
             WEIGHTS);
GROUPED_VIEW(objects, "objects", "object", OTHER, GROUP_OBJECTS,
             "self and total weight by load object", TEXT_KEY("name"), WEIGHTS);
GROUPED_VIEW(files, "files", "file", OTHER, GROUP_FILES, "self and total weight by source file",
             TEXT_KEY("name"), WEIGHTS);
GROUPED_VIEW(lines, "lines", "line", FUNCTION, GROUP_LINES,
             "weights by source line, of all or of --function", TEXT_KEY("name"), TEXT_KEY("file"),
             NUMBER_KEY("line"), WEIGHTS);
GROUPED_VIEW(addresses, "addresses", "address", FUNCTION, GROUP_ADDRESSES,
             "weights by instruction, of all or of --function", NUMBER_KEY("address"),
             TEXT_KEY("name"), TEXT_KEY("object"), WEIGHTS);
GROUPED_VIEW(categories, "categories", "category", OTHER, GROUP_CATEGORIES,
             "self and total weight by category of frame", TEXT_KEY("name"), WEIGHTS);
GROUPED_VIEW(threads, "threads", "thread", THREAD, GROUP_THREADS, "the weight of each thread",
             NUMBER_KEY("pid"), NUMBER_KEY("tid"), TEXT_KEY("name"), TOTALS);
GROUPED_VIEW(processes, "processes", "process", OTHER, GROUP_PROCESSES,
             "the weight of each process", NUMBER_KEY("pid"), TEXT_KEY("name"), TOTALS);
GROUPED_VIEW(breakdown, "breakdown", "sample_state", OTHER, GROUP_STATES,
             "the weight of samples in each state: user, kernel, lock, ...", TEXT_KEY("name"),
             TOTALS);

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
    const bool is_cut = limit && table->row_count > limit;
    report_tell(report, "more_rows", CELL_BOOL, UNIT_COUNT, INTEGER_CELL(is_cut));
    report_tell(report, "min_share", CELL_SHARE, UNIT_COUNT, REAL_CELL(least_share));
    if (is_cut) {
        table->row_count = table->order.count = limit;
        buffer_printf(&report->closing, "More rows follow; --limit N shows them.\n");
    }
    table->readable_rows = table->row_count;
    if (least_share > 0)
        buffer_printf(&report->closing, "Branches below %s are left out; --min-share sets that.\n",
                      units_percent(least_share).text);
    report_advise(report);
    return true;
}

static const Flag TREE_FLAGS[] = {
    { "min-share", 0, "PERCENT", "leave out lighter branches" },
    { 0 },
};

static const TableColumn tree_columns[] = {
    NUMBER_KEY("id"), NUMBER_KEY("parent_id"), NUMBER_KEY("depth"),
    TEXT_KEY("name"), TEXT_KEY("object"),      WEIGHTS,
};

const View tree_view = { "tree",
                         "the call tree; with --invert, from the leaves",
                         VIEW_ROWS("tree", tree_columns),
                         NAMES_FUNCTION,
                         TREE_FLAGS,
                         .build = build_tree };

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
        report_tell_text(report, "function",
                         call_tree_function(tree, fragment[path.count - 1]).name);
        Table *table = neighbour_table(tree, fragment, path.count);
        table->readable_rows = READABLE_LINES;
        report_add_table(report, table);
        report_advise(report);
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
    const char *shown =
        report_tell_text(report, "function", call_tree_function(tree, function).name);
    buffer_printf(&report->heading, "%s%s%s\n", shown, listing.path.size ? " in " : "",
                  report_tell_text(report, "file", listing.path));

    report_add_table(report, excerpt(&listing));
    if (listing.problem)
        report_add_note(report, "%s", listing.problem);
    if (listing.text && listing.text->warning)
        report_add_note(report, "%s", listing.text->warning);
    report_advise(report);
    source_listing_free(&listing);
    return true;
}

const View source_view = { "source", "the source of --function, with weights",
                           .required = "function", .build = build_source };

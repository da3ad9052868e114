/* A view is one way to look at a selection. The command line prints it, a pane shows it, and SQL
 * has its rows as a table. To add one, define a View in views/ and list it in VIEWS. */
#pragma once

#include "report/report.h"

typedef struct {
    Profile *profile;
    const Selection *selection;
    const FlagValues *flags; /* those that the view declares; may be NULL */
    OutputStyle style;
    const Progress *progress; /* may be NULL */

    /* The selection's tree, from a caller that has it and describes it itself; or NULL. */
    const CallTree *tree;
    Place place; /* what is asked about, for a view of one thing; else its flags say */
} ViewRequest;

typedef struct {
    const char *name;
    const char *help;

    /* What each row of its first table is, such as "thread", and the columns that the table has
     * whatever the selection. They make the SQL table selection_ROW. Both are NULL for a view that
     * is not mainly a table, or that needs a flag. */
    const char *row;
    const TableColumn *columns;
    size_t column_count;
    enum { NAMES_OTHER, NAMES_FUNCTION, NAMES_THREAD } named; /* by the column `name` */

    const Flag *flags;    /* may be NULL */
    const char *required; /* the name of a flag that must be given, or NULL */

    /* Quick. Fails, with the remedy, if the trace lacks what it shows. NULL if it always applies.
     */
    bool (*applies)(const Trace *trace, Error *error);

    /* Its tables say where their rows lead. */
    bool (*build)(const ViewRequest *request, Report *report, Error *error);
} View;

#define VIEW_ROWS(noun, array) .row = (noun), .columns = (array), .column_count = COUNT_OF(array)

/* In the order of the help. */
/* clang-format off */
#define VIEWS(X) \
    X(summary) X(findings) X(info) X(functions) X(objects) X(files) X(lines) X(addresses) X(categories) \
    X(threads) X(processes) X(breakdown) X(tree) X(callers) X(source) X(disasm) X(filters) \
    X(slices) X(states) X(why) X(waits) X(launches) X(frames) X(locks) X(stacks) X(io) X(steps) X(gpu)
/* clang-format on */

#define DECLARE_VIEW(name) extern const View name##_view;
VIEWS(DECLARE_VIEW)

#define NUMBER_VIEW(name) VIEW_##name,
enum { VIEWS(NUMBER_VIEW) VIEW_COUNT };

/* NULL beyond the last, and for an unknown name. */
const View *view_at(size_t index);
const View *view_find(const char *name);

bool view_applies(const View *view, const Trace *trace, Error *error);

/* The caller frees the report, even after a failure. */
bool view_build(const View *view, const ViewRequest *request, Report *report, Error *error);

/* ---- For views ---- */

/* Gives the report the request's tree, with its heading and its facts: metric, unit and total. The
 * second may leave out the call nodes. NULL on failure. */
const CallTree *report_add_tree(const ViewRequest *request, Report *report, Error *error);
const CallTree *report_add_flat_tree(const ViewRequest *request, Report *report, Error *error);

/* Adds the advice on that tree, unless it is the request's. */
void report_advise(Report *report);

/* The function that a value of --function names. NO_ID on failure. */
FunctionId report_find_function(const CallTree *tree, Text pattern, Error *error);

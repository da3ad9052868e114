/* `report locks`: the locks that were waited for, with their waiters and holders. */
#include "analysis/locks/locks.h"

#include "base/alloc.h"
#include "report/view.h"

static const TableColumn columns[] = {
    { "time", "Waited", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "lock", "Lock", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "name", "In", CELL_NAME, UNIT_COUNT, 0, 0 },
    { "where", "Line", CELL_PATH, UNIT_COUNT, COLUMN_SHOWN_ONLY | COLUMN_OPTIONAL, 0 },
    { "file", "File", CELL_PATH, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "line", "Line", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "who", "Waiters", CELL_TEXT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "holder", "Holder", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "held_in", "Held in", CELL_NAME, UNIT_COUNT, 0, 0 },
    { "holder_state", "Holder was", CELL_TEXT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "is_inferred", "Inferred", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "samples", "Samples", CELL_AMOUNT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
};

typedef struct {
    WaitTimes waits;
    Locks locks;
    IdColumn lock_of_row, site_of_row;
} LockRows;

static Lead lead_of(const void *data, size_t row)
{
    const LockRows *rows = data;
    const Lock *lock = &rows->locks.at[rows->lock_of_row.at[row]];
    Lead lead = lock_lead(&rows->waits, lock, rows->site_of_row.at[row]);
    if (lead.has_code)
        selection_add_name(
            &lead.narrowing, STEP_WITH,
            symbols_function(rows->waits.tree->profile->symbols, lead.function)->name);
    return lead;
}

static void release(void *data)
{
    LockRows *rows = data;
    locks_free(&rows->locks);
    wait_times_free(&rows->waits);
    column_free(&rows->lock_of_row);
    column_free(&rows->site_of_row);
    free(rows);
}

static Cell function_cell(const Profile *profile, FunctionId id)
{
    const Function *function = id == NO_ID ? NULL : symbols_function(profile->symbols, id);
    return function ? (Cell){ .text = function->name, .place_size = function->place_size }
                    : MISSING_CELL;
}

/* Frees the buffer. */
static Cell kept_cell(Table *table, Buffer *text)
{
    const Cell cell = cell_of_text(table_keep(table, buffer_text(text)));
    buffer_free(text);
    return cell;
}

static void add_row(Table *table, const Profile *profile, const Lock *lock, const LockLine *site)
{
    const Frame caller = site->caller;
    const Text path = symbols_file_path(profile->symbols, caller.file);
    Buffer name = { 0 }, where = { 0 }, who = { 0 }, holder = { 0 };
    lock_name(&name, profile->trace, lock->seen);
    if (path.size && caller.line)
        buffer_printf(&where, "%.*s:%u", TEXT_ARG(text_base_name(path)), caller.line);
    lock_threads_name(&who, profile->trace, site->threads.at, site->threads.count);
    lock_threads_name(&holder, profile->trace, lock->holders.at, lock->holders.count);
    table_add_row(table, (Cell[]){
                             INTEGER_CELL(site->time),
                             kept_cell(table, &name),
                             function_cell(profile, caller.function),
                             kept_cell(table, &where),
                             cell_of_text(path),
                             cell_of_number(caller.line ? caller.line : NO_NUMBER),
                             kept_cell(table, &who),
                             kept_cell(table, &holder),
                             function_cell(profile, lock->held_in.function),
                             cell_of_text(text_of(holding_words(lock->holding))),
                             INTEGER_CELL(lock->is_inferred),
                             INTEGER_CELL(site->sightings),
                         });
}

/* Takes over the rows. */
static Table *table_of(LockRows *rows, const Profile *profile)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_set_source(table, &source, rows, 0);
    for (uint32_t i = 0; i < rows->locks.count; i++) {
        const Lock *lock = &rows->locks.at[i];
        for (uint32_t site = 0; site < lock->sites.count; site++) {
            add_row(table, profile, lock, &lock->sites.at[site]);
            column_push(&rows->lock_of_row, i);
            column_push(&rows->site_of_row, site);
        }
    }
    return table;
}

static bool has_locks(const Trace *trace, Error *error)
{
    return trace_has_lock_waits(trace) || trace->facts.remedies[LACK_LOCKS] ||
           fail(error, "this file lists no waits for locks: `report waits` tells them by line, and "
                       "`tracepane record` by lock");
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = request->tree;
    if (!tree)
        tree = report->own_tree =
            call_tree_new_flat(request->profile, request->selection, request->progress, error);
    if (!tree)
        return false;
    LockRows *rows = ALLOC(LockRows, 1);
    LockWaiters waiters = lock_waiters(tree->profile, request->progress);
    rows->waits = wait_times(tree, request->progress);
    rows->locks = locks_of(&waiters, &rows->waits);
    lock_waiters_free(&waiters);
    if (!rows->locks.count)
        report_add_note(report, "no selected thread was found waiting for a lock%s%s",
                        REMEDY_ARG(tree->profile->trace, LACK_LOCKS));
    report_add_table(report, table_of(rows, tree->profile));
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View locks_view = {
    .name = "locks",
    .help = "contended locks, with their waiters and holders",
    VIEW_ROWS("lock", columns),
    .named = NAMES_FUNCTION,
    .applies = has_locks,
    .build = build,
};

/* Tables of tallies: the columns of weights, then those that say what each row is. */
#include "report/table/weight_table.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "report/table/function_cell.h"
#include "report/table/weight_columns.h"

typedef enum {
    LABEL_END,
    LABEL_FUNCTION,
    LABEL_OBJECT,
    LABEL_OWN_OBJECT,
    LABEL_OWN_FILE,
    LABEL_CATEGORY,
    LABEL_STATE,
    LABEL_FILE,
    LABEL_LINE,
    LABEL_ADDRESS,
    LABEL_PID,
    LABEL_TID,
    LABEL_THREAD,
    LABEL_SHOWN_THREAD,
    LABEL_PROCESS,
    LABEL_OWN_PROCESS,
    LABEL_SHOWN_PROCESS,
    LABEL_HOST,
    LABEL_RANK,
    LABEL_RELATION,
} Label;

static const TableColumn LABELS[] = {
    [LABEL_FUNCTION] = { "name", "Function", .type = CELL_NAME },
    [LABEL_OBJECT] = { "object", "Object", CELL_TEXT, .flags = COLUMN_OPTIONAL },
    [LABEL_OWN_OBJECT] = { "name", "Object", .type = CELL_TEXT },
    [LABEL_OWN_FILE] = { "name", "File", .type = CELL_PATH },
    [LABEL_CATEGORY] = { "name", "Category", .type = CELL_TEXT },
    [LABEL_STATE] = { "name", "State", .type = CELL_TEXT },
    [LABEL_FILE] = { "file", "File", .type = CELL_PATH },
    [LABEL_LINE] = { "line", "Line", .type = CELL_INTEGER },
    [LABEL_ADDRESS] = { "address", "Address", .type = CELL_ADDRESS },
    [LABEL_PID] = { "pid", "PID", CELL_INTEGER, .flags = COLUMN_OPTIONAL },
    [LABEL_TID] = { "tid", "TID", CELL_INTEGER, .flags = COLUMN_OPTIONAL },
    [LABEL_THREAD] = { "name", "Thread", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    [LABEL_SHOWN_THREAD] = { "label", "Thread", CELL_TEXT, .flags = COLUMN_SHOWN_ONLY },
    [LABEL_PROCESS] = { "process", "Process", CELL_TEXT, .flags = COLUMN_OPTIONAL },
    [LABEL_OWN_PROCESS] = { "name", "Process", CELL_TEXT, .flags = COLUMN_DATA_ONLY },
    [LABEL_SHOWN_PROCESS] = { "label", "Process", CELL_TEXT, .flags = COLUMN_SHOWN_ONLY },
    [LABEL_HOST] = { "host", "Host", CELL_TEXT, .flags = COLUMN_OPTIONAL },
    [LABEL_RANK] = { "rank", "Rank", CELL_INTEGER, .flags = COLUMN_OPTIONAL },
    [LABEL_RELATION] = { "relation", "", .type = CELL_TEXT },
};

static Tally tally_all_lines(const CallTree *tree)
{
    return tally_lines(tree, NO_ID);
}

static Tally tally_all_addresses(const CallTree *tree)
{
    return tally_addresses(tree, NO_ID);
}

enum { MAX_LABELS = 8 };

static const struct {
    Tally (*tally)(const CallTree *tree);
    WeightLayout layout;
    Label labels[MAX_LABELS];
} GROUPINGS[] = {
    [GROUP_FUNCTIONS] = { tally_functions, LAYOUT_FLAT, { LABEL_FUNCTION, LABEL_OBJECT } },
    [GROUP_OBJECTS] = { tally_objects, LAYOUT_FLAT, { LABEL_OWN_OBJECT } },
    [GROUP_FILES] = { tally_files, LAYOUT_FLAT, { LABEL_OWN_FILE } },
    [GROUP_LINES] = { tally_all_lines,
                      LAYOUT_FLAT,
                      { LABEL_FUNCTION, LABEL_FILE, LABEL_LINE, LABEL_OBJECT } },
    [GROUP_ADDRESSES] = { tally_all_addresses,
                          LAYOUT_FLAT,
                          { LABEL_ADDRESS, LABEL_FUNCTION, LABEL_OBJECT } },
    [GROUP_CATEGORIES] = { tally_categories, LAYOUT_FLAT, { LABEL_CATEGORY } },
    [GROUP_THREADS] = { tally_threads,
                        LAYOUT_TOTAL,
                        { LABEL_TID, LABEL_THREAD, LABEL_SHOWN_THREAD, LABEL_PID, LABEL_PROCESS,
                          LABEL_RANK, LABEL_HOST } },
    [GROUP_PROCESSES] = { tally_processes,
                          LAYOUT_TOTAL,
                          { LABEL_PID, LABEL_OWN_PROCESS, LABEL_SHOWN_PROCESS, LABEL_RANK,
                            LABEL_HOST } },
    [GROUP_STATES] = { tally_states, LAYOUT_TOTAL, { LABEL_STATE } },
    [GROUP_NEIGHBOURS] = { NULL, LAYOUT_TOTAL, { LABEL_FUNCTION } },
    [GROUP_RELATIONS] = { NULL, LAYOUT_TREE, { LABEL_RELATION, LABEL_FUNCTION, LABEL_OBJECT } },
};

typedef struct {
    WeightColumns weights;
    Grouping grouping;
    Tally tally;
} TallyRows;

typedef enum { RELATION_CALLER, RELATION_ITSELF, RELATION_CALLEE } Relation;

static Cell task_cell(const TallyRows *rows, const TallyKey *key, Label label)
{
    const Trace *trace = rows->weights.tree->profile->trace;
    const bool is_thread = rows->grouping == GROUP_THREADS && key->id != NO_ID;
    if (label == LABEL_TID)
        return cell_of_number(is_thread ? trace->threads.at[key->id].tid : NO_NUMBER);
    const ProcessId id = is_thread ? trace->threads.at[key->id].process : key->id;
    if (id == NO_ID)
        return label == LABEL_PID || label == LABEL_RANK ? MISSING_CELL : TEXT_CELL(TEXT(""));
    const Process *process = &trace->processes.at[id];
    if (label == LABEL_PID)
        return cell_of_number(process->pid);
    if (label == LABEL_RANK)
        return process->rank < 0 ? MISSING_CELL : INTEGER_CELL(process->rank);
    return TEXT_CELL(label == LABEL_HOST ? trace_text(trace, trace->hosts.at[process->host])
                                         : task_process_name(trace, id));
}

static Text thread_label(const Trace *trace, ThreadId thread)
{
    const Text label = task_thread_label(trace, thread);
    return label.size || thread == NO_ID        ? label
           : task_is_main_thread(trace, thread) ? TEXT("(main thread)")
                                                : TEXT("(unnamed)");
}

static Cell label_cell(const TallyRows *rows, const TallyKey *key, Label label)
{
    static const char *const relations[] = { "caller", "function", "callee" };
    const CallTree *tree = rows->weights.tree;
    switch (label) {
    case LABEL_FUNCTION: return function_cell(tree, key->function);
    case LABEL_OBJECT: return TEXT_CELL(call_tree_function(tree, key->function).object);
    case LABEL_OWN_FILE: return TEXT_CELL(key->name.size ? key->name : TEXT("[unknown]"));
    case LABEL_LINE: return key->line ? INTEGER_CELL(key->line) : MISSING_CELL;
    case LABEL_ADDRESS: return INTEGER_CELL((int64_t)key->address);
    case LABEL_RELATION: return TEXT_CELL(text_of(relations[key->id]));
    case LABEL_SHOWN_THREAD:
    case LABEL_SHOWN_PROCESS:
        /* A comparison goes by names, whatever the arguments. */
        if (tree->profile->base)
            return TEXT_CELL(key->name);
        return TEXT_CELL((label == LABEL_SHOWN_THREAD ? thread_label : task_process_label)(
            tree->profile->trace, key->id));
    case LABEL_PID:
    case LABEL_TID:
    case LABEL_PROCESS:
    case LABEL_RANK:
    case LABEL_HOST: return task_cell(rows, key, label);
    default: return TEXT_CELL(key->name);
    }
}

static Cell tally_cell(const void *data, size_t row, size_t column)
{
    const TallyRows *rows = data;
    const size_t weights = rows->weights.columns.count;
    if (column < weights)
        return weight_columns_cell(&rows->weights, column, tally_self(&rows->tally, row),
                                   tally_total(&rows->tally, row));
    return label_cell(rows, &rows->tally.keys.at[row],
                      GROUPINGS[rows->grouping].labels[column - weights]);
}

static RowStyle tally_style(const void *data, size_t row)
{
    const TallyRows *rows = data;
    RowStyle style = { .dim = weight_columns_dim(&rows->weights, tally_self(&rows->tally, row),
                                                 tally_total(&rows->tally, row)) };
    const Grouping grouping = rows->grouping;
    if (grouping == GROUP_FUNCTIONS || grouping == GROUP_LINES || grouping == GROUP_ADDRESSES) {
        const FunctionInfo function =
            call_tree_function(rows->weights.tree, rows->tally.keys.at[row].function);
        style.origin = function_origin(&function);
    }
    return style;
}

static Lead tally_lead(const void *data, size_t row)
{
    const TallyRows *rows = data;
    const Trace *trace = rows->weights.tree->profile->trace;
    const TallyKey *key = &rows->tally.keys.at[row];
    Lead lead = { 0 };
    Selection *steps = &lead.narrowing;
    Error error;
    switch (rows->grouping) {
    case GROUP_THREADS:
    case GROUP_PROCESSES: {
        const bool is_thread = rows->grouping == GROUP_THREADS;
        if (key->id != NO_ID)
            (is_thread ? selection_add_threads : selection_add_processes)(steps, trace, &key->id,
                                                                          1);
        lead.place = place_of(is_thread ? PLACE_THREAD : PLACE_PROCESS, key->id);
        break;
    }
    case GROUP_STATES: selection_add(steps, STEP_STATE, sample_state_name(key->id), &error); break;
    case GROUP_OBJECTS: selection_add_name(steps, STEP_OBJECT, key->name); break;
    case GROUP_CATEGORIES: selection_add_name(steps, STEP_CATEGORY, key->name); break;
    case GROUP_FILES:
        if (key->name.size)
            selection_add(steps, STEP_FILE, key->name.at, &error);
        break;
    default: lead = lead_to_code(key->function, key->line);
    }
    if (rows->grouping == GROUP_FUNCTIONS)
        selection_add_name(steps, STEP_LEAF, key->name);
    return lead;
}

static void tally_release(void *data)
{
    TallyRows *rows = data;
    weight_columns_free(&rows->weights);
    tally_free(&rows->tally);
    free(rows);
}

static bool has_ranks(const Trace *trace)
{
    for (ProcessId id = 0; id < trace->processes.count; id++)
        if (trace->processes.at[id].rank >= 0)
            return true;
    return false;
}

Table *weight_table_of(const CallTree *tree, Grouping grouping, Tally tally)
{
    static const TableSource source = { tally_cell, tally_style, tally_release, tally_lead };
    Table *table = table_new(NULL, NULL);
    TallyRows *rows = ALLOC(TallyRows, 1);
    *rows =
        (TallyRows){ weight_columns_add(table, tree, GROUPINGS[grouping].layout), grouping, tally };
    for (const Label *label = GROUPINGS[grouping].labels; *label != LABEL_END; label++) {
        TableColumn column = LABELS[*label];
        if ((*label == LABEL_HOST && tree->profile->trace->hosts.count < 2) ||
            (*label == LABEL_RANK && !has_ranks(tree->profile->trace)))
            column.flags |= COLUMN_DATA_ONLY;
        table_add_column(table, column);
    }
    table_set_source(table, &source, rows, tally.keys.count);
    return table;
}

Table *weight_table_unsorted(const CallTree *tree, Grouping grouping)
{
    return weight_table_of(tree, grouping, GROUPINGS[grouping].tally(tree));
}

Table *weight_table(const CallTree *tree, Grouping grouping)
{
    Table *table = weight_table_unsorted(tree, grouping);
    table_sort(table, WEIGHT_TABLE_MAIN_COLUMN, false);
    return table;
}

const Tally *weight_table_tally(const Table *table)
{
    return &((const TallyRows *)table->data)->tally;
}

static const Weight NO_WEIGHTS[MAX_MEASURES];

static void add_relative(Tally *all, TallyKey key, Relation relation, const Weight *self,
                         const Weight *total)
{
    key.id = relation;
    column_push(&all->keys, key);
    column_append(&all->self, self, all->measure_count);
    column_append(&all->total, total, all->measure_count);
}

/* Consumes `some`. */
static void add_relatives(const CallTree *tree, Tally *all, Tally some, Relation relation)
{
    Table *sorted = weight_table_of(tree, GROUP_NEIGHBOURS, some);
    table_sort(sorted, WEIGHT_TABLE_MAIN_COLUMN, false);
    for (size_t position = 0; position < sorted->row_count; position++) {
        const size_t row = table_row(sorted, position);
        add_relative(all, some.keys.at[row], relation,
                     relation == RELATION_CALLER ? NO_WEIGHTS : tally_self(&some, row),
                     tally_total(&some, row));
    }
    table_free(sorted);
}

Table *neighbour_table(const CallTree *tree, const FunctionId *fragment, size_t length)
{
    const Neighbours neighbours = neighbours_of(tree, fragment, length);
    Tally all = { .measure_count = tree->measure_count };
    add_relatives(tree, &all, neighbours.callers, RELATION_CALLER);
    for (size_t i = 0; i < length; i++) {
        const TallyKey key = { call_tree_function(tree, fragment[i]).name,
                               .function = fragment[i] };
        add_relative(&all, key, RELATION_ITSELF, i + 1 == length ? neighbours.self : NO_WEIGHTS,
                     neighbours.total);
    }
    add_relatives(tree, &all, neighbours.callees, RELATION_CALLEE);
    return weight_table_of(tree, GROUP_RELATIONS, all);
}

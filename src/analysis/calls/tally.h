/* Flat sums over a CallTree: by function, object, file, line, address, caller, thread and so on.
 * A key that a stack holds several times counts once in that stack. */
#pragma once

#include "analysis/calls/call_tree.h"

/* What a row stands for. Each function below says which fields it sets. */
typedef struct {
    Text name; /* of the function, object, file, category, state, thread or process */
    FunctionId function;
    uint32_t id;
    uint32_t line;
    uint64_t address;
} TallyKey;

/* Only rows with events, in no particular order. It needs its tree. */
typedef struct {
    COLUMN(TallyKey) keys;
    size_t measure_count;
    Weights self, total;
} Tally;

void tally_free(Tally *tally);

/* One weight for each measure. */
static inline const Weight *tally_self(const Tally *tally, size_t row)
{
    return tally->self.at + row * tally->measure_count;
}

static inline const Weight *tally_total(const Tally *tally, size_t row)
{
    return tally->total.at + row * tally->measure_count;
}

Tally tally_functions(const CallTree *tree);  /* name, function */
Tally tally_objects(const CallTree *tree);    /* name */
Tally tally_categories(const CallTree *tree); /* name; empty if no frame has one */

/* Each object's code without symbols: `name` is the object's, and `function` a part of that code.
 * Code with symbols has rows too, whose `function` is not `unknown`. */
Tally tally_unnamed(const CallTree *tree);

/* These read DWARF. `name` is the file's path and `id` its FileId; both are empty or 0 for code
 * without lines. Lines also set `function` and `line`, and are those of one function, or of all
 * with NO_ID. A call's line has the callee's weight in its total, inlined or not. */
Tally tally_files(const CallTree *tree);
Tally tally_lines(const CallTree *tree, FunctionId function);

/* One row for each line of a file, whatever functions have code there; `function` is one of them.
 */
Tally tally_file_lines(const CallTree *tree, Text path);

/* The locations whose code belongs to a function, inlined there or not, or all with NO_ID: `id` is
 * the LocationId, with its `address` and `function`. In a comparison the base has no weight here.
 */
Tally tally_addresses(const CallTree *tree, FunctionId function);

/* `id` is a ThreadId, ProcessId or SampleState; NO_ID for tracks that have none. Self and total are
 * the same. */
Tally tally_threads(const CallTree *tree);
Tally tally_processes(const CallTree *tree);
Tally tally_states(const CallTree *tree);

/* Who calls a fragment of a stack, and what it calls. The total of a row is the weight of the
 * fragment extended by that function. */
typedef struct {
    Tally callers, callees; /* name, function */
    Weight self[MAX_MEASURES], total[MAX_MEASURES];
} Neighbours;

/* `fragment` runs from caller to callee, and is usually one function. */
Neighbours neighbours_of(const CallTree *tree, const FunctionId *fragment, size_t length);
void neighbours_free(Neighbours *neighbours);

/* The self weight, in the first measure, of a function's samples whose frame-pointer stack skipped
 * its caller. Slow. */
Weight unsure_caller_weight(const CallTree *tree, FunctionId function);

/* How regularly the selected samples of the first measure came, in milliseconds. */
typedef struct {
    int64_t samples;
    double mean_lag, max_lag; /* of the event loop */
    int64_t max_lag_at;       /* the time of that sample */
    int64_t gaps;             /* between neighbouring samples of a thread */
    double mean_gap;
    double gap_spread; /* the largest distance of a gap from the mean */
} Cadence;

Cadence cadence_of(const CallTree *tree);

/* Whether sampling alone could explain the difference between the two weights of a comparison. */
bool change_is_noise(const CallTree *tree, const Weight *weights);

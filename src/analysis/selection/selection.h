/* What the user is looking at: metrics, and a list of steps that choose events and reshape stacks.
 * It names things instead of holding ids, so it survives a change of Trace, and every part of it is
 * a flag. A zeroed Selection is the whole trace under its default metric. */
#pragma once

#include "analysis/selection/flag.h"
#include "base/error.h"
#include "model/trace.h"

/* FN is a function's name, with or without its signature, or a glob. A backslash escapes.
 * A thread is TID for all with that number, or TID.N for the Nth of them; likewise a process. */
typedef enum {
    /* These choose events, in any order: steps of one kind add up, and kinds intersect. */
    STEP_TIME,       /* a region: START..END from the trace's start, then perhaps @THREAD,THREAD */
    STEP_TID,        /* THREAD,THREAD */
    STEP_PID,        /* PROCESS,PROCESS */
    STEP_THREAD,     /* a glob */
    STEP_PROCESS,    /* a glob */
    STEP_HOST,       /* a glob */
    STEP_RANK,       /* 0,2-5 */
    STEP_DURING,     /* the time inside slices whose name matches a glob */
    STEP_DURING_ARG, /* KEY=GLOB: the time inside slices that have such an argument */
    STEP_CPU,        /* 0,2-5 */
    STEP_STATE,      /* names of sample states, with commas */
    STEP_LAG,        /* samples taken while the event loop lagged by 50 ms or more */

    /* These keep or drop whole stacks, as the steps before them left them. */
    STEP_FILTER,   /* some function, object or category contains the text, in any case */
    STEP_MATCH,    /* or holds a match of the regular expression */
    STEP_WITH,     /* FN is in the stack */
    STEP_LEAF,     /* FN is the leaf; neighbouring steps of this kind add up */
    STEP_EXCLUDE,  /* FN is not in the stack */
    STEP_OBJECT,   /* a load object that matches a glob is in the stack */
    STEP_CATEGORY, /* the leaf's category matches a glob */
    STEP_STACK,    /* FN;FN: each calls the next */
    STEP_FILE,     /* a source file, by the end of its path, is in the stack */
    STEP_LINE,     /* FILE:N is in the stack */
    STEP_ADDRESS,  /* [OBJECT:]0xADDRESS, a Location's address, is in the stack */

    /* These reshape stacks. */
    STEP_FOCUS,   /* keeps stacks with FN, from its outermost call down */
    STEP_SUBTREE, /* FN;FN from a root: keeps that node's subtree */

    /* These only take frames out, and keep all weight. */
    STEP_MERGE,              /* removes FN, so that its weight goes to its caller */
    STEP_COLLAPSE_RECURSION, /* a function that calls itself becomes one frame */
    STEP_JS_ONLY,
    STEP_MY_CODE,     /* merges every function that is not the user's own */
    STEP_FOLD_OBJECT, /* merges those of the load objects that match a glob */
    STEP_KIND_COUNT,
} StepKind;

enum { FIRST_STACK_STEP = STEP_FILTER };

/* Whether a second step of this kind, next to the first, widens the selection. */
static inline bool step_kind_adds_up(StepKind kind)
{
    return (int)kind < FIRST_STACK_STEP || kind == STEP_LEAF;
}

typedef struct {
    StepKind kind;
    char *value; /* as in the flag; "" if it takes none */
    bool off;    /* listed, but without effect */
} Step;

typedef enum { SHOW_BOTH, SHOW_SELF, SHOW_TOTAL } MetricShow;

typedef struct {
    char *name;
    MetricShow show;
} MetricChoice;

/* As a metric's name: the default one, and then the others. */
#define ALL_METRICS "all"

enum { MAX_MEASURES = 16 };

typedef struct {
    COLUMN(MetricChoice) metrics; /* the first one orders and scales the views */
    COLUMN(Step) steps;
    char *base_time; /* a region of the base to compare with; of this trace if there is no base */
    bool normalize;  /* scale the base to the same total */
    bool invert;
    bool no_inline;
    bool show_hidden; /* keep a runtime's own frames */
} Selection;

Selection selection_copy(const Selection *selection);
void selection_free(Selection *selection);
bool selection_equal(const Selection *a, const Selection *b);

/* ---- Changing it ---- */

/* Appends a step whose value is written as in its flag. Fails if that is malformed. */
bool selection_add(Selection *selection, StepKind kind, const char *value, Error *error);

/* Appends a step for exactly this name, or this path of names from caller to callee. */
void selection_add_name(Selection *selection, StepKind kind, Text name);
void selection_add_path(Selection *selection, StepKind kind, const Text *names, size_t count);

/* Appends a STEP_TID or STEP_PID for exactly these threads or processes. */
void selection_add_threads(Selection *selection, const Trace *trace, const ThreadId *threads,
                           size_t count);
void selection_add_processes(Selection *selection, const Trace *trace, const ProcessId *processes,
                             size_t count);

/* Appends a STEP_TIME, from times on the trace's clock. No threads means all of them. */
void selection_add_region(Selection *selection, const Trace *trace, int64_t start, int64_t end,
                          const ThreadId *threads, size_t count);

/* Appends the steps of another, as alternatives: lists of tasks or states are joined. */
void selection_gather(Selection *selection, const Selection *more);

/* Appends the steps of another, in place of those to which they would add. Its metrics, if it has
 * any, replace the selection's. */
void selection_narrow(Selection *selection, const Selection *by);

void selection_remove(Selection *selection, size_t step);
void selection_remove_kind(Selection *selection, StepKind kind);

/* Whether a step of that kind is in effect. */
bool selection_has(const Selection *selection, StepKind kind);

/* Makes a metric the only one; or adds it as a further column, or changes how it is shown. */
void selection_set_metric(Selection *selection, const char *name);
void selection_add_metric(Selection *selection, const char *name, MetricShow show);
void selection_remove_metric(Selection *selection, const char *name);

/* The metric of that name, or else with a modifier after it, as "cycles:u"; or NO_ID. */
MetricId metric_named(const Trace *trace, const char *name);

/* The first metric, or NO_ID if the trace lacks it. */
MetricId selection_metric(const Selection *selection, const Trace *trace);

/* ---- As flags and words ---- */

/* Every flag of a selection. The first STEP_KIND_COUNT are those of the steps, by kind. */
extern const Flag selection_flags[];

/* `flag` points into selection_flags. */
bool selection_apply_flag(Selection *selection, const Flag *flag, const char *value, Error *error);

/* Appends the flags that give this selection, each after a blank and safe for a shell. */
void selection_print(const Selection *selection, Buffer *flags);

/* Applies what selection_print wrote. Flags of other kinds are skipped. */
bool selection_parse(Selection *selection, Text flags, Error *error);

/* Appends a step as its flag, or as a few words for a breadcrumb. Both are safe for a terminal. */
void step_print(const Step *step, Buffer *flag);
void step_describe(const Step *step, Buffer *words);

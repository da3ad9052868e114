/* All that is known about an event, as a list of facts, some of which lead elsewhere. */
#pragma once

#include "analysis/place.h"
#include "base/arena.h"
#include "model/task_state.h"

typedef enum { MARK_NONE, MARK_THREAD_STATE, MARK_SAMPLE_STATE, MARK_FUNCTION } DetailMark;

/* Its texts are the file's own bytes. */
typedef struct {
    const char *key, *value;
    bool whole_line;
    bool is_path; /* its end says most */
    bool is_time; /* a number of nanoseconds, and that unit */
    DetailMark mark;
    uint32_t state; /* a StateClass or SampleState, for those marks */
    Place target;   /* or PLACE_NONE */
    bool is_main;   /* Enter on the timeline goes there too */
    bool has_source;
    FunctionId function; /* with has_source or MARK_FUNCTION */
    uint32_t line;
} Detail;

typedef struct {
    const char *title;
    COLUMN(Detail) items;
    Arena strings;
} EventDetails;

/* Slow: it may read debug information and source files. */
EventDetails event_details_of(const CallTree *tree, Place place, const Progress *progress);
void event_details_free(EventDetails *details);

/* ---- For event_details*.c ---- */

typedef struct {
    const CallTree *tree;
    const Trace *trace;
    Place place;
    const Progress *progress;
    EventDetails details;
    Buffer text; /* the next value */
} Describer;

/* These use up `text`, to which the first appends its own. The result is valid until the next. */
Detail *describe(Describer *self, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Detail *describe_text(Describer *self, const char *key);
void describe_title(Describer *self);

void describe_time(Describer *self, const char *key, int64_t ts);

/* These two add nothing for NO_ID. */
void describe_thread(Describer *self, ThreadId thread);
void describe_process_name(Describer *self, ProcessId process);

/* Arguments are shown in this order. */
typedef enum { ARGS_PATHS, ARGS_PLAIN, ARGS_IDS } ArgClass;

void describe_some_args(Describer *self, ArgsId args, ArgClass which);
void describe_args(Describer *self, ArgsId args);

/* The time that a thread spent in each state. */
void describe_states(Describer *self, ThreadId thread, Interval time);

void describe_slice(Describer *self);
void describe_sample(Describer *self);

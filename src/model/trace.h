/* A loaded recording: columns linked by ids, with no pointers among them, so that the same bytes
 * serve in memory and in a mapped cache file. It does not change once it is built and indexed. */
#pragma once

#include "model/app_roles.h"
#include "model/code.h"
#include "model/devices.h"
#include "model/events.h"
#include "model/index.h"
#include "model/remedy.h"
#include "model/tasks.h"

typedef enum {
    WARNING_NOTE,  /* something was skipped or guessed, and no event is missing because of it */
    WARNING_LOSS,  /* the recorder lost data */
    WARNING_ERROR, /* the file is damaged or cut off */
} Severity;

typedef struct {
    uint64_t count;
    StringId message;
    uint32_t severity;
} Warning;

typedef struct {
    uint64_t size;
    StringId path;
    StringId format;
    StringId metrics;  /* see builder_metric_names; 0 if unknown */
    uint32_t indirect; /* not 0 if another input named it */
} InputFile;

/* A fact about the recording, such as its host or command line. */
typedef struct {
    uint32_t input; /* in Trace.inputs */
    StringId key;
    StringId value;
} Setting;

/* See hashed_names.h. */
typedef struct {
    StringId hash;
    StringId text; /* or the stand-in for one that is awaited */
    uint16_t kind;
    bool is_awaited, names_host;
} HashedName;

typedef struct {
    int64_t start, end;     /* of all events; `end` is inclusive. Both are 0 without a time axis. */
    int64_t recorded_at;    /* Unix seconds by which the recording had ended, or 0 */
    int64_t time_base;      /* the Unix time of time 0, up to TIME_LIMIT, if `has_time_base` */
    uint32_t implied_flows; /* the last ones, which no input has: SQL leaves them out */
    MetricId default_metric;       /* NO_ID only if there is no metric */
    StringId format;               /* of the first input */
    StringId saved_view;           /* the flags that restore the view in which it was shared */
    StringId saved_bookmarks;      /* of a share file: lines of flags, a tab and a note */
    uint32_t arch;                 /* Arch */
    uint32_t cpu_count;            /* one more than the highest CPU in `sched` */
    StringId remedies[LACK_COUNT]; /* 0 where none is known */
    KnownKeys keys;
    /* Globs for the slices in which a job computes, with spaces between them. The first that
     * matches any counts. */
    StringId compute_rules;
    /* How the names of the slices of a TRACK_PAINT start, in the pipeline's order, with spaces. */
    StringId paint_stages;
    /* How the names of a garbage collector's functions start, with spaces between them. */
    StringId collector_functions;
    bool has_time;
    bool has_time_base;
    bool has_lag;
    bool has_no_clock; /* the axis only orders events: it counts instructions, say, not time */
    bool indexed;
    bool partial;             /* only the start of the input has been read so far */
    bool is_shared;           /* its code has names, lines and perhaps source, but no binaries */
    bool is_cut;              /* events were left out on request */
    bool has_abandoned;       /* some slice never ended, though one around it did */
    bool omits_kernel_events; /* an input has some, and Trace.kernel_events was not asked for */
} TraceFacts;

static inline void facts_include_time(TraceFacts *facts, int64_t start, int64_t end)
{
    facts->start = facts->has_time && facts->start < start ? facts->start : start;
    facts->end = facts->has_time && facts->end > end ? facts->end : end;
    facts->has_time = true;
}

/* Whether its length may be told as a time. */
static inline bool facts_have_duration(const TraceFacts *facts)
{
    return facts->has_time && !facts->has_no_clock;
}

struct Trace {
    TraceFacts facts;

    COLUMN(char) string_bytes;
    COLUMN(uint64_t) string_offsets; /* one more than there are strings */
    ByteColumn args;                 /* see args.h */

    COLUMN(Object) objects;
    COLUMN(Location) locations;
    Stacks stacks;
    IdColumn name_locations; /* by a slice's name: the frame that stands for it in stacks */
    COLUMN(EmbeddedSource) sources;

    IdColumn hosts; /* their names */
    COLUMN(Process) processes;
    COLUMN(Thread) threads;
    COLUMN(Track) tracks;

    COLUMN(Metric) metrics;
    COLUMN(SampleRun) runs;
    Samples samples;
    Slices slices;
    Sched sched;
    ThreadStates states;
    Counters counters;
    COLUMN(Flow) flows;
    COLUMN(LogLine) logs;
    COLUMN(CallSum) call_sums;
    COLUMN(LockWait) lock_waits;
    COLUMN(SystemFact) system_facts;
    COLUMN(HeapChange) heap_changes;
    COLUMN(KernelEvent) kernel_events;

    COLUMN(Meaning) meanings; /* the first that fits counts */
    COLUMN(IoFunction) io_functions;
    AppMarks apps;
    Devices devices;

    COLUMN(InputFile) inputs;
    COLUMN(Setting) settings;
    COLUMN(Warning) warnings;
    COLUMN(HashedName) hashed_names; /* empty once the trace is built */

    TraceIndex index;

    /* The cache file from which the columns are borrowed, if any. */
    void *mapping;
    size_t mapping_size;

    /* How the loader can read the inputs again: one allocation, or NULL. */
    struct LoadOrigin *origin;
};

void trace_free(Trace *trace);

/* Strings are the file's own bytes: pass them through utf8.h before showing them. */
static inline const char *trace_string(const Trace *trace, StringId id)
{
    return trace->string_bytes.at + trace->string_offsets.at[id];
}

static inline Text trace_text(const Trace *trace, StringId id)
{
    const uint64_t *offsets = trace->string_offsets.at;
    return (Text){ trace_string(trace, id), (size_t)(offsets[id + 1] - offsets[id] - 1) };
}

/* A slice's name as its stack has it, without trailing numbers. */
static inline StringId trace_name_stem(const Trace *trace, StringId name)
{
    return trace->locations.at[trace->name_locations.at[name]].name;
}

/* Whether it is an expected or an actual frame, whose name is a mere number. */
static inline bool slice_is_frame(const Trace *trace, SliceId slice)
{
    const TrackKind kind = trace->tracks.at[trace->slices.track.at[slice]].kind;
    return kind == TRACK_EXPECTED_FRAMES || kind == TRACK_ACTUAL_FRAMES;
}

/* The two arguments of "%s%s" that end a sentence about a lack with its remedy, if it has one. */
#define REMEDY_ARG(trace, lack) \
    (trace)->facts.remedies[lack] ? ": " : "", trace_string(trace, (trace)->facts.remedies[lack])

static inline size_t trace_string_count(const Trace *trace)
{
    return trace->string_offsets.count - 1;
}

/* See roles.h. A location without a category has the role of its caller. */
SliceRole trace_role(const Trace *trace, StringId category, StringId name);
SliceRole trace_slice_role(const Trace *trace, SliceId slice);
SliceRole trace_location_role(const Trace *trace, LocationId location);
IoFunction trace_io_function(const Trace *trace, StringId name);

/* Whether the trace has a name or category that gives the role. */
bool trace_may_have(const Trace *trace, SliceRole role);

/* The first one, or NO_ID. */
MetricId trace_metric_that(const Trace *trace, MetricRole role);

/* Whether code was sampled. Device time is samples too, but only restates slices. */
bool trace_has_samples(const Trace *trace);

/* Only for a trace that has devices. */
static inline HostRole slice_host_role(const Trace *trace, SliceId slice)
{
    return trace->devices.host_roles.at[trace->name_locations.at[trace->slices.name.at[slice]]];
}

static inline bool slice_is_sum(const Trace *trace, SliceId slice)
{
    return slice < trace->slices.role.count && trace->slices.role.at[slice] == SLICE_SUM;
}

/* A slice's duration as it nests among the others; or UNFINISHED. */
static inline int64_t trace_slice_duration(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    return slices->dur.at[slice] - (slices->overrun.count ? slices->overrun.at[slice] : 0);
}

/* Where a slice ends in views: an unfinished one runs to the end of its parent, or the trace. */
int64_t trace_unfinished_end(const Trace *trace, SliceId slice);

static inline int64_t trace_slice_end(const Trace *trace, SliceId slice)
{
    const int64_t dur = trace_slice_duration(trace, slice);
    return dur == UNFINISHED ? trace_unfinished_end(trace, slice)
                             : trace->slices.ts.at[slice] + dur;
}

/* These search linearly, and give NO_ID if there is none. */
StringId trace_find_string(const Trace *trace, Text text);
MetricId trace_find_metric(const Trace *trace, const char *name);

/* NULL if the thread has no samples of that metric. */
const SampleRun *trace_find_run(const Trace *trace, MetricId metric, ThreadId thread);

/* The process of a track, through its thread if it has one; or NO_ID. */
ProcessId trace_track_process(const Trace *trace, TrackId track);

typedef struct {
    Column *column;
    size_t element_size;
} ColumnSlot;

typedef COLUMN(ColumnSlot) ColumnSlots;

/* Every column of a Trace, always in the same order. The caller frees the list. */
ColumnSlots trace_slots(Trace *trace);

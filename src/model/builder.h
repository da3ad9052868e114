/* Makes a Trace from what readers decode. Events may come in any order unless a function says
 * otherwise: sorting, nesting and totals happen once, in builder_finish.
 *
 * One thread at a time may use a builder. Other threads may meanwhile intern into `strings`,
 * through a StringCache each. Readers set the plain fields of what they create (a thread's name, a
 * track's owner) and `facts` directly in `trace`, whose strings are readable only through
 * builder_text until the end. */
#pragma once

#include "base/error.h"
#include "model/args.h"

typedef struct BuilderState BuilderState;

typedef struct Builder {
    Trace *trace;
    StringPool *strings;
    BuilderState *state;
    /* If set, builder_finish calls it to add the samples, flows and tracks that follow from slices.
     * Those then have their final ids and their `name_locations`. */
    void (*derive)(struct Builder *builder);
    /* If set, builder_finish calls it to fill in what roles.h describes. Slices then have their
     * final ids and their `name_locations`. */
    void (*interpret)(struct Builder *builder);
} Builder;

Builder *builder_new(void);

/* Both consume the builder. */
Trace *builder_finish(Builder *builder, unsigned jobs);
void builder_free(Builder *builder);

/* Fails if the weights of some metric are too large to be added up. */
bool trace_check_sums(const Trace *trace, Error *error);

StringId builder_string(Builder *builder, Text text);
Text builder_text(const Builder *builder, StringId id);

/* NO_ID if no input has it. */
static inline StringId builder_find_string(Builder *builder, Text text)
{
    return string_pool_find(builder->strings, text);
}

_Noreturn void builder_out_of_ids(const char *rows);

/* The id that the next row of a table with `count` rows gets. Ends the program past the limit. */
static inline uint32_t builder_next_id(size_t count, const char *rows)
{
    if (__builtin_expect(count >= NO_ID, 0))
        builder_out_of_ids(rows);
    return (uint32_t)count;
}

/* ---- About the recording ---- */

/* Starts an input file. Settings belong to the latest one. */
void builder_input(Builder *builder, const char *path, const char *format, uint64_t size);

/* The same for a file or directory that the input names, and whose changes must also reach the
 * cache. */
void builder_indirect_input(Builder *builder, const char *path, const char *format);

/* The metrics that have events so far, for InputFile.metrics; and the test of a finished trace's
 * metric against that. */
StringId builder_metric_names(Builder *builder);
bool input_has_metric(const Trace *trace, const InputFile *input, MetricId metric);

/* An empty value is ignored. */
void builder_setting(Builder *builder, const char *key, Text value);

/* Counts something that was skipped, lost or guessed. Calls with the same `format` add up, under
 * the first one's message, so it can name a place: "malformed events skipped (first at line %zu)".
 * A count of 0 does nothing. */
void builder_warn(Builder *builder, Severity severity, uint64_t count, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The same, but only equal messages add up. */
void builder_warn_text(Builder *builder, Severity severity, uint64_t count, Text message);

/* ---- Hosts, processes, threads and tracks ---- */

/* The host of that name, shared by all inputs; and a host like no other. */
HostId builder_host(Builder *builder, StringId name);
HostId builder_new_host(Builder *builder, StringId name);

/* The latest process with that pid, made if there is none; and a new one, for a reused pid. */
ProcessId builder_process(Builder *builder, HostId host, int64_t pid);
ProcessId builder_new_process(Builder *builder, HostId host, int64_t pid);

/* NO_ID if there is none. */
ProcessId builder_find_process(const Builder *builder, HostId host, int64_t pid);

/* As for processes. For a new thread `process` may be NO_ID and `tid` NO_NUMBER. */
ThreadId builder_thread(Builder *builder, ProcessId process, int64_t tid);
ThreadId builder_new_thread(Builder *builder, ProcessId process, int64_t tid);

/* The thread's own track, made on first use. */
TrackId builder_thread_track(Builder *builder, ThreadId thread);

/* A track that belongs to nobody until its thread, process or cpu is set. */
TrackId builder_new_track(Builder *builder, TrackKind kind, StringId name);

/* The one track of that kind and name in a process (or in none, with NO_ID), made on first use. */
TrackId builder_process_track(Builder *builder, ProcessId process, TrackKind kind, StringId name);

/* ---- Code, metrics and samples ---- */

/* Equal values get one id. An object without a name takes the base name of its path. */
ObjectId builder_object(Builder *builder, Object object);
LocationId builder_location(Builder *builder, const Location *location);
StackId builder_stack(Builder *builder, StackId parent, LocationId location);
StackId builder_stack_path(Builder *builder, const LocationId *leaf_first, size_t count);

/* A location that is no code but a note, such as "[incomplete stack]". */
LocationId builder_mark(Builder *builder, Text name);

/* The metric of that name, made on first use; if the name is taken in another unit, it gets the
 * unit added. The first one that has samples is the default, unless a reader sets
 * facts.default_metric. */
MetricId builder_metric(Builder *builder, Text name, Unit unit);

typedef struct {
    int64_t ts; /* NO_NUMBER in a profile without a time axis */
    int64_t weight;
    int64_t repeats;
    MetricId metric;
    ThreadId thread;
    StackId stack;
    ArgsId args;
    int32_t cpu; /* or NO_CPU */
    SampleState state;
    float lag;        /* also set facts.has_lag */
    int32_t fraction; /* billionths to add to the weight of a count */
} Sample;

/* Sets the weight and its fraction. */
void sample_set_count(Sample *sample, double count);

void builder_sample(Builder *builder, const Sample *sample);

/* ---- Arguments ---- */

/* Stores one packed list, which has no end yet, and empties `packed`. No arguments give 0. */
ArgsId builder_args(Builder *builder, ByteColumn *packed);

/* Stores ended lists. The one at byte `offset` of `packed` has the id that is returned, plus
 * offset / ARGS_ALIGNMENT. */
ArgsId builder_args_block(Builder *builder, const ByteColumn *packed);

/* ---- Slices: builder_slices.c ----
 *
 * The SliceIds given here hold until builder_finish, which renumbers slices in time order. */

typedef struct {
    int64_t ts;
    TrackId track;
    StringId name;
    StringId category;
    ArgsId args;
} SliceEvent;

/* A slice whose duration is known, or UNFINISHED. It nests by time: the longer of two that start
 * together is the parent, and of two equal ones the first, unless the track is children-first. */
SliceId builder_slice(Builder *builder, const SliceEvent *event, int64_t dur);

typedef struct {
    int64_t ts, dur;
    TrackId track;
    StringId name, category;
    ArgsId args;
} SliceRow;

/* As builder_slice for each row in turn, and returns the id of the first. Starts and ends must be
 * within TIME_LIMIT. */
SliceId builder_slice_rows(Builder *builder, const SliceRow *rows, size_t count);

/* Declares that the producer writes a slice when it ends, so the later of two equal ones is the
 * parent. */
void builder_children_first(Builder *builder, TrackId track);

/* A slice without duration is a child of any that starts with it, unless this is said of it. */
void builder_slice_comes_first(Builder *builder, SliceId slice);

/* The calls of these three must come in time order for each track. An end closes the innermost
 * open slice that has its name and category, where it gives them, and adds its arguments. It
 * returns that slice, or NO_ID, which is counted in a warning. */
SliceId builder_begin(Builder *builder, const SliceEvent *event);
SliceId builder_end(Builder *builder, const SliceEvent *event);
SliceId builder_instant(Builder *builder, const SliceEvent *event);

/* The innermost open slice of a track, or NO_ID. */
SliceId builder_open_slice(const Builder *builder, TrackId track);

/* Async operations share the copies of a track. This gives the copy on which the operation `cookie`
 * has open slices; if it has none, a free copy when `claim` is set, else NO_ID. The copy is free
 * again once it has no open slice. Calls must come in time order for each track. */
TrackId builder_async_track(Builder *builder, TrackId track, uint64_t cookie, bool claim);

void builder_add_args(Builder *builder, SliceId slice, ArgsId args);

/* A slice is work unless this says otherwise. */
void builder_slice_role(Builder *builder, SliceId slice, SliceRole role);

/* `thread_dur` may be UNFINISHED, and be given by a later call. */
void builder_thread_time(Builder *builder, SliceId slice, int64_t thread_ts, int64_t thread_dur);

/* Says where the function that slices of this name stand for is defined. */
void builder_name_source(Builder *builder, StringId name, StringId file, uint32_t line);

/* ---- Flows and counters ---- */

typedef enum {
    FLOW_AT_SLICE,  /* `id` is a slice */
    FLOW_ENCLOSING, /* `id` is a track: its innermost slice at `ts` */
    FLOW_NEXT,      /* `id` is a track: its first slice that starts at or after `ts` */
} FlowBinding;

typedef struct {
    int64_t ts;
    uint32_t id;
    FlowBinding binding;
} FlowEnd;

/* A flow with an end that finds no slice is dropped and counted. */
void builder_flow(Builder *builder, FlowEnd out, FlowEnd in);

void builder_counter(Builder *builder, TrackId track, int64_t ts, double value);

/* The process's counter of that name, whose unit is bytes. */
TrackId builder_bytes_track(Builder *builder, ProcessId process, const char *name);

/* Takes the arguments as builder_args does; `packed` may be NULL. */
void builder_system_fact(Builder *builder, SystemFact fact, ByteColumn *packed);

/* A FACT_METADATA. Its value is `text`, or `integer` if `text.at` is NULL. */
void builder_metadata(Builder *builder, Text name, Text text, int64_t integer);

/* `sched`, `states`, `logs`, `call_sums` and `sources` are appended to directly. */

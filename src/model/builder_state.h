/* What the parts of the builder share, and the steps of builder_finish. */
#pragma once

#include "base/hash_index.h"
#include "model/builder.h"

typedef struct {
    int64_t latest;  /* the time of the last begin, end or instant */
    SliceId open;    /* the innermost open slice; the others follow through `parent` */
    SliceId instant; /* the last event, if that was an instant */
    bool by_time;    /* begins and ends alone do not give the nesting */
    bool children_first;
    bool by_name; /* made by builder_process_track */

    /* For async operations. An original heads the list of its free copies, itself included. */
    bool shared, claimed;
    uint64_t cookie;
    TrackId first_free, next_free;
} TrackState;

typedef struct {
    FlowEnd out, in;
} LooseFlow;

typedef struct {
    StackId child, sibling; /* the latest first, up to EMPTY_STACK */
} StackLinks;

struct BuilderState {
    StringCache *cache;
    Map warnings, hosts, processes, threads, process_tracks;
    COLUMN(uint64_t) warning_kinds; /* what makes warnings add up */
    IdColumn shared_hosts;          /* made by builder_host */
    HashIndex objects, locations;
    Map stacks, metrics;
    /* The first few children of a stack are listed here, and only further ones are in `stacks`.
     * Later stacks enter when either is next searched. */
    COLUMN(StackLinks) stack_links;

    Map runs;            /* by thread and metric: a position in trace->runs, as yet unsorted */
    IdColumn sample_run; /* for each sample */
    COLUMN(int32_t) fractions; /* likewise, up to the last that has one */

    COLUMN(TrackState) tracks;
    Map cookies;               /* by cookie and original track: the copy */
    Map name_sources;          /* by slice name: a location with its file and line */
    IdColumn source_locations; /* the same locations */
    COLUMN(LooseFlow) flows;
    bool parents_lost; /* slices came from another builder, with their depths only */
    uint64_t stray_ends;
};

/* Frees all but the structure itself. */
void builder_release(Builder *builder);

/* Appends a stack that is known not to exist yet. */
StackId builder_new_stack(Builder *builder, StackId parent, LocationId location);

/* A further copy of a track, for slices that overlap the ones on it. */
TrackId builder_copy_track(Builder *builder, TrackId track);

void builder_add_warning(Builder *builder, uint64_t kind, Severity severity, uint64_t count,
                         Text message);

/* Widens `facts` to cover the events of a trace, which need not be sorted. */
void builder_include_times(const Trace *trace, TraceFacts *facts);

/* Moves the pool into the trace, and what is only counted into warnings. */
void builder_store(Builder *builder);

/* In this order. */
void builder_nest_slices(Builder *builder, unsigned jobs);
void builder_bind_flows(Builder *builder, unsigned jobs);
void builder_name_slices(Builder *builder, unsigned jobs);
void builder_settle_fractions(Builder *builder);
void builder_sort_samples(Builder *builder, unsigned jobs);
void builder_sort_events(Builder *builder, unsigned jobs); /* which also widen the bounds */
void builder_find_bounds(Builder *builder, unsigned jobs);
void builder_weigh_slices(Builder *builder, unsigned jobs);
void builder_find_aliases(Builder *builder);
void builder_label_processes(Builder *builder);

/* The state of builder_absorb: for each id of the part, the builder's own. */
#pragma once

#include "model/builder_state.h"
#include "model/part.h"
#include "model/tables.h"

/* The arguments of some successive rows, packed again with the ids of another builder's strings. */
typedef struct {
    ByteColumn packed;
    IdColumn ids; /* by row: one more than its list's place in `packed`; or 0 */
} ArgsChunk;

typedef COLUMN(ArgsChunk) ArgsChunks;

/* For 64 bytes of arguments, a bit for each at which such an id begins. */
typedef struct {
    uint64_t keys, strings;
} ArgsMarks;

/* A builder whose strings were stored. One that comes from a file has no maps and no pool. */
struct Part {
    Builder builder;
    /* Empty until part_translate. */
    IdColumn strings;
    ArgsChunks slice_args;
    /* Empty until part_mark_args. */
    COLUMN(ArgsMarks) marks;
    ByteColumn is_key;    /* by string */
    ByteColumn is_pinned; /* not empty after part_pin */
};

typedef struct {
    Builder *into;
    Part *part;
    const Trace *from;
    const BuilderState *from_state;
    const Cut *cut;
    int64_t shift; /* from the part's clock to the builder's */
    unsigned jobs;

    IdColumn hosts, processes, threads, tracks, objects, locations, stacks, metrics;
    IdColumn slices; /* only if there are flows; NO_ID for one that was cut */
    IdColumn rows;   /* of the table at hand, those that the cut keeps */
    ByteColumn thread_kept, track_kept;
    bool has_all_args;  /* they were copied whole, */
    ArgsId args_before; /* and their ids grow by this */
} Absorber;

static inline uint32_t absorbed(const IdColumn *ids, uint32_t id)
{
    return id == NO_ID ? NO_ID : ids->at[id];
}

static inline int64_t absorbed_time(const Absorber *absorber, int64_t ts)
{
    return time_shifted(ts, absorber->shift);
}

/* Enters a sample whose row has been stored in its run and in its metric's totals. */
void builder_count_sample(Builder *builder, size_t row, MetricId metric, ThreadId thread);

/* Gives the part's strings their ids in a pool, unless they have them. */
void part_join_strings(Part *part, StringPool *pool);

/* Of those rows of a table, or of all if `rows` is NULL. */
ArgsChunks args_chunks_of(const Part *part, TraceTable table, const IdColumn *rows, unsigned jobs);
void args_chunks_free(ArgsChunks *chunks);

void part_mark_args(Part *part);

/* Copies all arguments at once, if they are marked and that is possible. */
void absorb_marked_args(Absorber *absorber);

/* The other way: gives those rows, which were appended from `first` on, their arguments. */
void absorb_args_of_rows(Absorber *absorber, TraceTable table, const IdColumn *rows, size_t first);

/* How many of the rows a column has cells for: a builder leaves out the zeros at its end. */
size_t cells_present(const Column *cells, const IdColumn *rows);

/* Leaves the new cells unwritten, so that the cores that fill them also get their pages. */
void cells_make_room(Column *cells, size_t first, size_t count, size_t size);

/* Appends the rows of a table that the cut keeps, and returns the first. */
size_t absorb_rows(Absorber *absorber, TraceTable table);

void absorb_events(Absorber *absorber);

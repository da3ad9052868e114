/* Collects inputs and shards, in order, into one builder. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"
#include "model/part.h"

typedef struct {
    const LoadOptions *options;
    const LoadCut *cut;   /* NULL keeps everything */
    Builder *builder;     /* NULL until something was added */
    TraceFacts bounds;    /* of all events so far; only with a cut */
    Sieve sieve;          /* each input starts with a copy; only with a cut */
    int64_t latest_early; /* of all those copies */
    Error last_refusal;   /* of a file found in a directory */
    bool has_fault;       /* that is of no stray file, so only another such replaces it */
    bool has_archive;
    bool lacks_time_base; /* some input does */
} Gathering;

/* One that applies the cut of the options, if they have one. `origin` is the trace's start, or
 * TIME_LIMIT if that is not known. */
Gathering gather_start(const LoadOptions *options, const InputList *inputs, int64_t origin);

/* Whether events were dropped as early that lie in the cut after all. `bounds` then has the origin
 * with which to start again. */
bool gather_cut_too_much(const Gathering *gathering);

/* Reads each input up to `limit` stored bytes. Fails at a named one that is of no use. */
bool gather_inputs(Gathering *gathering, const InputPath *inputs, size_t count, uint64_t limit,
                   Error *error);

/* Consumes the part. False if it cannot be put on the trace's clock, and its inputs must be read.
 */
bool gather_part(Gathering *gathering, Part *part);

/* The builder, for the caller to finish; NULL if no input was of any use. */
Builder *gather_end(Gathering *gathering, Error *error);

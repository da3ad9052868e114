/* Collects inputs and shards, in order, into one builder. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"
#include "model/part.h"

typedef struct {
    const LoadOptions *options;
    const LoadCut *cut; /* NULL keeps everything */
    Builder *builder;   /* NULL until something was added */
    TraceFacts bounds;  /* of all events so far; only with a cut */
    Error last_refusal; /* of a file found in a directory */
} Gathering;

/* Reads each input up to `limit` stored bytes. Fails at a named one that is of no use. */
bool gather_inputs(Gathering *gathering, const InputPath *inputs, size_t count, uint64_t limit,
                   Error *error);

/* Consumes the part. */
void gather_part(Gathering *gathering, Part *part);

/* The builder, for the caller to finish; NULL if no input was of any use. */
Builder *gather_end(Gathering *gathering, Error *error);

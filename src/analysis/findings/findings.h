/* What is wrong with a selection, in sentences, the most costly first. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/lead.h"
#include "base/arena.h"

/* Where the evidence for a finding is seen best. */
typedef enum {
    EVIDENCE_CALLS,   /* the call tree and the source of its lead's function */
    EVIDENCE_TIME,    /* the timeline, at its lead's place */
    EVIDENCE_THREADS, /* the tables of threads and slices */
    EVIDENCE_IO,
    EVIDENCE_RECORDING,
} Evidence;

/* Its texts hold the file's own bytes, and live as long as its Findings. */
typedef struct {
    const char *kind;   /* one word, by which programs tell the rules apart */
    const char *text;   /* one sentence, without a full stop */
    const char *remedy; /* a clause; NULL if none is known */
    int64_t cost;
    Unit unit;
    double share;     /* of the whole that the cost is part of, from 0 to 1 */
    int64_t samples;  /* on which it rests; 0 if it was measured exactly */
    bool is_aside;    /* a circumstance of the run: it follows all others, whatever its cost */
    bool is_fatal;    /* the program cannot go on: it precedes all others */
    bool is_overview; /* it tells of the run as a whole, and comes next */
    Evidence evidence;
    Lead lead; /* its narrowing may name a metric, and applies on top of the selection */
} Finding;

typedef struct {
    COLUMN(Finding) list;
    Arena strings;
} Findings;

/* Slow. If `progress` is cancelled, some are missing. */
Findings findings_of(const CallTree *tree, const Progress *progress);
void findings_free(Findings *findings);

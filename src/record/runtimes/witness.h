/* What an interpreter's loop had in its registers and variables when a sample was taken. */
#pragma once

#include "formats/perf/runtime_stacks.h"
#include "record/probe.h"

/* A zeroed value is ready for use. */
typedef struct {
    COLUMN(uint64_t) words;
    size_t registers;  /* so many of them; the rest are variables */
    uint64_t site;     /* the address in the loop */
    Map doubts;        /* by site: how many answers from variables to disregard */
    bool has_engine;   /* the runtime's code is among the frames */
    bool is_foreign;   /* they are all known, and it is not */
    bool has_loop;     /* its loop is */
    bool is_outside;   /* the kernel or other code than the runtime's ran inside the loop */
    uint64_t argument; /* the first of a system call, if the thread was in one */
} Witness;

void witness_take(Witness *witness, const Sighting *seen, Maps *maps, RuntimeCode code);

/* Whether any of the words is from `least` to `most`. */
bool witness_has(const Witness *witness, uint64_t least, uint64_t most);

/* The same, but variables can be out of date, so they do not
 * count where the loop is known to keep the answer in a register. */
bool witness_vouches(Witness *witness, uint64_t least, uint64_t most);

void witness_free(Witness *witness);

/* System calls, and what /proc said of descriptors. */
#pragma once

#include "formats/perf/notes/journal.h"

/* All numbers here are stored. */
typedef enum {
    CALLS_JOURNAL,
    CALLS_LOST,    /* from the note's time to the u64 in its body, entries may be missing */
    CALLS_MACHINE, /* the u64 in its body is one of these, from ELF: a cut file does not say */
} CallsVariant;

enum { MACHINE_X86_64 = 62, MACHINE_ARM64 = 183 };

/* The types of entries, with their fields. */
typedef enum {
    CALL_ENTER, /* number, CallFlags, and each argument that those name; a path as 0 or 1 */
    CALL_LEAVE, /* number, result */
    CALL_PATH,  /* number, whether it is cut, path; just before or after CALL_ENTER */
    CALL_FORK,  /* the child's pid and tid */
    CALL_EXIT,
    CALL_SEEN,   /* how long the look took, descriptor, Answer to "closes on exec?", name */
    CALL_LISTED, /* how long it took to see all descriptors */
} CallEntryType;

/* Argument i is given if the flags have CALL_ARGUMENT << i. */
typedef enum { CALL_ARGUMENT = 1, CALL_FOUND = 1 << 6, CALL_32_BIT = 1 << 7 } CallFlags;

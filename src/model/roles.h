/* What events mean, whoever produced them. Only `formats` knows a producer's strings; it leaves
 * what they mean here, once for each string, and everything above it asks for roles. */
#pragma once

#include "model/ids.h"

/* What a slice stands for; also a frame of a stack, and a sum of calls. */
typedef enum {
    SLICE_WORK,
    /* Adds up, spans or repeats other slices. It shares no track with work, and weighs nothing. */
    SLICE_SUM,
    SLICE_MISSED_FRAME, /* an actual frame that was janky; the argument `jank` says why */
    SLICE_IO_CALL,
    SLICE_REMOTE_CALL, /* either side of a call to another process; a flow leads to the server's */
    SLICE_GARBAGE_COLLECTION, /* these may nest */
    SLICE_TASK,               /* one turn of an event loop */
    SLICE_IDLE,               /* waiting for something to do */
    SLICE_HEADER,             /* a compiler parses an included file */
    SLICE_INSTANTIATION,      /* a compiler instantiates a template */
    SLICE_COLLECTIVE,         /* a barrier, or another operation that waits for all ranks */
    SLICE_SYSTEM_CALL,        /* one that is no I/O call */
} SliceRole;

/* What a metric measures. */
typedef enum {
    MEASURES_UNKNOWN,
    MEASURES_CPU_TIME,
    MEASURES_OFF_CPU_TIME,
    MEASURES_THREAD_TIME, /* on and off the CPU, which the samples' states tell apart */
    MEASURES_WALL_TIME,   /* the same, with nothing to tell them apart */
    MEASURES_SYNC_TIME,   /* only the waits for locks, conditions and the like */
    MEASURES_CYCLES,
    MEASURES_INSTRUCTIONS,
    MEASURES_CACHE_REFERENCES,
    MEASURES_CACHE_MISSES,
    MEASURES_BRANCHES,
    MEASURES_BRANCH_MISSES,
    MEASURES_L1_LOADS,
    MEASURES_L1_LOAD_MISSES,
    MEASURES_ALLOCATED_BYTES,
    MEASURES_ALLOCATED_OBJECTS,
    MEASURES_LIVE_BYTES, /* when the profile was taken */
    MEASURES_LIVE_OBJECTS,
    MEASURES_LEAKED_BYTES, /* never freed during the recording */
    MEASURES_PEAK_BYTES,   /* in use when the heap was at its largest */
    MEASURES_LOST_BYTES,   /* never freed, and nothing pointed to them when their process ended */
    MEASURES_LEAKED_OBJECTS,
} MetricRole;

typedef enum {
    THREAD_WORKER,
    THREAD_RENDERER,   /* draws the frames of an app */
    THREAD_BACKGROUND, /* is there to take long tasks off an event loop */
} ThreadRole;

/* What has this category and name has the role. NO_ID stands for any. */
typedef struct {
    StringId category, name;
    uint32_t role; /* SliceRole */
} Meaning;

typedef enum { IO_READ, IO_WRITE, IO_SYNC, IO_METADATA, IO_OTHER } IoClass;

/* What tells how many bytes a read or write moved. */
typedef enum {
    IO_SIZE_IN_RESULT,
    IO_SIZE_IN_ITEMS,
    IO_SIZE_OF_STRING,
    IO_SIZE_OF_CHARACTER,
    IO_SIZE_OF_WORD,
} IoSizing;

/* What the I/O calls of one name do. */
typedef struct {
    StringId name;
    uint32_t kind;   /* IoClass */
    uint32_t sizing; /* IoSizing */
} IoFunction;

/* The numeric arguments of an I/O call. */
typedef enum {
    IO_RESULT,
    IO_ITEM_SIZE,
    IO_LINE_READ,
    IO_LINE_WRITTEN,
    IO_LINE_ROOM,
    IO_NUMBERS
} IoNumber;

enum { SOURCE_SPELLINGS = 4 };

/* The keys of the arguments that have a meaning; 0 for those that the trace lacks. */
typedef struct {
    StringId jank;
    StringId subject; /* the path of a SLICE_HEADER; the template of a SLICE_INSTANTIATION */
    struct {
        StringId file, line;
    } sources[SOURCE_SPELLINGS]; /* where in the source a slice is; the first pair it has counts */
    StringId file;               /* of an I/O call */
    StringId numbers[IO_NUMBERS];
    StringId sums[IO_NUMBERS]; /* the same, of summed calls */
} KnownKeys;

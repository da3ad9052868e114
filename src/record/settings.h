/* What to record, as the command line says it. */
#pragma once

#include <sys/types.h>

#include "analysis/selection/flag.h"
#include "base/error.h"
#include "record/host.h"
#include "symbols/options.h"

typedef enum {
    CALL_GRAPH_NONE,
    CALL_GRAPH_FP,
    CALL_GRAPH_DWARF,  /* copies of the stack are stored */
    CALL_GRAPH_UNWIND, /* they are unwound at once, and only the frames are stored */
} CallGraph;

typedef enum { WAITS_NONE, WAITS_TIMES, WAITS_STACKS } WaitDetail;

/* An event that can be sampled. */
typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} EventKind;

typedef struct {
    const EventKind *kind;
    bool only_user, only_kernel;
} EventChoice;

enum { MAX_EVENTS = 16, USUAL_STACK_SIZE = 16384 };

typedef struct {
    EventChoice events[MAX_EVENTS];
    size_t event_count; /* 0: cycles if the machine counts them, else its clock */
    uint64_t frequency;
    uint64_t period; /* if it is not 0, it replaces the frequency */
    CallGraph call_graph;
    uint32_t stack_size, wait_stack_size; /* of a copy; 0: as much as the buffers allow */
    const SymbolOptions *symbols;         /* for unwinding; may be NULL */
    bool may_cache;                       /* in the directory of those */
    WaitDetail waits;
    bool system_calls, allocations;
    bool no_runtimes;      /* Python, Java and Node are recorded like any other program */
    size_t ring_pages;     /* 0: as many as are useful and allowed */
    int64_t window;        /* how long records are kept, in nanoseconds; 0 for ever */
    bool needs_no_samples; /* if the kernel refuses them, /proc alone will do */
    NumberList pids;       /* the processes to attach to */
    pid_t pid;             /* the first of them; 0: a command is started */
} RecordSettings;

/* The flags that record_settings_parse reads, for the start of a list of Flags. */
/* clang-format off */
#define RECORD_FLAGS                                                                          \
    { "pid", 'p', "PID,PID", "record running processes, with their threads and children" }, \
    { "event", 'e', "NAME", "sample this event (default: cycles, else cpu-clock)" },         \
    { "frequency", 'F', "HZ", "samples a second on each busy thread (default: 999)" },       \
    { "count", 'c', "N", "take a sample every N events instead" },                           \
    { "call-graph", 0, "HOW", "unwind[,BYTES] (default), dwarf[,BYTES], fp or none" },       \
    { "frame-pointers", 'g', NULL, "the same as --call-graph fp" },                          \
    { "waits", 0, "WHAT", "record stacks (default, where permitted), times or none" },       \
    { "syscalls", 0, NULL, "record each system call, with its result and file" },            \
    { "allocations", 0, NULL, "sample a command's allocations and frees" },                  \
    { "no-runtimes", 0, NULL, "leave out the frames of Python, Java and Node" },             \
    { "pages", 'm', "N", "pages in each CPU's buffer: a power of two" }
/* clang-format on */

static inline bool record_copies_stacks(const RecordSettings *settings)
{
    return settings->call_graph == CALL_GRAPH_DWARF || settings->call_graph == CALL_GRAPH_UNWIND;
}

/* Free them if it succeeds. */
bool record_settings_parse(RecordSettings *settings, const FlagValues *flags, Error *error);
void record_settings_free(RecordSettings *settings);

/* Reads "5", "1.5s", "200ms" or "2m" under that flag, if it was given, as nanoseconds. */
bool record_parse_duration(const FlagValues *flags, const char *name, int64_t *duration,
                           Error *error);

/* NULL if there is no such event. */
const EventKind *event_kind_find(Text name);

/* Where things happened: hosts, processes, threads and tracks. Pids and tids are not identities:
 * they are reused, and repeat across hosts and files. */
#pragma once

#include "model/roles.h"

typedef struct {
    int64_t pid;
    int64_t uid;
    int64_t start, end;
    StringId name;
    StringId alias; /* a guess, where no name was recorded; only for showing */
    StringId command;
    StringId label; /* in a process tree, its program and what tells it apart; from `command` */
    HostId host;
    ProcessId parent;
    int32_t rank;       /* in a parallel job, or -1 */
    int32_t sort_index; /* the producer's wish; lower comes first */
} Process;

typedef struct {
    int64_t tid;
    int64_t start, end;
    StringId name;
    ProcessId process;
    TrackId track; /* its own stack of slices */
    int32_t sort_index;
    uint32_t role; /* ThreadRole */
} Thread;

typedef enum {
    TRACK_CALLS,           /* nested slices that a thread executed */
    TRACK_ASYNC,           /* any other slices */
    TRACK_EXPECTED_FRAMES, /* when frames should have been drawn */
    TRACK_ACTUAL_FRAMES,   /* when they were */
    TRACK_PAINT,           /* the stages of a painting pipeline */
    TRACK_COUNTER,
    TRACK_DEVICE, /* see devices.h */
    TRACK_STREAM, /* a queue of work of the device that is its parent */
} TrackKind;

/* A track belongs to its thread if it has one, else to its process, else to its CPU, else to
 * nobody. Slices that overlap without nesting continue on copies of the track, whose `first` is
 * the original. */
typedef struct {
    StringId name; /* 0 for a thread's own track */
    StringId unit; /* of a counter */
    uint32_t kind; /* TrackKind */
    TrackId parent;
    TrackId first;
    ThreadId thread;
    ProcessId process;
    int32_t cpu;
    MetricId metric; /* in which its slices count */
    uint32_t depths; /* one more than the depth of its deepest slice */
    uint32_t count;  /* slices or counter values */
} Track;

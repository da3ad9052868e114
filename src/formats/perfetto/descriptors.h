/* The tracks that TrackEvents name. Descriptors are collected while the file is read, and become
 * threads, processes and tracks during the replay, since ids mean different things over time. */
#pragma once

#include "formats/ftrace/task_table.h"

typedef enum { ROLE_PLAIN, ROLE_THREAD, ROLE_PROCESS, ROLE_COUNTER } DescriptorRole;

/* The track of events that name none. */
enum { GLOBAL_DESCRIPTOR = 0 };

typedef struct {
    /* What the replay made of it. */
    TrackId track;
    ThreadId thread;
    ProcessId process;
    bool is_resolved;

    bool is_implicit; /* an event gave the ids itself, so they cannot have been reused */
    bool is_separate; /* from the thread's own stack, or from siblings of the same name */
    bool has_children;
    bool is_incremental;
    bool is_thread_time;
    uint8_t role;    /* DescriptorRole */
    uint32_t parent; /* GLOBAL_DESCRIPTOR for none */
    StringId name;
    StringId unit;
    int32_t writer; /* as in Sequence: `pid` and `tid` are those of its pid namespace */
    int32_t pid;
    int64_t tid;
    double multiplier;
} Descriptor;

typedef struct {
    TaskTable *tasks;
    COLUMN(Descriptor) all;
    Map by_uuid;
    Map by_ids;    /* implicit ones, by tid and pid, as far as known outside any namespace */
    Map by_name;   /* (name, parent): the track that those siblings share */
    Map described; /* the threads and processes that have a descriptor */
    IdColumn lineage;
    uint64_t refused; /* there were more than an event can number */
} Descriptors;

void descriptors_init(Descriptors *descriptors, TaskTable *tasks);
void descriptors_free(Descriptors *descriptors);

/* These give an index in `all`, and add a descriptor on first use. A tid of NO_NUMBER stands for
 * the process. */
uint32_t descriptors_by_uuid(Descriptors *descriptors, uint64_t uuid);
uint32_t descriptors_by_ids(Descriptors *descriptors, int32_t writer, int32_t pid, int64_t tid);

/* During the replay: the descriptor with its `thread` and `process` set, or NO_ID. */
const Descriptor *descriptors_resolve(Descriptors *descriptors, uint32_t index);

/* Whether descriptors_track will from now on always give `track`, which holds slices. */
bool descriptor_is_settled(const Descriptor *descriptor);

/* During the replay: the track for an event. If `opens` is not set and the descriptor has no open
 * slice, this may be NO_ID. `event_name` names a track that has no name. */
TrackId descriptors_track(Descriptors *descriptors, uint32_t index, StringId event_name,
                          bool opens);

/* A profile of the V8 JavaScript engine: a .cpuprofile or .heapprofile file, or the same data
 * inside a trace, where it comes in chunks. A zeroed V8Profile is empty. */
#pragma once

#include "base/json.h"
#include "model/builder.h"

typedef struct {
    Location location;
    int64_t hits;
    int64_t bytes;                   /* in a heap profile */
    uint32_t first_tick, tick_count; /* in V8Profile.ticks */
} V8Node;

/* How many of a node's samples fell on a line. */
typedef struct {
    int64_t count;
    uint32_t line;
} V8Ticks;

typedef struct {
    COLUMN(V8Node) nodes;
    COLUMN(V8Ticks) ticks;
    IdColumn parents; /* by node; or NO_ID */
    Map nodes_by_id;
    IdColumn samples; /* their nodes */
    IntColumn deltas, timestamps, lines;
    int64_t start, end;
    bool has_start, has_end;
    bool nested;  /* the older layout, whose start and end are in seconds */
    bool is_heap; /* its nodes have sizes; its samples add nothing to them */
    Buffer scratch;
} V8Profile;

/* Adds what the next value holds: a whole profile or a chunk, also if it is wrapped in `data`,
 * `cpuProfile` or `profile`. After a fault in the JSON, what came before it is kept. */
void v8_profile_read(V8Profile *profile, Json *json, Builder *builder);

/* Gives the samples to a thread, and returns how many there are. */
size_t v8_profile_emit(V8Profile *profile, ThreadId thread, Builder *builder);
void v8_profile_free(V8Profile *profile);

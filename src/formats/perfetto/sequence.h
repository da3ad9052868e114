/* What one writer's packets leave for its later ones: interned tables, defaults and running sums.
 */
#pragma once

#include "base/buffer.h"
#include "model/ids.h"

/* The tables, by their fields in InternedData. */
typedef enum {
    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    INTERNED_SOURCE_LOCATION = 4,
    INTERNED_FUNCTION = 5,
    INTERNED_FRAME = 6,
    INTERNED_CALLSTACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_PATH = 17,
    INTERNED_SOURCE_PATH = 18,
    INTERNED_MAPPING = 19,
    INTERNED_LOG_BODY = 20,
    INTERNED_RENDER_STAGE = 24,
    INTERNED_KERNEL_SYMBOL = 26,
    INTERNED_ANNOTATION_VALUE = 29,
    INTERNED_GPU_COUNTERS = 47,
    INTERNED_GPU_KERNEL = 1000,
    INTERNED_GPU_ARGUMENT = 1001,
} InternedTable;

/* An entry that is a message. It may name entries that come later, so it is read on first use. */
typedef struct {
    size_t offset;
    uint32_t size;
    uint32_t meaning; /* whatever its user made of it, or NO_ID */
} InternedMessage;

/* A shortcut for the small iids of the first tables, which nearly every event refers to. */
typedef struct {
    IdColumn strings; /* by iid: the StringId plus one, or 0 */
    size_t entries;
} DirectTable;

enum { DIRECT_TABLES = INTERNED_ANNOTATION_NAME };

/* What traced_perf counts. */
typedef struct {
    StringId name;
    bool is_time;
} CountedEvent;

/* All that clearing the incremental state forgets. */
typedef struct {
    Map interned; /* (iid, table): a StringId, or an index in `messages` */
    DirectTable direct[DIRECT_TABLES];
    COLUMN(InternedMessage) messages;
    Buffer message_bytes;
    Map sum_of_track;
    COLUMN(double) sums;

    uint32_t clock;
    uint32_t track; /* a descriptor, or 0 */
    IntColumn counter_uuids, double_counter_uuids;
    COLUMN(CountedEvent) counted; /* the timebase, then its followers */
    int64_t sampling_period;      /* 0 unless it is fixed */
} SequenceState;

typedef struct {
    uint32_t id;
    bool is_valid;   /* its state was cleared, and nothing was lost since */
    uint32_t losses; /* how often packets were */
    int32_t writer;  /* its process as the host numbers it, or 0 */
    SequenceState state;

    /* From its latest thread descriptor. Old writers count their times from these. */
    bool has_thread;
    int32_t pid;
    int64_t tid;
    int64_t time_us, thread_time_us;
} Sequence;

/* Also frees all that the sequence holds. */
void sequence_clear(Sequence *sequence);

/* An entry of an InternedData message. */
typedef struct {
    uint64_t iid;
    Text bytes;
    uint32_t table;
    StringId string; /* NO_ID in a table of messages */
} InternedEntry;

/* On any core. False if the entry is malformed, or of a table that is not used. */
bool interned_entry_decode(InternedEntry *entry, uint32_t table, Text bytes, StringCache *strings);

void sequence_intern(Sequence *sequence, const InternedEntry *entry);

/* NO_ID or NULL if the writer did not intern it. */
static inline StringId sequence_string(const Sequence *sequence, InternedTable table, uint64_t iid)
{
    const SequenceState *state = &sequence->state;
    if (table > INTERNED_ANNOTATION_NAME || iid >= state->direct[table - 1].strings.count)
        return map_get(&state->interned, iid, table);
    uint32_t *known = &state->direct[table - 1].strings.at[iid];
    if (!*known)
        *known = map_get(&state->interned, iid, table) + 1;
    return *known - 1;
}

InternedMessage *sequence_message(const Sequence *sequence, InternedTable table, uint64_t iid);
Text sequence_message_bytes(const Sequence *sequence, const InternedMessage *message);

/* Adds to the sum of an incremental counter, and returns it. */
double sequence_add(Sequence *sequence, uint32_t track, double value);

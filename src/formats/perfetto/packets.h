/* Cuts a Perfetto trace into pieces of whole packets, and does for a piece all the decoding that
 * needs no earlier packet. That part runs on all cores. */
#pragma once

#include "base/stream.h"
#include "formats/ftrace/player.h"
#include "formats/perfetto/gist.h"
#include "formats/perfetto/sequence.h"

enum { PACKET_TAG = 1 << 3 | WIRE_BYTES, MAX_PACKET = 256 << 20 };
enum { MAX_INFLATED = 128 << 20 }; /* bytes of compressed packets in one piece */

/* The fields of TracePacket that are read. */
typedef enum {
    PACKET_FTRACE = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_TRUSTED_UID = 3,
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_SYSTEM_STATS = 7,
    PACKET_TIMESTAMP = 8,
    PACKET_PROCESS_STATS = 9,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_CONFIG = 33,
    PACKET_FTRACE_STATS = 34,
    PACKET_TRACE_STATS = 35,
    PACKET_SYNC_MARKER = 36,
    PACKET_HEAP_PROFILE = 37,
    PACKET_BATTERY = 38,
    PACKET_LOG = 39,
    PACKET_POWER_RAILS = 40,
    PACKET_STATE_CLEARED = 41,
    PACKET_PREVIOUS_DROPPED = 42,
    PACKET_PROCESS_DESCRIPTOR = 43,
    PACKET_THREAD_DESCRIPTOR = 44,
    PACKET_SYSTEM_INFO = 45,
    PACKET_PACKAGES = 47,
    PACKET_DEFLATED = 50,
    PACKET_GPU_COUNTERS = 52,
    PACKET_RENDER_STAGE = 53,
    PACKET_STREAMING_PROFILE = 54,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_MODULE_SYMBOLS = 61,
    PACKET_PERF_SAMPLE = 66,
    PACKET_CPUS = 67,
    PACKET_SERVICE_EVENT = 69,
    PACKET_EXTENSIONS = 72,
    PACKET_FRAME = 76,
    PACKET_TRUSTED_PID = 79,
    PACKET_TRANSLATIONS = 82,
    PACKET_UUID = 89,
    PACKET_PROVENANCE = 124,
    PACKET_ATTRIBUTES = 126,
    PACKET_INTERRUPTS = 130,
    PACKET_ZSTD = 133,
} PacketField;

enum {
    PACKET_CLEARS_STATE = 1 << 0, /* these two are the file's sequence flags */
    PACKET_NEEDS_STATE = 1 << 1,
    PACKET_FOLLOWS_LOSS = 1 << 2,
    PACKET_HAS_TIME = 1 << 3,
    PACKET_HAS_STATE = 1 << 4, /* interned data, defaults, or ids that depend on its writer */
};

/* `bytes` is the payload; or, with PACKET_HAS_STATE, the whole packet. */
typedef struct {
    const char *bytes;
    uint64_t timestamp;
    EventGist gist;
    uint32_t size;
    uint32_t sequence;
    uint32_t clock;
    uint16_t payload; /* PacketField, or 0 */
    uint16_t flags;
} Packet;

typedef struct {
    InternedEntry entry;
    size_t packet; /* in Piece.packets */
} PacketEntry;

/* An ftrace bundle whose events are decoded, but still on the kernel's clock. */
typedef struct {
    size_t first, count; /* in Piece.events */
    int64_t latest;      /* time of any */
    int64_t valid_from;  /* since when its CPU has been recorded, or NO_NUMBER */
    int64_t kernel_time, boot_time;
    uint32_t cpu;
    uint32_t clock;
    bool lost_events;
    bool has_symbols; /* the names of its kernel functions are still interning ids */
} Bundle;

typedef struct {
    Buffer bytes;
    COLUMN(Buffer) inflated;
    size_t inflated_size;
    COLUMN(Packet) packets;
    EventFields fields;
    COLUMN(PacketEntry) entries;
    COLUMN(Bundle) bundles; /* one for each packet of PACKET_FTRACE */
    EventList events;
    IdColumn task_names; /* of the bundle being decoded */
    Map field_numbers;   /* for kernel_schema_decode */
    KernelTally tally;
    uint64_t malformed;
    uint64_t not_inflated;
    Error inflate_error;
} Piece;

typedef enum { SPLIT_GOING, SPLIT_DONE, SPLIT_CUT_OFF } SplitState;

typedef struct {
    Stream *stream;

    SplitState state;
    uint64_t damaged_bytes, first_damage;
} Splitter;

static inline uint32_t packet_clock(const Packet *packet, const Sequence *sequence)
{
    return packet->clock ? packet->clock : sequence->state.clock;
}

/* How many well-formed packets of a known shape begin `bytes`, up to `limit`. `cut_off` tells
 * whether the bytes ended before a bad one came. */
unsigned packets_count_valid(Text bytes, unsigned limit, bool *cut_off);

bool splitter_fill(Splitter *splitter, Piece *piece);
void piece_decode(Piece *piece, StringCache *strings);
void piece_free(Piece *piece);

/* Appends a Bundle, and its events, to the piece. */
void bundle_decode(Piece *piece, Text bytes, StringCache *strings);

/* The state that the parts of the Perfetto reader share. A trace is read in three steps:
 *
 *   1. packets.c, bundle.c and short_cuts.c decode, on all cores, what needs no earlier packet;
 *   2. the `*_read` functions see each packet in file order, resolve interning and clocks, and emit
 *      Events;
 *   3. the `*_play` functions, and the Player, see those in time order and fill the builder. */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/clocks.h"
#include "formats/perfetto/descriptors.h"
#include "formats/perfetto/packets.h"
#include "formats/perfetto/sequence.h"

/* In the first nine, `place` is a descriptor. */
enum {
    EVENT_BEGIN = EVENT_FIRST_PRIVATE, /* these three have name, category and args */
    EVENT_END,
    EVENT_INSTANT,
    EVENT_LEGACY,         /* the same, and a LegacyDetail */
    EVENT_TRACK_LOG,      /* name: the tag; a TrackLogDetail */
    EVENT_TRACK_VALUE,    /* real */
    EVENT_NAME_THREAD,    /* name; flag: it is guessed */
    EVENT_NAME_PROCESS,   /* the same */
    EVENT_STREAMED_STACK, /* a SampleDetail */
    EVENT_THREAD_TIME,    /* integer: at the begin, end or instant just played */
    EVENT_FLOW,           /* integer: an id; `place`: FlowActions for the slice just played */
    EVENT_FRAME_BEGIN,  /* tid: a pid; name, args, the cookie as detail; flag: actual; place: an app
                         */
    EVENT_FRAME_END,    /* integer: the cookie */
    EVENT_RENDER_STAGE, /* name, args, a StageDetail; `place`: the GPU */
    EVENT_LOG,          /* tid, pid, name: the tag; `place`: priority; a StringId as detail */
    EVENT_HEAP_CHANGE,  /* tid, pid, name: the heap's; a HeapDetail */
    EVENT_SAMPLE,       /* tid, pid, `place`: CPU + 1; flag: in the kernel; a SampleDetail */
};

/* What a slice does with a flow's id. All but the first apply only to an id that is in use. */
typedef enum {
    FLOW_START = 1 << 0,
    FLOW_LINK = 1 << 1,  /* from the last slice that carried it */
    FLOW_CARRY = 1 << 2, /* become that slice */
    FLOW_FORGET = 1 << 3,
} FlowActions;

/* What one of Chrome's JSON phases needs. */
typedef struct {
    int64_t number; /* an id, or the duration of `X` */
    int64_t thread_dur;
    uint32_t scope; /* numbers the strings that qualify the id; never 0 */
    char phase;
    uint8_t reach; /* of an instant */
    bool is_local;
    bool binds_to_enclosing;
} LegacyDetail;

typedef struct {
    int64_t weight;
    uint32_t count;
    uint32_t callstack; /* in Callstacks, or NO_ID */
    MetricId metric;
    uint32_t counter; /* plus one: the running total of which `weight` is a reading; or 0 */
} SampleDetail;

typedef struct {
    int64_t size, count;
    uint32_t callstack;
} HeapDetail;

enum { PRIORITY_INFO = 4 };

typedef struct {
    StringId message;
    uint32_t priority;
} TrackLogDetail;

typedef struct {
    int64_t dur;
    StringId queue;
} StageDetail;

/* One of a GPU's counters, as it was described. */
typedef struct {
    StringId name, unit;
    int32_t gpu;
    bool looks_back;
} GpuCounter;

/* What later packets about the hardware refer to. */
typedef struct {
    Map rails; /* by (session, index): the name of its counter */
    COLUMN(GpuCounter) gpu_counters;
    Map gpu_counter_ids; /* by (id, 0 or the meaning of an interned descriptor) */
    uint32_t gpu_descriptors;
    IdColumn queues, stages; /* the names that old drivers list once */
} Hardware;

typedef struct Annotations Annotations;
typedef struct TrackEvents TrackEvents;
typedef struct Callstacks Callstacks;
typedef struct Profiles Profiles;
typedef struct BundleRows BundleRows;

/* What the replay of TrackEvents remembers. */
typedef struct {
    SliceId slice; /* just played, or NO_ID */
    char phase;    /* 'B', 'E', 'I' or 'X' */
    int64_t thread_dur;
    Map flows; /* (id, scope): in `flow_ends` */
    COLUMN(FlowEnd) flow_ends;
    IdColumn settled;        /* by descriptor: its track plus one, if that is always the same */
    Map operations;          /* legacy async ones: their tracks */
    IntColumn covered_until; /* by track: the latest end of its slices of known duration */
} TrackReplay;

/* Totals that the recorder repeats, of which the last counts. */
typedef struct {
    uint64_t overwritten, discarded, dropped;
    uint64_t kernel_at_start, kernel_at_end;
    bool keeps_old_kernel_events;
} Losses;

typedef struct {
    Builder *builder;
    StringCache *strings;
    Player player;
    EventList events; /* emitted, and not yet queued */
    Arena unpacked;

    Clocks clocks;
    int64_t latest; /* time of any packet so far */
    Descriptors descriptors;
    Annotations *annotations;
    TrackEvents *track_events;
    Callstacks *callstacks;
    Profiles *profiles;
    BundleRows *bundle_rows; /* NULL unless kernel events are kept */
    TrackReplay replay;
    Map frame_tracks, expected_frames;
    Hardware hardware;
    Map slice_translations, track_translations; /* by name */
    Map packages;                               /* those listed so far, by name */
    Map attributes;                             /* by name: its row in Trace.system_facts */

    /* Of the event being read. */
    ByteColumn args;
    StringId source_file;
    uint32_t source_line;

    bool is_system_trace; /* it has what only the service's probes write */
    bool has_timebase;
    Losses losses;
    uint64_t malformed;
    uint64_t missing_interned;
    uint64_t stray_ends;
    uint64_t unknown_events;
} Reader;

/* One packet's payload, with what it depends on. */
typedef struct {
    Text bytes;
    int64_t ts;
    Sequence *sequence;
    const EventGist *gist; /* these two are of a TrackEvent */
    const EventField *fields;
} Payload;

typedef void PayloadReader(Reader *reader, const Payload *payload);

/* A message that lasts until the next packet; or NULL, which is counted. */
void *reader_unpack(Reader *reader, const ProtobufCMessageDescriptor *type, Text bytes);

static inline StringId reader_intern(Reader *reader, Text text)
{
    return string_cache_intern(reader->strings, text);
}

/* A packet's time on the trace's clock. */
static inline int64_t reader_time(Reader *reader, const Sequence *sequence, uint32_t clock,
                                  uint64_t time)
{
    const int64_t ts = clocks_is_primary(&reader->clocks, clock)
                           ? time_clamp((int64_t)time)
                           : clocks_convert(&reader->clocks, clock, sequence->id, (int64_t)time);
    reader->latest = MAX(reader->latest, ts);
    return ts;
}

/* An interned string. One that is missing is counted, and gives 0. */
static inline StringId reader_interned(Reader *reader, const Sequence *sequence,
                                       InternedTable table, uint64_t iid)
{
    const StringId string = sequence_string(sequence, table, iid);
    reader->missing_interned += string == NO_ID && iid;
    return string == NO_ID ? 0 : string;
}

/* These add to `args`. A text that is NULL adds nothing. */
static inline void reader_put_text(Reader *reader, const char *key, const char *text)
{
    if (text)
        args_put_string(&reader->args, reader_intern(reader, text_of(key)),
                        reader_intern(reader, text_of(text)));
}

static inline void reader_put_integer(Reader *reader, const char *key, int64_t value)
{
    args_put_number(&reader->args, reader_intern(reader, text_of(key)), ARG_INT, value);
}

/* annotations.c: these add to `args`. */
Annotations *annotations_new(void);
void annotations_free(Annotations *annotations);
void annotations_read(Reader *reader, const Sequence *sequence, Text annotation);
void annotations_read_plain(Reader *reader, const Sequence *sequence, const EventField *annotation);
void annotations_read_source(Reader *reader, Text location);
void annotations_read_source_iid(Reader *reader, const Sequence *sequence, uint64_t iid);
void annotations_read_task(Reader *reader, const Sequence *sequence, Text task);
TrackLogDetail annotations_read_log(Reader *reader, const Sequence *sequence, Text log);

/* track_event.c, track_descriptor.c and track_replay.c */
TrackEvents *track_events_new(void);
void track_events_free(TrackEvents *events);
PayloadReader track_event_read, track_descriptor_read, thread_descriptor_read,
    process_descriptor_read;

/* Reads packets up to `end`, for as long as they have a TrackEvent of `payload`'s sequence, a time
 * and nothing else. Advances `payload->fields`, and returns the first packet that is left. */
const Packet *track_events_read(Reader *reader, Payload *payload, const Packet *packet,
                                const Packet *end);

/* Plays at least the first event, and returns how many. */
size_t track_events_play(Reader *reader, const SystemEvent *events, size_t count);
void track_replay_free(TrackReplay *replay);

/* frames.c */
PayloadReader frame_read;
void frame_play(Reader *reader, const SystemEvent *event);

/* power.c, gpu.c and inventory.c */
PayloadReader battery_read, power_rails_read, gpu_counters_read, render_stage_read;
PayloadReader packages_read, interrupts_read, cpus_read, translations_read;
void render_stage_play(Reader *reader, const SystemEvent *event);

/* After the replay: renames the slices and tracks from these on. */
void translations_apply(Reader *reader, SliceId first_slice, TrackId first_track);

/* metadata.c */
PayloadReader system_info_read, clock_snapshot_read, service_event_read, attributes_read,
    config_read;

/* bundle_rows.c: fills Trace.kernel_events. Finishing comes after the replay, and frees. */
BundleRows *bundle_rows_new(Builder *builder);
void bundle_rows_read(Reader *reader, const Payload *payload, uint32_t cpu, uint32_t clock);
void bundle_rows_finish(Reader *reader);

/* system.c. A counter's value takes `args`. */
void counter_emit(Reader *reader, int64_t ts, int32_t pid, StringId name, CounterUnit unit,
                  double value);
PayloadReader process_tree_read, process_stats_read, system_stats_read, log_read;
PayloadReader trace_stats_read, ftrace_stats_read;
void log_play(Reader *reader, const SystemEvent *event);
void losses_report(const Losses *losses, Builder *builder);

/* callstacks.c. Stacks are made during the replay, because symbols may come at the file's end. */
Callstacks *callstacks_new(void);
void callstacks_free(Callstacks *callstacks);
uint32_t callstack_read(Reader *reader, const Sequence *sequence, uint64_t iid);
PayloadReader module_symbols_read;
StackId callstack_play(Reader *reader, uint32_t callstack);

/* profiles.c. The last dump of each heap is emitted before the replay. Finishing comes after it,
 * and frees the Profiles. */
Profiles *profiles_new(void);
void profiles_emit_heaps(Reader *reader);
void profiles_finish(Reader *reader);
void profiles_read_defaults(Reader *reader, Sequence *sequence,
                            const Perfetto__PacketDefaults__PerfSample *defaults);
PayloadReader perf_sample_read, streaming_profile_read, heap_profile_read;
void sample_play(Reader *reader, const SystemEvent *event);
void heap_change_play(Reader *reader, const SystemEvent *event);

/* Reads Perfetto's protobuf traces: takes each packet in file order, and hands it to its reader. */
#include <inttypes.h>

#include "base/workers.h"
#include "formats/common/recorders.h"
#include "formats/format.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"
#include "proto/unpack.h"

enum { PACKETS_TO_JUDGE = 4, FTRACE_CLOCK_STEADY_RAW = 4 };

typedef struct {
    Splitter splitter;
    StringCache *caches[MAX_JOBS];
    Reader reader;
    EventQueue queue;
    COLUMN(Sequence) sequences;
    Map sequence_ids;
    Sequence *current;
    ByteColumn seen_cpus;
    uint64_t packets, unknown, without_state, lossy_bundles;
    uint32_t first_unknown;
    uint64_t stored, inflated; /* bytes */
    uint64_t not_inflated;
    bool expands_too_far;
    Error inflate_error;
} Load;

void *reader_unpack(Reader *reader, const ProtobufCMessageDescriptor *type, Text bytes)
{
    void *message = proto_unpack(type, bytes, &reader->unpacked);
    reader->malformed += !message;
    return message;
}

/* ---- Sequences ---- */

static Sequence *sequence_of(Load *load, uint32_t id)
{
    if (load->current && load->current->id == id)
        return load->current;
    const uint32_t index = map_intern(&load->sequence_ids, id, 0, load->sequences.count);
    if (index == load->sequences.count)
        column_push(&load->sequences, (Sequence){ .id = id });
    return load->current = &load->sequences.at[index];
}

static void read_defaults(Reader *reader, Sequence *sequence, Text bytes)
{
    const Perfetto__PacketDefaults *defaults =
        reader_unpack(reader, &perfetto__packet_defaults__descriptor, bytes);
    if (!defaults)
        return;
    SequenceState *state = &sequence->state;
    const Perfetto__PacketDefaults__TrackEvent *event = defaults->track_event;
    state->clock = defaults->timestamp_clock_id;
    state->track = descriptors_by_uuid(&reader->descriptors, event ? event->track_uuid : 0);
    state->counter_uuids.count = state->double_counter_uuids.count = 0;
    if (event) {
        column_append(&state->counter_uuids, event->counter_uuids, event->n_counter_uuids);
        column_append(&state->double_counter_uuids, event->double_counter_uuids,
                      event->n_double_counter_uuids);
    }
    profiles_read_defaults(reader, sequence, defaults->perf_sample);
}

/* Applies a packet's defaults, and returns its payload. */
static Text read_state(Reader *reader, Sequence *sequence, const Packet *packet)
{
    Text payload = { 0 };
    Cursor message = wire_message((Text){ packet->bytes, packet->size });
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == PACKET_DEFAULTS)
            read_defaults(reader, sequence, field.bytes);
        else if (field.number == PACKET_TRUSTED_PID)
            sequence->writer = (int32_t)field.value;
        else if (field.number == packet->payload)
            payload = field.bytes;
    }
    return payload;
}

/* ---- Kernel events ---- */

static uint32_t bundle_clock(Clocks *clocks, const Bundle *bundle)
{
    if (!bundle->clock)
        return CLOCK_BOOT;
    if (bundle->clock == FTRACE_CLOCK_STEADY_RAW)
        return CLOCK_STEADY_RAW;
    if (bundle->kernel_time)
        clocks_pair_ftrace(clocks, bundle->kernel_time, bundle->boot_time);
    return CLOCK_FTRACE;
}

static void name_kernel_function(Reader *reader, const Sequence *sequence, SystemEvent *event)
{
    if (event->kind == EVENT_BLOCKED) {
        const StringId name = sequence_string(sequence, INTERNED_KERNEL_SYMBOL, event->name);
        event->name = name == NO_ID ? 0 : name;
    } else if (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_EXIT) {
        event->name = reader_interned(reader, sequence, INTERNED_KERNEL_SYMBOL, event->name);
    }
}

static void read_bundle(Load *load, const Payload *payload, const Bundle *bundle, Piece *piece)
{
    Reader *reader = &load->reader;
    Clocks *clocks = &reader->clocks;
    const uint32_t clock = bundle_clock(clocks, bundle);
    load->lossy_bundles += bundle->lost_events;
    reader->is_system_trace = true;

    if (bundle->cpu >= load->seen_cpus.count || !load->seen_cpus.at[bundle->cpu]) {
        column_put(&load->seen_cpus, bundle->cpu, true);
        if (bundle->valid_from > 0) {
            const int64_t valid_from = clocks_convert(clocks, clock, 0, bundle->valid_from);
            reader->player.complete = MAX(reader->player.complete, valid_from);
        }
    }
    if (reader->bundle_rows)
        bundle_rows_read(reader, payload, bundle->cpu, clock);
    else
        reader->builder->trace->facts.omits_kernel_events = true;
    if (!bundle->count)
        return;

    SystemEvent *events = piece->events.at + bundle->first;
    for (size_t i = 0; !clocks_is_primary(clocks, clock) && i < bundle->count; i++)
        events[i].ts = clocks_convert(clocks, clock, 0, events[i].ts);
    for (size_t i = 0; bundle->has_symbols && i < bundle->count; i++)
        name_kernel_function(reader, payload->sequence, &events[i]);
    const int64_t latest = clocks_convert(clocks, clock, 0, bundle->latest);
    reader->latest = MAX(reader->latest, latest);
    event_flush(&reader->events, &load->queue);
    event_queue_add(&load->queue, &events->queued, bundle->count);
}

/* ---- Packets ---- */

static void read_nothing(Reader *reader, const Payload *payload)
{
    (void)reader, (void)payload;
}

static PayloadReader *const READERS[] = {
    [0] = read_nothing,
    [PACKET_CONFIG] = config_read,
    [PACKET_ATTRIBUTES] = attributes_read,
    [PACKET_SYNC_MARKER] = read_nothing,
    [PACKET_UUID] = read_nothing,
    [PACKET_EXTENSIONS] = read_nothing,
    [PACKET_PROVENANCE] = read_nothing,
    [PACKET_PROCESS_TREE] = process_tree_read,
    [PACKET_CLOCK_SNAPSHOT] = clock_snapshot_read,
    [PACKET_SYSTEM_STATS] = system_stats_read,
    [PACKET_PROCESS_STATS] = process_stats_read,
    [PACKET_TRACK_EVENT] = track_event_read,
    [PACKET_FTRACE_STATS] = ftrace_stats_read,
    [PACKET_TRACE_STATS] = trace_stats_read,
    [PACKET_HEAP_PROFILE] = heap_profile_read,
    [PACKET_LOG] = log_read,
    [PACKET_PROCESS_DESCRIPTOR] = process_descriptor_read,
    [PACKET_THREAD_DESCRIPTOR] = thread_descriptor_read,
    [PACKET_SYSTEM_INFO] = system_info_read,
    [PACKET_STREAMING_PROFILE] = streaming_profile_read,
    [PACKET_TRACK_DESCRIPTOR] = track_descriptor_read,
    [PACKET_MODULE_SYMBOLS] = module_symbols_read,
    [PACKET_PERF_SAMPLE] = perf_sample_read,
    [PACKET_SERVICE_EVENT] = service_event_read,
    [PACKET_FRAME] = frame_read,
    [PACKET_BATTERY] = battery_read,
    [PACKET_POWER_RAILS] = power_rails_read,
    [PACKET_PACKAGES] = packages_read,
    [PACKET_GPU_COUNTERS] = gpu_counters_read,
    [PACKET_RENDER_STAGE] = render_stage_read,
    [PACKET_CPUS] = cpus_read,
    [PACKET_TRANSLATIONS] = translations_read,
    [PACKET_INTERRUPTS] = interrupts_read,
};

/* False if the packet depends on state that was lost. */
static bool update_validity(Sequence *sequence, const Packet *packet)
{
    sequence->losses += (packet->flags & PACKET_FOLLOWS_LOSS) != 0;
    if (packet->flags & PACKET_CLEARS_STATE) {
        sequence_clear(sequence);
        sequence->is_valid = true;
    } else if (packet->flags & PACKET_FOLLOWS_LOSS) {
        sequence->is_valid = false;
    }
    return sequence->is_valid || !(packet->flags & PACKET_NEEDS_STATE);
}

/* The service and its probes write BOOTTIME without saying so, whichever clock is the primary. */
static bool is_from_system(const Packet *packet)
{
    switch (packet->payload) {
    case PACKET_PROCESS_TREE:
    case PACKET_PROCESS_STATS:
    case PACKET_SYSTEM_STATS:
    case PACKET_SERVICE_EVENT:
    case PACKET_TRACE_STATS:
    case PACKET_BATTERY:
    case PACKET_POWER_RAILS:
    case PACKET_FRAME: return true;
    default: return false;
    }
}

static int64_t packet_time(Reader *reader, const Sequence *sequence, const Packet *packet)
{
    if (!(packet->flags & PACKET_HAS_TIME) || packet->payload == PACKET_CLOCK_SNAPSHOT)
        return reader->latest;
    uint32_t clock = packet_clock(packet, sequence);
    if (!clock && is_from_system(packet) && reader->clocks.has_boot)
        clock = CLOCK_BOOT;
    return reader_time(reader, sequence, clock, packet->timestamp);
}

/* How far the lists of a piece have been read. */
typedef struct {
    Piece *piece;
    Payload payload; /* its sequence and fields */
    size_t bundles, entries;
} Turn;

static void read_packet(Load *load, Turn *turn, const Packet *packet)
{
    Reader *reader = &load->reader;
    Piece *piece = turn->piece;
    Payload payload = turn->payload;
    const size_t index = (size_t)(packet - piece->packets.at);
    const bool is_valid = update_validity(payload.sequence, packet);
    const Bundle *bundle =
        packet->payload == PACKET_FTRACE ? &piece->bundles.at[turn->bundles++] : NULL;
    turn->payload.fields += packet->gist.field_count;
    for (; turn->entries < piece->entries.count && piece->entries.at[turn->entries].packet == index;
         turn->entries++)
        if (is_valid)
            sequence_intern(payload.sequence, &piece->entries.at[turn->entries].entry);
    if (!is_valid) {
        load->without_state++;
        return;
    }
    payload.bytes = packet->flags & PACKET_HAS_STATE ? read_state(reader, payload.sequence, packet)
                                                     : (Text){ packet->bytes, packet->size };
    payload.ts = packet_time(reader, payload.sequence, packet);
    payload.gist = &packet->gist;

    if (bundle)
        read_bundle(load, &payload, bundle, piece);
    else if (packet->payload < COUNT_OF(READERS) && READERS[packet->payload])
        READERS[packet->payload](reader, &payload);
    else if (!load->unknown++)
        load->first_unknown = packet->payload;
}

static void read_packets(Load *load, Piece *piece)
{
    if (!piece->packets.count)
        return;
    column_reserve(&piece->fields, 1);
    Turn turn = { piece, .payload.fields = piece->fields.at };
    const Packet *packet = piece->packets.at, *end = packet + piece->packets.count;
    while (packet < end) {
        turn.payload.sequence = sequence_of(load, packet->sequence);
        const Packet *next = track_events_read(&load->reader, &turn.payload, packet, end);
        if (next == packet)
            read_packet(load, &turn, next++);
        packet = next;
    }
}

static bool fill(void *context, void *piece)
{
    return splitter_fill(&((Load *)context)->splitter, piece);
}

static void decode(void *context, void *piece, unsigned worker)
{
    Load *load = context;
    if (!load->caches[worker])
        load->caches[worker] = string_cache_new(load->reader.builder->strings);
    piece_decode(piece, load->caches[worker]);
}

static bool commit(void *context, void *slot)
{
    Load *load = context;
    Reader *reader = &load->reader;
    Piece *piece = slot;
    read_packets(load, piece);
    event_flush(&reader->events, &load->queue);
    arena_reset(&reader->unpacked);
    player_count(&reader->player, &piece->tally);
    load->packets += piece->packets.count;
    reader->malformed += piece->malformed;
    if (piece->not_inflated)
        load->inflate_error = piece->inflate_error;
    load->not_inflated += piece->not_inflated;
    load->stored += piece->bytes.count;
    load->inflated += piece->inflated_size;
    load->expands_too_far =
        piece->inflated_size >= MAX_INFLATED ||
        !codec_check_ratio(CODEC_ZLIB, load->stored, load->inflated, &load->inflate_error);
    return !load->expands_too_far;
}

static void release(void *piece)
{
    piece_free(piece);
}

/* ---- The whole file ---- */

static size_t play(void *context, const SystemEvent *event, size_t count)
{
    Reader *reader = context;
    switch (event->kind) {
    case EVENT_FRAME_BEGIN:
    case EVENT_FRAME_END: frame_play(reader, event); break;
    case EVENT_RENDER_STAGE: render_stage_play(reader, event); break;
    case EVENT_LOG: log_play(reader, event); break;
    case EVENT_HEAP_CHANGE: heap_change_play(reader, event); break;
    case EVENT_STREAMED_STACK:
    case EVENT_SAMPLE: sample_play(reader, event); break;
    default: return track_events_play(reader, event, count);
    }
    return 1;
}

static void report(const Load *load)
{
    const Reader *reader = &load->reader;
    Builder *builder = reader->builder;
    builder_warn(builder, WARNING_ERROR, load->splitter.state == SPLIT_CUT_OFF,
                 "the file is cut off: it was read up to its last whole packet");
    builder_warn(builder, WARNING_ERROR, load->splitter.damaged_bytes,
                 "damaged bytes between packets skipped (first at byte %" PRIu64 ")",
                 load->splitter.first_damage);
    builder_warn(builder, WARNING_ERROR, load->not_inflated,
                 "compressed packets could not be read: %s", load->inflate_error.message);
    builder_warn(builder, WARNING_ERROR, reader->malformed, "malformed packets skipped");
    builder_warn(builder, WARNING_ERROR, reader->descriptors.refused,
                 "tracks beyond the first %d were merged into the default track", EVENT_PLACES);
    losses_report(&reader->losses, builder);
    builder_warn(builder, WARNING_LOSS, load->lossy_bundles,
                 "gaps in the kernel's events: raise buffer_size_kb in ftrace_config");
    builder_warn(builder, WARNING_LOSS, load->without_state,
                 "packets skipped because the state that they refer to was overwritten or lost");
    builder_warn(builder, WARNING_LOSS, reader->missing_interned,
                 "names and stacks are missing from the interned data");
    builder_warn(builder, WARNING_NOTE, reader->stray_ends,
                 "async slices ended whose begin was not recorded");
    builder_warn(builder, WARNING_NOTE, reader->unknown_events,
                 "track events of kinds that are not shown");
    builder_warn(builder, WARNING_NOTE, reader->clocks.unconverted,
                 "times are on a clock that no snapshot relates to the trace's, and were kept");
    builder_warn(builder, WARNING_NOTE, load->unknown,
                 "packets of kinds that are not shown (first: TracePacket field %" PRIu32 ")",
                 load->first_unknown);
}

/* Frees what only the pass in file order needs. */
static void end_reading(Load *load)
{
    Reader *reader = &load->reader;
    profiles_emit_heaps(reader);
    event_flush(&reader->events, &load->queue);
    for (size_t i = 0; i < load->sequences.count; i++)
        sequence_clear(&load->sequences.at[i]);
    for (size_t i = 0; i < COUNT_OF(load->caches); i++)
        if (load->caches[i])
            string_cache_free(load->caches[i]);

    column_free(&load->sequences);
    map_free(&load->sequence_ids);
    column_free(&load->seen_cpus);
    column_free(&reader->events);
    column_free(&reader->args);
    arena_free(&reader->unpacked);
    annotations_free(reader->annotations);
    track_events_free(reader->track_events);
    if (reader->losses.keeps_old_kernel_events)
        reader->player.started = INT64_MIN;
}

static void reader_init(Reader *reader, const Input *input)
{
    *reader = (Reader){
        .builder = input->builder,
        .strings = string_cache_new(input->builder->strings),
        .annotations = annotations_new(),
        .track_events = track_events_new(),
        .callstacks = callstacks_new(),
        .profiles = profiles_new(),
        .bundle_rows = input->keeps_kernel_events ? bundle_rows_new(input->builder) : NULL,
    };
    player_init(&reader->player, input->builder, input->host, input->progress);
    reader->player.play_private = play;
    reader->player.context = reader;
    descriptors_init(&reader->descriptors, &reader->player.tasks);
}

static void reader_free(Reader *reader)
{
    string_cache_free(reader->strings);
    clocks_free(&reader->clocks);
    descriptors_free(&reader->descriptors);
    callstacks_free(reader->callstacks);
    track_replay_free(&reader->replay);
    map_free(&reader->hardware.rails);
    column_free(&reader->hardware.gpu_counters);
    map_free(&reader->hardware.gpu_counter_ids);
    column_free(&reader->hardware.queues);
    column_free(&reader->hardware.stages);
    map_free(&reader->slice_translations);
    map_free(&reader->track_translations);
    map_free(&reader->packages);
    map_free(&reader->attributes);
    map_free(&reader->frame_tracks);
    map_free(&reader->expected_frames);
}

static bool read_perfetto(Input *input, Error *error)
{
    Load load = { .splitter.stream = input->stream };
    const Trace *trace = input->builder->trace;
    const SliceId first_slice = (SliceId)trace->slices.ts.count;
    const TrackId first_track = (TrackId)trace->tracks.count;
    reader_init(&load.reader, input);
    pipeline_run(&(Pipeline){ &load, sizeof(Piece), fill, decode, commit, release }, input->jobs);
    end_reading(&load);
    player_run(&load.reader.player, &load.queue, input->jobs);
    translations_apply(&load.reader, first_slice, first_track);
    profiles_finish(&load.reader);
    if (load.reader.bundle_rows)
        bundle_rows_finish(&load.reader);
    report(&load);
    if (load.reader.is_system_trace)
        recorder_state_remedies(input->builder, RECORDER_TRACED);
    if (load.reader.has_timebase)
        recorder_state_remedies(input->builder, RECORDER_TRACED_PERF);
    reader_free(&load.reader);
    if (load.expands_too_far || (!load.packets && load.not_inflated))
        return fail(error, "its compressed packets cannot be read: %s", load.inflate_error.message);
    return load.packets || fail(error, "this Perfetto trace has no packet that can be read");
}

static Match detect(Text head)
{
    bool cut_off;
    const unsigned packets = packets_count_valid(head, PACKETS_TO_JUDGE, &cut_off);
    return packets > 1 || (packets && cut_off) ? MATCH_SURE : packets ? MATCH_WEAK : MATCH_NO;
}

const Format perfetto_format = { .name = "perfetto", .detect = detect, .read = read_perfetto };

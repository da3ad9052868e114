/* Reads a TrackEvent, and emits the slice, counter values and flows that it stands for. */
#include "base/numbers.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"

/* The first three are in the order of EVENT_BEGIN, EVENT_END and EVENT_INSTANT. */
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };

enum {
    LEGACY_NAME_IID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    LEGACY_THREAD_DURATION_US = 4,
    LEGACY_UNSCOPED_ID = 6,
    LEGACY_ID_SCOPE = 7,
    LEGACY_BIND_ID = 8,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_BIND_TO_ENCLOSING = 12,
    LEGACY_FLOW_DIRECTION = 13,
    LEGACY_INSTANT_SCOPE = 14,
    LEGACY_PID = 18,
    LEGACY_TID = 19,
    LEGACY_FIELDS,
};

enum { MAX_CATEGORY_TEXT = 1024, HINTED_SEQUENCES = 256, LONGEST_RUN = 128 };

/* By LEGACY_FLOW_DIRECTION: none, in, out and both. */
static const FlowActions DIRECTIONS[] = { 0, FLOW_LINK, FLOW_START, FLOW_LINK | FLOW_CARRY };

/* The repeated fields of the event being read. */
typedef enum {
    LIST_CATEGORY_IIDS,
    LIST_CATEGORIES,
    LIST_EXTRA_TRACKS,
    LIST_EXTRA_VALUES,
    LIST_EXTRA_DOUBLE_TRACKS,
    LIST_EXTRA_DOUBLE_VALUES,
    LIST_FLOWS,
    LIST_LAST_FLOWS,
    LIST_COUNT,
} List;

struct TrackEvents {
    IntColumn lists[LIST_COUNT];
    Buffer joined;
    Map scopes;
    uintptr_t name_tables[HINTED_SEQUENCES]; /* where they were lately; only for prefetching */
};

typedef struct {
    int64_t ts;
    int64_t thread_time; /* 0 if unknown */
    double value;
    Text legacy;
    uint32_t type;
    uint32_t track; /* NO_ID if the event names none */
    StringId name;
    TrackLogDetail log; /* its priority is 0 if there is none */
    unsigned lists;     /* a bit for each List that is in use */
} TrackEvent;

TrackEvents *track_events_new(void)
{
    return ALLOC(TrackEvents, 1);
}

void track_events_free(TrackEvents *events)
{
    for (size_t i = 0; i < LIST_COUNT; i++)
        column_free(&events->lists[i]);
    buffer_free(&events->joined);
    map_free(&events->scopes);
    free(events);
}

static int64_t from_microseconds(int64_t time)
{
    return time_clamp(saturating_multiply(time, 1000));
}

/* Old writers give a time in microseconds: absolute, or since their previous one. */
static int64_t old_time(const WireField *field, bool is_delta, int64_t *previous)
{
    if (is_delta)
        *previous = wrapping_add(*previous, (int64_t)field->value);
    return from_microseconds(is_delta ? *previous : (int64_t)field->value);
}

static void add_to_list(Reader *reader, TrackEvent *event, List list, const WireField *field,
                        WireType type)
{
    fields_add_numbers(&reader->track_events->lists[list], field, type);
    event->lists |= 1u << list;
}

static void read_field(Reader *reader, Sequence *sequence, const WireField *field,
                       TrackEvent *event)
{
    const uint32_t number = field->number;
    switch (number) {
    case FIELD_NAME: event->name = reader_intern(reader, field->bytes); break;
    case FIELD_TRACK: event->track = descriptors_by_uuid(&reader->descriptors, field->value); break;
    case FIELD_VALUE: event->value = (double)(int64_t)field->value; break;
    case FIELD_DOUBLE_VALUE: event->value = wire_double(field); break;
    case FIELD_LEGACY: event->legacy = field->bytes; break;
    case FIELD_ANNOTATION: annotations_read(reader, sequence, field->bytes); break;
    case FIELD_SOURCE: annotations_read_source(reader, field->bytes); break;
    case FIELD_SOURCE_IID: annotations_read_source_iid(reader, sequence, field->value); break;
    case FIELD_TASK: annotations_read_task(reader, sequence, field->bytes); break;
    case FIELD_LOG: event->log = annotations_read_log(reader, sequence, field->bytes); break;
    case FIELD_TIME_US:
    case FIELD_TIME_DELTA_US:
        event->ts = clocks_convert(&reader->clocks, CLOCK_STEADY, 0,
                                   old_time(field, number != FIELD_TIME_US, &sequence->time_us));
        break;
    case FIELD_THREAD_TIME_US:
    case FIELD_THREAD_TIME_DELTA_US:
        event->thread_time =
            old_time(field, number != FIELD_THREAD_TIME_US, &sequence->thread_time_us);
        break;
    case FIELD_CATEGORY:
        add_to_list(reader, event, LIST_CATEGORIES,
                    &(WireField){ .value = reader_intern(reader, field->bytes) }, WIRE_VARINT);
        break;
    case FIELD_CATEGORY_IID:
        add_to_list(reader, event, LIST_CATEGORY_IIDS, field, WIRE_VARINT);
        break;
    case FIELD_EXTRA_TRACK:
        add_to_list(reader, event, LIST_EXTRA_TRACKS, field, WIRE_VARINT);
        break;
    case FIELD_EXTRA_VALUE:
        add_to_list(reader, event, LIST_EXTRA_VALUES, field, WIRE_VARINT);
        break;
    case FIELD_EXTRA_DOUBLE_TRACK:
        add_to_list(reader, event, LIST_EXTRA_DOUBLE_TRACKS, field, WIRE_VARINT);
        break;
    case FIELD_EXTRA_DOUBLE_VALUE:
        add_to_list(reader, event, LIST_EXTRA_DOUBLE_VALUES, field, WIRE_FIXED64);
        break;
    case FIELD_OLD_FLOW: add_to_list(reader, event, LIST_FLOWS, field, WIRE_VARINT); break;
    case FIELD_FLOW: add_to_list(reader, event, LIST_FLOWS, field, WIRE_FIXED64); break;
    case FIELD_OLD_LAST_FLOW:
        add_to_list(reader, event, LIST_LAST_FLOWS, field, WIRE_VARINT);
        break;
    case FIELD_LAST_FLOW: add_to_list(reader, event, LIST_LAST_FLOWS, field, WIRE_FIXED64); break;
    }
}

static StringId category_of(Reader *reader, const Sequence *sequence)
{
    TrackEvents *events = reader->track_events;
    IntColumn *all = &events->lists[LIST_CATEGORY_IIDS];
    for (size_t i = 0; i < all->count; i++)
        all->at[i] = reader_interned(reader, sequence, INTERNED_CATEGORY, (uint64_t)all->at[i]);
    if (events->lists[LIST_CATEGORIES].count)
        column_append(all, events->lists[LIST_CATEGORIES].at, events->lists[LIST_CATEGORIES].count);
    const size_t count = all->count;
    all->count = 0;
    if (count <= 1)
        return count ? (StringId)all->at[0] : 0;

    buffer_cut(&events->joined, 0);
    for (size_t i = 0; i < count && events->joined.count < MAX_CATEGORY_TEXT; i++) {
        if (i)
            buffer_add_char(&events->joined, ',');
        buffer_add(&events->joined, text_head(builder_text(reader->builder, (StringId)all->at[i]),
                                              MAX_CATEGORY_TEXT));
    }
    return reader_intern(reader, buffer_text(&events->joined));
}

/* ---- Counters ---- */

/* The CPU time that comes with a slice goes to that slice, and not to a track of its own. */
static void emit_value(Reader *reader, Sequence *sequence, TrackEvent *event, uint32_t track,
                       double value)
{
    const Descriptor *counter = &reader->descriptors.all.at[track];
    if (counter->role != ROLE_COUNTER) {
        builder_warn(reader->builder, WARNING_LOSS, 1,
                     "counter values skipped because their track was not described");
        return;
    }
    value *= counter->multiplier;
    if (counter->is_incremental)
        value = sequence_add(sequence, track, value);
    if (counter->is_thread_time && event->type != TYPE_COUNTER)
        event->thread_time = time_clamp(round_to_int(value));
    else
        event_add(&reader->events, (SystemEvent){ .ts = event->ts,
                                                  .kind = EVENT_TRACK_VALUE,
                                                  .place = EVENT_PLACE(track),
                                                  .real = value });
}

static void emit_extra_values(Reader *reader, Sequence *sequence, TrackEvent *event, bool doubles)
{
    const IntColumn *lists = reader->track_events->lists;
    const IntColumn *values = &lists[doubles ? LIST_EXTRA_DOUBLE_VALUES : LIST_EXTRA_VALUES];
    const IntColumn *uuids = &lists[doubles ? LIST_EXTRA_DOUBLE_TRACKS : LIST_EXTRA_TRACKS];
    if (!uuids->count)
        uuids = doubles ? &sequence->state.double_counter_uuids : &sequence->state.counter_uuids;
    for (size_t i = 0; i < values->count; i++) {
        const uint64_t uuid = i < uuids->count ? (uint64_t)uuids->at[i] : 0;
        const double value = doubles ? wire_double(&(WireField){ .value = (uint64_t)values->at[i] })
                                     : (double)values->at[i];
        emit_value(reader, sequence, event, descriptors_by_uuid(&reader->descriptors, uuid), value);
    }
}

/* ---- Slices ---- */

static uint32_t track_of(Reader *reader, const Sequence *sequence, const TrackEvent *event)
{
    const uint32_t track = event->track == NO_ID ? sequence->state.track : event->track;
    const bool is_global = event->track == GLOBAL_DESCRIPTOR && event->type;
    if (track != GLOBAL_DESCRIPTOR || is_global || !sequence->has_thread)
        return track;
    return descriptors_by_ids(&reader->descriptors, sequence->writer, sequence->pid, sequence->tid);
}

static void emit_flow(Reader *reader, int64_t ts, int64_t id, FlowActions actions)
{
    event_add(&reader->events,
              (SystemEvent){
                  .ts = ts, .kind = EVENT_FLOW, .place = EVENT_PLACE(actions), .integer = id });
}

static uint32_t overridden_track(Reader *reader, const Sequence *sequence, const WireField *fields)
{
    const int32_t pid =
        fields[LEGACY_PID].number ? (int32_t)fields[LEGACY_PID].value : sequence->pid;
    const int32_t tid = fields[LEGACY_TID].number ? (int32_t)fields[LEGACY_TID].value : -1;
    return descriptors_by_ids(&reader->descriptors, sequence->writer, pid,
                              tid < 0 ? NO_NUMBER : tid);
}

static uint32_t scope_number(Reader *reader, StringId first, StringId second, StringId third)
{
    Map *scopes = &reader->track_events->scopes;
    const uint64_t pair = (uint64_t)first << 32 | second;
    return map_intern(scopes, pair, third, scopes->used + 1);
}

static LegacyDetail legacy_detail(Reader *reader, const SystemEvent *slice, const WireField *fields)
{
    LegacyDetail detail = {
        .phase = (char)fields[LEGACY_PHASE].value,
        .reach = (uint8_t)fields[LEGACY_INSTANT_SCOPE].value,
        .is_local = fields[LEGACY_LOCAL_ID].number,
        .binds_to_enclosing = fields[LEGACY_BIND_TO_ENCLOSING].value,
        .number = (int64_t)(fields[LEGACY_UNSCOPED_ID].value | fields[LEGACY_LOCAL_ID].value |
                            fields[LEGACY_GLOBAL_ID].value),
    };
    const StringId id_scope = reader_intern(reader, fields[LEGACY_ID_SCOPE].bytes);
    if (detail.phase == 'X') {
        detail.number = from_microseconds((int64_t)fields[LEGACY_DURATION_US].value);
        detail.thread_dur = from_microseconds((int64_t)fields[LEGACY_THREAD_DURATION_US].value);
    } else if (strchr("ben", detail.phase)) {
        detail.scope = scope_number(reader, slice->category, 0, id_scope);
    } else if (strchr("SFTp", detail.phase)) {
        detail.scope = scope_number(reader, 0, slice->name, id_scope);
    } else {
        detail.scope = scope_number(reader, slice->category, slice->name, 0);
    }
    return detail;
}

static bool is_slice_type(uint32_t type)
{
    return type >= TYPE_BEGIN && type <= TYPE_INSTANT;
}

/* Revises the slice that was just emitted by what its legacy part says. False if it is none. */
static bool apply_legacy(Reader *reader, const Sequence *sequence, const TrackEvent *event)
{
    WireField fields[LEGACY_FIELDS] = { 0 };
    reader->malformed += !fields_gather(event->legacy, fields, LEGACY_FIELDS);
    SystemEvent *slice = column_last(&reader->events);
    if (!slice->name)
        slice->name =
            reader_interned(reader, sequence, INTERNED_NAME, fields[LEGACY_NAME_IID].value);
    if (fields[LEGACY_PID].number || fields[LEGACY_TID].number)
        slice->place = EVENT_PLACE(overridden_track(reader, sequence, fields));

    if ((char)fields[LEGACY_PHASE].value) {
        const LegacyDetail detail = legacy_detail(reader, slice, fields);
        slice->kind = EVENT_LEGACY;
        reader->events.count--;
        event_add_detailed(&reader->events, *slice, &detail, sizeof detail);
    } else if (!is_slice_type(event->type)) {
        return false;
    }
    const uint64_t direction = fields[LEGACY_FLOW_DIRECTION].value;
    if (direction < COUNT_OF(DIRECTIONS) && fields[LEGACY_BIND_ID].number)
        emit_flow(reader, event->ts, (int64_t)fields[LEGACY_BIND_ID].value, DIRECTIONS[direction]);
    return true;
}

/* Emits the event's slice, if it is one. */
static bool emit_slice(Reader *reader, const Sequence *sequence, const TrackEvent *event)
{
    SystemEvent *slice =
        event_start(&reader->events, event->ts, EVENT_BEGIN + (event->type - TYPE_BEGIN),
                    track_of(reader, sequence, event));
    slice->name = event->name;
    if (event->lists & (1 << LIST_CATEGORY_IIDS | 1 << LIST_CATEGORIES))
        slice->category = category_of(reader, sequence);
    if (reader->args.count)
        slice->args = builder_args(reader->builder, &reader->args);
    const bool is_slice =
        event->legacy.size ? apply_legacy(reader, sequence, event) : is_slice_type(event->type);
    reader->events.count -= !is_slice;
    return is_slice;
}

/* Emits what belongs to the slice that was just emitted. */
static void emit_attachments(Reader *reader, const TrackEvent *event)
{
    if (event->thread_time)
        event_add(&reader->events, (SystemEvent){ .ts = event->ts,
                                                  .kind = EVENT_THREAD_TIME,
                                                  .integer = event->thread_time });
    const IntColumn *lists = reader->track_events->lists;
    for (size_t i = 0; i < lists[LIST_FLOWS].count; i++)
        emit_flow(reader, event->ts, lists[LIST_FLOWS].at[i], FLOW_START | FLOW_LINK | FLOW_CARRY);
    for (size_t i = 0; i < lists[LIST_LAST_FLOWS].count; i++)
        emit_flow(reader, event->ts, lists[LIST_LAST_FLOWS].at[i], FLOW_LINK | FLOW_FORGET);
}

static void emit_log(Reader *reader, const Sequence *sequence, const TrackEvent *event)
{
    Buffer tag = { 0 };
    if (reader->source_file)
        buffer_printf(&tag, "%.*s:%u", TEXT_ARG(builder_text(reader->builder, reader->source_file)),
                      reader->source_line);
    const SystemEvent line = { .ts = event->ts,
                               .kind = EVENT_TRACK_LOG,
                               .place = EVENT_PLACE(track_of(reader, sequence, event)),
                               .name = reader_intern(reader, buffer_text(&tag)) };
    event_add_detailed(&reader->events, line, &event->log, sizeof event->log);
    buffer_free(&tag);
}

static void emit(Reader *reader, Sequence *sequence, TrackEvent *event)
{
    if (event->type == TYPE_COUNTER)
        emit_value(reader, sequence, event, track_of(reader, sequence, event), event->value);
    if (event->lists & 1 << LIST_EXTRA_VALUES)
        emit_extra_values(reader, sequence, event, false);
    if (event->lists & 1 << LIST_EXTRA_DOUBLE_VALUES)
        emit_extra_values(reader, sequence, event, true);
    if (event->type == TYPE_COUNTER)
        return;
    if (emit_slice(reader, sequence, event))
        emit_attachments(reader, event);
    else
        reader->unknown_events++;
    if (event->log.priority)
        emit_log(reader, sequence, event);
}

void track_event_read(Reader *reader, const Payload *payload)
{
    const EventGist *gist = payload->gist;
    TrackEvent event = { .ts = payload->ts, .type = gist->type, .track = NO_ID };
    if (gist->name_iid)
        event.name = reader_interned(reader, payload->sequence, INTERNED_NAME, gist->name_iid);
    for (size_t i = 0; i < gist->field_count; i++) {
        if (payload->fields[i].annotation)
            annotations_read_plain(reader, payload->sequence, &payload->fields[i]);
        else
            read_field(reader, payload->sequence, &payload->fields[i].field, &event);
    }
    if (gist->is_malformed)
        reader->malformed++;
    else
        emit(reader, payload->sequence, &event);

    if (reader->source_file && event.name && event.type == TYPE_BEGIN)
        builder_name_source(reader->builder, event.name, reader->source_file, reader->source_line);
    reader->source_file = 0;
    reader->args.count = 0;
    for (; event.lists; event.lists &= event.lists - 1)
        reader->track_events->lists[__builtin_ctz(event.lists)].count = 0;
}

/* ---- Runs of one writer's events ---- */

static inline bool continues_run(const Packet *packet, uint32_t sequence, unsigned allowed_flags)
{
    return packet->payload == PACKET_TRACK_EVENT && packet->sequence == sequence &&
           (packet->flags & ~allowed_flags) == PACKET_HAS_TIME;
}

static unsigned flags_allowed(const Sequence *sequence)
{
    return sequence->is_valid ? PACKET_NEEDS_STATE : 0;
}

/* The piece was probably decoded on another core, and each sequence has a table of names. Unless it
 * is inlined first, GCC takes this for a function without effect and drops it. */
static inline __attribute__((always_inline)) void prefetch(const uintptr_t *name_tables,
                                                           const Packet *packet, const Packet *end)
{
    enum { NAMES_AHEAD = 12, PACKETS_AHEAD = 32 };
    if (end - packet <= PACKETS_AHEAD)
        return;
    const Packet *soon = &packet[NAMES_AHEAD];
    __builtin_prefetch(&packet[PACKETS_AHEAD]);
    __builtin_prefetch((const void *)(name_tables[soon->sequence % HINTED_SEQUENCES] +
                                      (uintptr_t)soon->gist.name_iid * sizeof(StringId)));
}

typedef struct {
    SystemEvent *slice;
    size_t annotations;
} Annotated;

static void annotate(Reader *reader, Payload *payload, const Annotated *annotated, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < annotated[i].annotations; j++)
            annotations_read_plain(reader, payload->sequence, payload->fields++);
        annotated[i].slice->args = builder_args(reader->builder, &reader->args);
    }
}

/* Emits slices that have at most a name and plain annotations, and returns the first packet that
 * has more. No branch depends on whether one begins, ends or is annotated, which is too hard to
 * predict. */
static const Packet *emit_plain(Reader *reader, Payload *payload, const Packet *packet,
                                const Packet *end)
{
    const Sequence *sequence = payload->sequence;
    const IdColumn names = sequence->state.direct[INTERNED_NAME - 1].strings;
    const uint32_t id = sequence->id, track = sequence->state.track;
    const unsigned allowed = flags_allowed(sequence);
    const bool keeps_time = clocks_is_primary(&reader->clocks, sequence->state.clock);
    uintptr_t *name_tables = reader->track_events->name_tables;
    name_tables[id % HINTED_SEQUENCES] = (uintptr_t)names.at;
    column_reserve(&reader->events, reader->events.count + LONGEST_RUN);
    Annotated annotated[LONGEST_RUN], *next = annotated;
    const Packet *limit = packet + MIN(end - packet, LONGEST_RUN);
    SystemEvent *slice = reader->events.at + reader->events.count;
    for (; packet < limit && continues_run(packet, id, allowed); packet++, slice++) {
        const EventGist *gist = &packet->gist;
        prefetch(name_tables, packet, end);
        if (gist->has_more || !is_slice_type(gist->type) || gist->name_iid >= names.count)
            break;
        const uint32_t known = names.at[gist->name_iid], is_named = gist->name_iid != 0;
        if (known < is_named)
            break;
        int64_t ts = (int64_t)packet->timestamp;
        if (keeps_time && !packet->clock && packet->timestamp <= TIME_LIMIT)
            reader->latest = MAX(reader->latest, ts);
        else
            ts = reader_time(reader, sequence, packet_clock(packet, sequence), packet->timestamp);
        event_set(slice, ts, EVENT_BEGIN + (gist->type - TYPE_BEGIN), track);
        slice->name = (known - 1) & -is_named;
        *next = (Annotated){ slice, gist->field_count };
        next += gist->field_count != 0;
    }
    annotate(reader, payload, annotated, (size_t)(next - annotated));
    reader->events.count = (size_t)(slice - reader->events.at);
    return packet;
}

const Packet *track_events_read(Reader *reader, Payload *payload, const Packet *packet,
                                const Packet *end)
{
    const Sequence *sequence = payload->sequence;
    while (packet < end && continues_run(packet, sequence->id, flags_allowed(sequence))) {
        const Packet *first = packet;
        if (!packet->gist.has_more && sequence->state.track != GLOBAL_DESCRIPTOR)
            packet = emit_plain(reader, payload, packet, end);
        if (packet > first)
            continue;
        prefetch(reader->track_events->name_tables, packet, end);
        payload->ts =
            reader_time(reader, sequence, packet_clock(packet, sequence), packet->timestamp);
        payload->gist = &packet->gist;
        track_event_read(reader, payload);
        payload->fields += packet++->gist.field_count;
    }
    return packet;
}

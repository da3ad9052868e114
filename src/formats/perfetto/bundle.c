/* Decodes a bundle of one CPU's ftrace events. */
#include "formats/perfetto/bundle.h"
#include "formats/ftrace/atrace.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/kernel_schema.h"
#include "formats/perfetto/short_cuts.h"

/* The fields of the events that are decoded here. */
enum { PREVIOUS_NAME = 1, PREVIOUS_TID, PREVIOUS_STATE = 4, NEXT_NAME, NEXT_TID, NEXT_PRIORITY };
enum { WOKEN_NAME = 1, WOKEN_TID };
enum { BLOCKED_TID = 1, BLOCKED_CALLER, BLOCKED_IO_WAIT };
enum { POWER_STATE = 1, POWER_CPU };
enum { CALL_ID = 1, CALL_NODE, CALL_PROCESS, CALL_THREAD, CALL_IS_REPLY, CALL_CODE, CALL_FLAGS };
enum { RETURN_COMMAND = 1 };
enum { NEW_TID = 1, NEW_NAME, NEW_CLONE_FLAGS };
enum { RENAME_TID = 1, RENAME_NAME = 3 };
enum { FREED_TID = 2 };
enum { ENTRY_DEPTH = 1, ENTRY_FUNCTION };
enum { EXIT_DEPTH = 2, EXIT_FUNCTION };
enum { EVENT_FIELDS = 8 };

enum { CLONE_THREAD_FLAG = 0x10000, IN_INTERRUPT_FLAGS = 0x08 | 0x10 };

typedef struct {
    Piece *piece;
    StringCache *strings;
    Bundle bundle;
    int32_t latest_writer;
} Decoder;

static StringId intern(const Decoder *decoder, const WireField *field)
{
    return string_cache_intern(decoder->strings, field->bytes);
}

/* Stands in for the name until the bundle is read in file order. */
static uint32_t symbol_iid(Decoder *decoder, const WireField *field)
{
    decoder->bundle.has_symbols = true;
    return (uint32_t)MIN(field->value, UINT32_MAX);
}

static void note_writer(Decoder *decoder, int64_t ts, int32_t tid)
{
    if (tid != decoder->latest_writer)
        event_start(&decoder->piece->events, ts, EVENT_SIGN_OF_LIFE, 0)->tid = tid;
    decoder->latest_writer = tid;
}

static void decode_print(Decoder *decoder, int64_t ts, int32_t tid, Text bytes)
{
    Text marker = { 0 };
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.number == PRINT_TEXT)
            marker = field.bytes;
    Piece *piece = decoder->piece;
    const MarkerStatus status = atrace_decode(marker, ts, tid, decoder->strings, &piece->events);
    if (status != MARKER_READ)
        note_writer(decoder, ts, tid);
    piece->tally.free_text += status == MARKER_FREE_TEXT;
    piece->tally.malformed += status == MARKER_MALFORMED;
}

static void decode_switch(Decoder *decoder, SystemEvent event, const WireField *fields)
{
    event.kind = EVENT_LEAVE;
    event.flag = true;
    event.tid = (int32_t)fields[PREVIOUS_TID].value;
    event.name = intern(decoder, &fields[PREVIOUS_NAME]);
    event.state = (uint16_t)fields[PREVIOUS_STATE].value;
    event_add(&decoder->piece->events, event);

    event.kind = EVENT_ENTER;
    event.tid = (int32_t)fields[NEXT_TID].value;
    event.name = intern(decoder, &fields[NEXT_NAME]);
    event.priority = (int16_t)fields[NEXT_PRIORITY].value;
    event_add(&decoder->piece->events, event);
}

static void decode_binder_send(Decoder *decoder, SystemEvent event, const WireField *fields)
{
    event.kind = EVENT_BINDER_SEND;
    event.flag = fields[CALL_IS_REPLY].value != 0;
    event.transaction = (uint32_t)fields[CALL_ID].value;
    const BinderDetail detail = {
        .node = (int32_t)fields[CALL_NODE].value,
        .process = (int32_t)fields[CALL_PROCESS].value,
        .thread = (int32_t)fields[CALL_THREAD].value,
        .code = (uint32_t)fields[CALL_CODE].value,
        .flags = (uint32_t)fields[CALL_FLAGS].value,
    };
    event_add_detailed(&decoder->piece->events, event, &detail, sizeof detail);
}

/* Completes an event that is one Event. False if it is of no use. */
static bool decode_simple(Decoder *decoder, uint32_t kind, const WireField *fields,
                          SystemEvent *event)
{
    const int32_t writer = event->tid;
    switch (kind) {
    case FTRACE_WAKING:
    case FTRACE_WAKEUP:
    case FTRACE_WAKEUP_NEW:
        decoder->piece->tally.wakings += kind == FTRACE_WAKING;
        event->kind = kind == FTRACE_WAKING ? EVENT_WAKING : EVENT_WAKEUP;
        event->tid = (int32_t)fields[WOKEN_TID].value;
        event->name = intern(decoder, &fields[WOKEN_NAME]);
        event->waker = writer;
        return true;
    case FTRACE_BLOCKED:
        event->kind = EVENT_BLOCKED;
        event->tid = (int32_t)fields[BLOCKED_TID].value;
        event->name = symbol_iid(decoder, &fields[BLOCKED_CALLER]);
        event->flag = fields[BLOCKED_IO_WAIT].value != 0;
        return true;
    case FTRACE_CPU_FREQUENCY:
    case FTRACE_CPU_IDLE:
        event->kind = kind == FTRACE_CPU_IDLE ? EVENT_CPU_IDLE : EVENT_CPU_FREQUENCY;
        event->place = EVENT_PLACE(fields[POWER_CPU].value);
        event->integer = (uint32_t)fields[POWER_STATE].value;
        return fields[POWER_CPU].value <= MAX_CPU;
    case FTRACE_GRAPH_ENTRY:
        event->kind = EVENT_CALL_ENTRY;
        event->name = symbol_iid(decoder, &fields[ENTRY_FUNCTION]);
        event->depth = (int32_t)fields[ENTRY_DEPTH].value;
        return true;
    case FTRACE_GRAPH_EXIT:
        event->kind = EVENT_CALL_EXIT;
        event->name = symbol_iid(decoder, &fields[EXIT_FUNCTION]);
        event->depth = (int32_t)fields[EXIT_DEPTH].value;
        return true;
    case FTRACE_BINDER_RECEIVE:
        event->kind = EVENT_BINDER_RECEIVE;
        event->transaction = (uint32_t)fields[CALL_ID].value;
        return true;
    case FTRACE_BINDER_RETURN:
        event->kind = EVENT_BINDER_FAILURE;
        return binder_return_is_failure((uint32_t)fields[RETURN_COMMAND].value);
    case FTRACE_NEW_TASK:
        event->kind = EVENT_NEW_TASK;
        event->tid = (int32_t)fields[NEW_TID].value;
        event->name = intern(decoder, &fields[NEW_NAME]);
        event->waker = writer;
        event->flag = (fields[NEW_CLONE_FLAGS].value & CLONE_THREAD_FLAG) != 0;
        return true;
    case FTRACE_RENAME:
        event->kind = EVENT_RENAME;
        event->tid = fields[RENAME_TID].value ? (int32_t)fields[RENAME_TID].value : writer;
        event->name = intern(decoder, &fields[RENAME_NAME]);
        return true;
    case FTRACE_TASK_FREED:
        event->kind = EVENT_TASK_FREED;
        event->tid = (int32_t)fields[FREED_TID].value;
        return true;
    default: return false;
    }
}

static __attribute__((noinline)) void decode_other(Decoder *decoder, int64_t ts, int32_t tid,
                                                   bool in_interrupt, uint32_t kind, Text body)
{
    SystemEvent event = {
        .ts = ts, .flag = in_interrupt, .place = EVENT_PLACE(decoder->bundle.cpu), .tid = tid
    };
    const NamedEvent named = { .ts = event.ts, .cpu = event.place, .tid = event.tid };
    WireField fields[EVENT_FIELDS] = { 0 };
    if (kind != FTRACE_SWITCH)
        note_writer(decoder, ts, tid);
    if (!fields_gather(body, fields, EVENT_FIELDS))
        decoder->piece->tally.malformed++;
    else if (kind == FTRACE_SWITCH)
        decode_switch(decoder, event, fields);
    else if (kind == FTRACE_BINDER_SEND)
        decode_binder_send(decoder, event, fields);
    else if (decode_simple(decoder, kind, fields, &event))
        event_add(&decoder->piece->events, event);
    else if (!kernel_schema_decode(kind, body, named, &decoder->piece->field_numbers,
                                   decoder->strings, &decoder->piece->events))
        decoder->piece->tally.unknown++;
}

static int64_t note_time(Decoder *decoder, uint64_t time)
{
    const int64_t ts = (int64_t)MIN(time, (uint64_t)TIME_LIMIT);
    decoder->bundle.latest = MAX(decoder->bundle.latest, ts);
    return ts;
}

/* Returns its kind. */
static uint32_t decode_event(Decoder *decoder, Text bytes)
{
    int64_t ts = NO_NUMBER;
    int32_t tid = 0;
    bool in_interrupt = false;
    uint32_t kind = 0;
    Text body = { 0 };
    Cursor message = wire_message(bytes);
    for (WireField field; wire_take(&message, FTRACE_TIME, WIRE_VARINT, &field) ||
                          wire_take(&message, FTRACE_TID, WIRE_VARINT, &field) ||
                          wire_next(&message, &field);) {
        if (field.type == WIRE_BYTES) {
            kind = field.number;
            body = field.bytes;
        } else if (field.number == FTRACE_TIME) {
            ts = note_time(decoder, field.value);
        } else if (field.number == FTRACE_TID) {
            tid = (int32_t)field.value;
        } else if (field.number == FTRACE_FLAGS) {
            in_interrupt = (field.value & IN_INTERRUPT_FLAGS) != 0;
        }
    }
    if (message.failed || ts == NO_NUMBER)
        decoder->piece->tally.malformed++;
    else if (kind == FTRACE_PRINT)
        decode_print(decoder, ts, tid, body);
    else
        decode_other(decoder, ts, tid, in_interrupt, kind, body);
    return kind;
}

/* ---- CompactSched: parallel packed arrays ---- */

static void decode_switches(Decoder *decoder, const Cursor *arrays)
{
    Piece *piece = decoder->piece;
    Cursor times = arrays[COMPACT_SWITCH_TIMES], states = arrays[COMPACT_SWITCH_STATES],
           tids = arrays[COMPACT_SWITCH_TIDS], priorities = arrays[COMPACT_SWITCH_PRIORITIES],
           names = arrays[COMPACT_SWITCH_NAMES];
    for (uint64_t time = 0; cursor_left(&times);) {
        time += cursor_varint(&times);
        const int64_t ts = note_time(decoder, time);
        const uint64_t state = wire_varint(&states), tid = wire_varint(&tids);
        if (states.failed || tids.failed) {
            piece->tally.malformed++;
            continue;
        }
        SystemEvent *event =
            event_start(&piece->events, ts, EVENT_COMPACT_SWITCH, decoder->bundle.cpu);
        event->state = (uint16_t)state;
        event->tid = (int32_t)tid;
        event->priority = (int16_t)wire_varint(&priorities);
        event->name = compact_sched_next_name(&piece->task_names, &names);
    }
}

static void decode_wakings(Decoder *decoder, const Cursor *arrays)
{
    Piece *piece = decoder->piece;
    Cursor times = arrays[COMPACT_WAKING_TIMES], tids = arrays[COMPACT_WAKING_TIDS],
           names = arrays[COMPACT_WAKING_NAMES], flags = arrays[COMPACT_WAKING_FLAGS];
    for (uint64_t time = 0; cursor_left(&times);) {
        time += cursor_varint(&times);
        const int64_t ts = note_time(decoder, time);
        const uint64_t tid = wire_varint(&tids);
        if (tids.failed) {
            piece->tally.malformed++;
            continue;
        }
        SystemEvent *event =
            event_start(&piece->events, ts, EVENT_COMPACT_WAKING, decoder->bundle.cpu);
        const bool in_interrupt = cursor_left(&flags) && wire_varint(&flags) & IN_INTERRUPT_FLAGS;
        event->head = event_head(EVENT_COMPACT_WAKING, in_interrupt, decoder->bundle.cpu);
        event->tid = (int32_t)tid;
        event->name = compact_sched_next_name(&piece->task_names, &names);
        piece->tally.wakings++;
    }
}

/* Joins the parts of an array that was not written as one packed field. */
static Text repack(Text bytes, uint32_t number, Buffer *packed)
{
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number != number)
            continue;
        buffer_add(packed, field.bytes);
        for (uint64_t rest = field.value; field.type != WIRE_BYTES; rest >>= 7) {
            buffer_add_char(packed, (char)(rest < 0x80 ? rest : rest | 0x80));
            if (rest < 0x80)
                break;
        }
    }
    return buffer_text(packed);
}

bool compact_sched_open(CompactSched *compact, Text bytes, StringCache *strings, IdColumn *names)
{
    Text packed[COMPACT_FIELDS] = { 0 };
    bool in_parts[COMPACT_FIELDS] = { 0 };
    names->count = 0;
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == COMPACT_NAME) {
            column_push(names, string_cache_intern(strings, field.bytes));
        } else if (field.number < COMPACT_FIELDS) {
            in_parts[field.number] |= field.type != WIRE_BYTES || packed[field.number].size;
            packed[field.number] = field.bytes;
        }
    }
    *compact = (CompactSched){ 0 };
    for (uint32_t i = 0; i < COMPACT_FIELDS; i++)
        compact->arrays[i] =
            wire_message(in_parts[i] ? repack(bytes, i, &compact->joined[i]) : packed[i]);
    return !message.failed;
}

void compact_sched_close(CompactSched *compact)
{
    for (size_t i = 0; i < COMPACT_FIELDS; i++)
        buffer_free(&compact->joined[i]);
}

static __attribute__((noinline)) void decode_compact(Decoder *decoder, Text bytes)
{
    Piece *piece = decoder->piece;
    CompactSched compact;
    piece->tally.malformed +=
        !compact_sched_open(&compact, bytes, decoder->strings, &piece->task_names);
    decode_switches(decoder, compact.arrays);
    decode_wakings(decoder, compact.arrays);
    compact_sched_close(&compact);
}

static inline __attribute__((always_inline)) bool next_in_bundle(Cursor *bundle, WireField *field)
{
    return wire_take(bundle, BUNDLE_EVENT, WIRE_BYTES, field) || wire_next(bundle, field);
}

/* Reads all but the events, which may come before the CPU that they belong to. */
static bool read_bundle_header(Text bytes, Bundle *bundle, Text *compact)
{
    Cursor message = wire_message(bytes);
    for (WireField field; next_in_bundle(&message, &field);) {
        if (field.number == BUNDLE_EVENT)
            continue;
        const int64_t time = time_clamp((int64_t)field.value);
        switch (field.number) {
        case BUNDLE_CPU: bundle->cpu = (uint32_t)field.value; break;
        case BUNDLE_LOST_EVENTS: bundle->lost_events = field.value; break;
        case BUNDLE_COMPACT: *compact = field.bytes; break;
        case BUNDLE_CLOCK: bundle->clock = (uint32_t)field.value; break;
        case BUNDLE_KERNEL_TIME: bundle->kernel_time = time; break;
        case BUNDLE_BOOT_TIME: bundle->boot_time = time; break;
        case BUNDLE_LAST_READ:
        case BUNDLE_PREVIOUS_END: bundle->valid_from = time; break;
        }
    }
    return !message.failed && bundle->cpu <= MAX_CPU;
}

void bundle_decode(Piece *piece, Text bytes, StringCache *strings)
{
    const Bundle empty = { .first = piece->events.count, .valid_from = NO_NUMBER };
    Decoder decoder = { piece, strings, empty, 0 };
    Text compact = { 0 };
    if (!read_bundle_header(bytes, &decoder.bundle, &compact)) {
        piece->malformed++;
        column_push(&piece->bundles, empty);
        return;
    }
    if (compact.size)
        decode_compact(&decoder, compact);
    Cursor message = wire_message(bytes);
    for (WireField field; next_in_bundle(&message, &field);)
        if (field.number == BUNDLE_EVENT && decode_event(&decoder, field.bytes) == FTRACE_PRINT)
            note_time(&decoder, (uint64_t)take_usual_markers(&message, &piece->events, strings));
    decoder.bundle.count = piece->events.count - decoder.bundle.first;
    column_push(&piece->bundles, decoder.bundle);
}

/* Nothing is begun without ROOM bytes to spare after it. So a field is read without a look at where
 * its message ends, and whether all of them fitted is asked once. */
#include "formats/perfetto/short_cuts.h"

#include "formats/ftrace/atrace.h"
#include "formats/perfetto/bundle.h"

enum { ROOM = 96, BATCH = 64, LONGEST_NUMBER = 10 };

#define TAG(number, type) ((number) << 3 | (type))

static inline __attribute__((always_inline)) bool take_number(const uint8_t **at, uint64_t *value)
{
    Cursor roomy = { *at, *at + LONGEST_NUMBER, false, false };
    *value = wire_varint(&roomy);
    *at = roomy.at;
    return !roomy.failed;
}

/* Takes a field's tag of one byte, if it is that one, and its number or size. */
static inline __attribute__((always_inline)) bool take_field(const uint8_t **at, uint8_t tag,
                                                             uint64_t *value)
{
    if (**at != tag)
        return false;
    ++*at;
    return take_number(at, value);
}

/* Enters the field with that tag, and returns its end; or NULL. */
static inline __attribute__((always_inline)) const uint8_t *enter(const uint8_t **at, uint8_t tag,
                                                                  const uint8_t *limit)
{
    uint64_t size;
    const bool fits = limit - *at >= ROOM + 1 + LONGEST_NUMBER && take_field(at, tag, &size) &&
                      size <= (uint64_t)(limit - ROOM - *at);
    return fits ? *at + size : NULL;
}

/* ---- Packets ---- */

static inline bool read_usual_packet(const uint8_t *at, const uint8_t *end, Packet *packet)
{
    unsigned flags = 0;
    *packet = (Packet){ .payload = PACKET_TRACK_EVENT };
    for (uint64_t tag, value; at < end;) {
        if (!take_number(&at, &tag) || !take_number(&at, &value))
            return false;
        if (tag == TAG(PACKET_TIMESTAMP, WIRE_VARINT)) {
            packet->timestamp = value;
            flags |= PACKET_HAS_TIME;
        } else if (tag == TAG(PACKET_TRACK_EVENT, WIRE_BYTES)) {
            if (at > end || value > (uint64_t)(end - at))
                return false;
            packet->bytes = (const char *)at;
            packet->size = (uint32_t)value;
            at += value;
        } else if (tag == TAG(PACKET_SEQUENCE, WIRE_VARINT)) {
            packet->sequence = (uint32_t)value;
        } else if (tag == TAG(PACKET_FLAGS, WIRE_VARINT)) {
            flags |= (unsigned)value & (PACKET_CLEARS_STATE | PACKET_NEEDS_STATE);
        } else if (tag == TAG(PACKET_CLOCK, WIRE_VARINT)) {
            packet->clock = (uint32_t)value;
        } else if (tag != TAG(PACKET_TRUSTED_UID, WIRE_VARINT) &&
                   tag != TAG(PACKET_TRUSTED_PID, WIRE_VARINT)) {
            return false;
        }
    }
    packet->flags = (uint16_t)flags;
    return at == end && packet->bytes;
}

/* Returns how many packets it read, as yet without their gists. */
static __attribute__((noinline)) size_t read_usual_packets(Cursor *file, Packet *packets)
{
    const uint8_t *next = file->at, *limit = file->end;
    Packet *packet = packets;
    for (; packet < packets + BATCH; packet++) {
        const uint8_t *at = next, *end = enter(&at, PACKET_TAG, limit);
        if (!end || end - at > MAX_PACKET || !read_usual_packet(at, end, packet))
            break;
        next = end;
    }
    file->at = next;
    return (size_t)(packet - packets);
}

/* Most ends have nothing but their type. Setting those aside without a branch saves a wrong
 * prediction for every other event. */
static void skim_events(Packet *packets, size_t count, EventFields *fields)
{
    Packet *others[BATCH], **last = others;
    for (Packet *packet = packets; packet < packets + count; packet++) {
        const uint8_t *at = (const uint8_t *)packet->bytes;
        const unsigned is_bare =
            (packet->size == 2) & (at[0] == TAG(FIELD_TYPE, WIRE_VARINT)) & (at[1] < 0x80);
        packet->gist.type = (uint16_t)(at[1] & -is_bare);
        *last = packet;
        last += !is_bare;
    }
    for (Packet **other = others; other < last; other++)
        track_event_skim((Text){ (*other)->bytes, (*other)->size }, &(*other)->gist, fields);
}

void take_usual_packets(Cursor *file, Piece *piece)
{
    for (size_t count = BATCH; count == BATCH; piece->packets.count += count) {
        column_reserve(&piece->packets, piece->packets.count + BATCH);
        Packet *packets = piece->packets.at + piece->packets.count;
        count = read_usual_packets(file, packets);
        skim_events(packets, count, &piece->fields);
    }
}

/* ---- Markers ---- */

/* The name of a slice that begins. Interning these together lets their cache misses overlap. */
typedef struct {
    Text name;
    SystemEvent *event;
} PendingName;

/* Takes the tag and size of a field that is the last before `end`. */
static inline __attribute__((always_inline)) bool enter_last(const uint8_t **at, uint8_t tag,
                                                             const uint8_t *end)
{
    uint64_t size;
    return take_field(at, tag, &size) && *at <= end && size == (uint64_t)(end - *at);
}

static inline __attribute__((always_inline)) bool skip_if_there(const uint8_t **at, uint8_t tag)
{
    return **at != tag || take_field(at, tag, &(uint64_t){ 0 });
}

static inline bool read_usual_marker(const uint8_t *at, const uint8_t *end, SystemEvent *event,
                                     SliceMarker *marker)
{
    uint64_t time, tid;
    if (!take_field(&at, TAG(FTRACE_TIME, WIRE_VARINT), &time) || time > TIME_LIMIT ||
        !take_field(&at, TAG(FTRACE_TID, WIRE_VARINT), &tid) ||
        !skip_if_there(&at, TAG(FTRACE_FLAGS, WIRE_VARINT)) ||
        !enter_last(&at, TAG(FTRACE_PRINT, WIRE_BYTES), end) ||
        !skip_if_there(&at, TAG(PRINT_ADDRESS, WIRE_VARINT)) ||
        !enter_last(&at, TAG(PRINT_TEXT, WIRE_BYTES), end) ||
        !atrace_skim((Text){ (const char *)at, (size_t)(end - at) }, marker))
        return false;
    event_set(event, (int64_t)time, EVENT_MARK_BEGIN + (unsigned)marker->is_end, 0);
    event->tid = (int32_t)tid;
    event->pid = marker->pid;
    return true;
}

int64_t take_usual_markers(Cursor *bundle, EventList *events, StringCache *strings)
{
    int64_t latest = 0;
    for (size_t count = BATCH; count == BATCH; events->count += count) {
        column_reserve(events, events->count + BATCH);
        SystemEvent *first = events->at + events->count, *event = first;
        PendingName names[BATCH], *pending = names;
        const uint8_t *next = bundle->at, *limit = bundle->end;
        for (SliceMarker marker; event < first + BATCH; event++) {
            const uint8_t *at = next, *end = enter(&at, TAG(BUNDLE_EVENT, WIRE_BYTES), limit);
            if (!end || !read_usual_marker(at, end, event, &marker))
                break;
            latest = MAX(latest, event->ts);
            *pending = (PendingName){ marker.name, event };
            pending += !marker.is_end;
            next = end;
        }
        bundle->at = next;
        count = (size_t)(event - first);
        for (const PendingName *name = names; name < pending; name++)
            name->event->name = string_cache_intern(strings, name->name);
    }
    return latest;
}

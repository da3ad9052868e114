/* Frames packets, undoes their compression and reads their headers. */
#include "formats/perfetto/packets.h"

#include "formats/perfetto/short_cuts.h"

enum {
    PIECE_BYTES = 64 << 10, /* so that deflate, at 1,032 to 1, stays below MAX_INFLATED */
    MAX_LENGTH_BYTES = 5,
    PACKETS_TO_RESUME = 3,
    FIELDS_TO_JUDGE = 16,
};

typedef enum { FRAME_WHOLE, FRAME_CUT_OFF, FRAME_BAD } FrameStatus;

/* Takes a packet off the cursor, which moves only if the packet is whole. */
static inline __attribute__((always_inline)) FrameStatus take_packet(Cursor *file, Text *packet)
{
    Cursor rest = *file;
    if (cursor_u8(&rest) != PACKET_TAG)
        return rest.failed ? FRAME_CUT_OFF : FRAME_BAD;
    const uint64_t size = cursor_varint(&rest);
    if (size > MAX_PACKET || (rest.failed && cursor_left(file) > MAX_LENGTH_BYTES))
        return FRAME_BAD;
    *packet = cursor_bytes(&rest, size);
    if (rest.failed)
        return FRAME_CUT_OFF;
    file->at = rest.at;
    return FRAME_WHOLE;
}

/* Most protobufs begin with a list of messages that use the fields 1 and 2, so a payload must also
 * begin as a message does, and a bundle's CPU must be a number. */
static bool is_payload(const WireField *payload)
{
    Cursor message = wire_message(payload->bytes);
    WireField field;
    for (int i = 0; i < FIELDS_TO_JUDGE && wire_next(&message, &field); i++)
        if (payload->number == PACKET_FTRACE && field.number == 1 && field.type != WIRE_VARINT)
            return false;
    return payload->type == WIRE_BYTES && !message.failed;
}

/* Whether the packet has some field that Perfetto's have, and none of the wrong type. */
static bool has_known_shape(Text packet)
{
    bool known = false;
    Cursor message = wire_message(packet);
    WireField field;
    for (int i = 0; i < FIELDS_TO_JUDGE && wire_next(&message, &field); i++) {
        switch (field.number) {
        case 0: return false;
        case PACKET_TRUSTED_UID:
        case PACKET_TIMESTAMP:
        case PACKET_SEQUENCE:
        case PACKET_FLAGS:
            if (field.type != WIRE_VARINT)
                return false;
            known = true;
            break;
        case PACKET_FTRACE:
        case PACKET_PROCESS_TREE:
            if (!is_payload(&field))
                return false;
            known = true;
            break;
        case PACKET_CLOCK_SNAPSHOT:
        case PACKET_TRACK_EVENT:
        case PACKET_INTERNED:
            if (field.type != WIRE_BYTES)
                return false;
            known = true;
            break;
        default: known |= field.number >= PACKET_CONFIG && field.type == WIRE_BYTES;
        }
    }
    return known && !message.failed;
}

unsigned packets_count_valid(Text bytes, unsigned limit, bool *cut_off)
{
    Cursor file = wire_message(bytes);
    FrameStatus status = FRAME_WHOLE;
    unsigned count = 0;
    Text packet;
    for (unsigned tried = 0; tried < 2 * limit && count < limit; tried++) {
        status = take_packet(&file, &packet);
        if (status != FRAME_WHOLE || (packet.size && !has_known_shape(packet)))
            break;
        count += packet.size > 0;
    }
    *cut_off = status == FRAME_CUT_OFF;
    return count;
}

/* ---- Splitting ---- */

/* How many bytes come before several good packets follow each other again. */
static size_t measure_damage(Text bytes)
{
    for (size_t at = 1; at < bytes.size; at++) {
        bool cut_off;
        if (bytes.at[at] == PACKET_TAG &&
            packets_count_valid(text_from(bytes, at), PACKETS_TO_RESUME, &cut_off) ==
                PACKETS_TO_RESUME)
            return at;
    }
    return bytes.size;
}

/* Passes over what is no packet, and gives bytes that begin with a whole one; or none. */
static Text find_packet(Splitter *splitter)
{
    for (size_t wanted = PIECE_BYTES;;) {
        const Text bytes = stream_peek(splitter->stream, wanted);
        Cursor file = wire_message(bytes);
        Text packet;
        const FrameStatus status = take_packet(&file, &packet);
        if (status == FRAME_WHOLE)
            return bytes;
        if (status == FRAME_CUT_OFF && bytes.size >= wanted) {
            wanted = 2 * bytes.size;
            continue;
        }

        const size_t damage = measure_damage(bytes);
        if (status == FRAME_CUT_OFF && damage == bytes.size) {
            splitter->state = bytes.size ? SPLIT_CUT_OFF : SPLIT_DONE;
            return TEXT("");
        }
        if (!splitter->damaged_bytes)
            splitter->first_damage = stream_position(splitter->stream);
        splitter->damaged_bytes += stream_skip(splitter->stream, damage);
        wanted = PIECE_BYTES;
    }
}

bool splitter_fill(Splitter *splitter, Piece *piece)
{
    const Text bytes = splitter->state == SPLIT_GOING ? find_packet(splitter) : TEXT("");
    Cursor file = wire_message(bytes);
    Text packet;
    while (bytes.size - cursor_left(&file) < PIECE_BYTES &&
           take_packet(&file, &packet) == FRAME_WHOLE)
        continue;
    piece->bytes.count = 0;
    column_append(&piece->bytes, bytes.at, bytes.size - cursor_left(&file));
    return stream_skip(splitter->stream, piece->bytes.count) > 0;
}

/* ---- Decoding ---- */

/* Also gives the payload, which `packet` may not point to. */
static inline bool read_header(Text bytes, Packet *packet, Text *payload)
{
    unsigned flags = 0, kind = 0;
    packet->timestamp = packet->sequence = packet->clock = 0;
    packet->gist = (EventGist){ 0 };
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.type == WIRE_BYTES) {
            if (field.number == PACKET_INTERNED || field.number == PACKET_DEFAULTS) {
                flags |= PACKET_HAS_STATE;
            } else {
                kind = MIN(field.number, UINT16_MAX);
                *payload = field.bytes;
            }
        } else if (field.number == PACKET_TIMESTAMP) {
            packet->timestamp = field.value;
            flags |= PACKET_HAS_TIME;
        } else if (field.number == PACKET_SEQUENCE) {
            packet->sequence = (uint32_t)field.value;
        } else if (field.number == PACKET_FLAGS) {
            flags |= (unsigned)field.value & (PACKET_CLEARS_STATE | PACKET_NEEDS_STATE);
        } else if (field.number == PACKET_CLOCK) {
            packet->clock = (uint32_t)field.value;
        } else if (field.number == PACKET_STATE_CLEARED && field.value) {
            flags |= PACKET_CLEARS_STATE;
        } else if (field.number == PACKET_PREVIOUS_DROPPED && field.value) {
            flags |= PACKET_FOLLOWS_LOSS;
        }
    }
    if (kind == PACKET_TRACK_DESCRIPTOR || kind == PACKET_THREAD_DESCRIPTOR ||
        kind == PACKET_PROCESS_DESCRIPTOR)
        flags |= PACKET_HAS_STATE;
    const Text kept = flags & PACKET_HAS_STATE ? bytes : *payload;
    packet->bytes = kept.at;
    packet->size = (uint32_t)kept.size;
    packet->payload = (uint16_t)kind;
    packet->flags = (uint16_t)flags;
    return !message.failed;
}

/* What a compressed packet holds, or as much of it as can be had. */
static Text inflate(Piece *piece, CodecKind codec, Text compressed)
{
    Buffer inflated = { 0 };
    const size_t room = MAX_INFLATED - MIN(piece->inflated_size, MAX_INFLATED);
    piece->not_inflated += !codec_decode(codec, compressed, room, &inflated, &piece->inflate_error);
    piece->inflated_size += inflated.count;
    column_push(&piece->inflated, inflated);
    return buffer_text(&inflated);
}

static void decode_entries(Piece *piece, Text packet, StringCache *strings)
{
    Cursor message = wire_message(packet);
    for (WireField data; wire_next(&message, &data);) {
        Cursor entries = wire_message(data.bytes);
        PacketEntry decoded = { .packet = piece->packets.count };
        for (WireField field; data.number == PACKET_INTERNED && wire_next(&entries, &field);)
            if (interned_entry_decode(&decoded.entry, field.number, field.bytes, strings))
                column_push(&piece->entries, decoded);
    }
}

static void add_packet(Piece *piece, const Packet *packet, StringCache *strings)
{
    if (packet->flags & PACKET_HAS_STATE)
        decode_entries(piece, (Text){ packet->bytes, packet->size }, strings);
    piece->packets.count++;
}

static void decode_packets(Piece *piece, Text packets, bool may_inflate, StringCache *strings)
{
    Cursor file = wire_message(packets);
    for (Text bytes; take_packet(&file, &bytes) == FRAME_WHOLE;) {
        column_reserve(&piece->packets, piece->packets.count + 1);
        Packet *packet = &piece->packets.at[piece->packets.count];
        Text payload = { 0 };
        if (!read_header(bytes, packet, &payload)) {
            piece->malformed++;
        } else if (packet->payload == PACKET_TRACK_EVENT) {
            track_event_skim(payload, &packet->gist, &piece->fields);
            add_packet(piece, packet, strings);
            take_usual_packets(&file, piece);
        } else if (may_inflate &&
                   (packet->payload == PACKET_DEFLATED || packet->payload == PACKET_ZSTD)) {
            const CodecKind codec = packet->payload == PACKET_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
            decode_packets(piece, inflate(piece, codec, payload), false, strings);
        } else if (packet->payload || packet->flags) {
            if (packet->payload == PACKET_FTRACE)
                bundle_decode(piece, payload, strings);
            add_packet(piece, packet, strings);
        }
    }
    piece->malformed += cursor_left(&file) > 0;
}

static void forget_inflated(Piece *piece)
{
    for (size_t i = 0; i < piece->inflated.count; i++)
        buffer_free(&piece->inflated.at[i]);
    piece->inflated.count = piece->inflated_size = 0;
}

void piece_decode(Piece *piece, StringCache *strings)
{
    forget_inflated(piece);
    piece->packets.count = piece->fields.count = piece->entries.count = 0;
    piece->bundles.count = piece->events.count = 0;
    piece->tally = (KernelTally){ 0 };
    piece->malformed = piece->not_inflated = 0;
    decode_packets(piece, (Text){ piece->bytes.at, piece->bytes.count }, true, strings);
}

void piece_free(Piece *piece)
{
    forget_inflated(piece);
    buffer_free(&piece->bytes);
    column_free(&piece->inflated);
    column_free(&piece->packets);
    column_free(&piece->fields);
    column_free(&piece->entries);
    column_free(&piece->bundles);
    column_free(&piece->events);
    column_free(&piece->task_names);
    map_free(&piece->field_numbers);
}

#include "formats/gprofng/frames.h"

#include "base/alloc.h"
#include "formats/gprofng/packets.h"
#include "formats/gprofng/segments.h"

enum { PACKET_FRAME = 11, PACKET_PIECE = 17, PART_NATIVE = 1, PART_HEADER = 8 };
enum { MARK_SPARC_LEAF = -1, MARK_TRUNCATED = -2, MARK_UNWIND_FAILED = -3 };

#define LINKED UINT32_C(0x80000000)

/* Addresses, leaf first, and the uid at which their callers go on. */
typedef struct {
    size_t first, count;
    uint64_t link;
} Piece;

struct Frames {
    const Experiment *experiment;
    Segments segments;
    COLUMN(uint64_t) addresses;
    COLUMN(Piece) pieces;
    Map piece_ids;          /* by uid; a frame packet is a piece with only a link */
    Map stacks, locations;  /* by uid or address, and era */
    COLUMN(uint64_t) chain; /* the uids being resolved */
    uint64_t unknown;
};

static void add_piece(Frames *frames, uint64_t uid, Piece piece)
{
    if (!uid || map_get(&frames->piece_ids, uid, 0) != NO_ID)
        return;
    map_put(&frames->piece_ids, uid, 0, (uint32_t)frames->pieces.count);
    column_push(&frames->pieces, piece);
}

/* A uid, addresses, and perhaps a link. Returns the uid. */
static uint64_t read_piece(Frames *frames, Cursor bytes, bool linked)
{
    const uint64_t uid = cursor_u64(&bytes);
    const size_t word = frames->experiment->has_32_bit_words ? 4 : 8;
    const size_t link_size = linked ? sizeof(uint64_t) : 0;
    if (cursor_left(&bytes) < word + link_size || map_get(&frames->piece_ids, uid, 0) != NO_ID)
        return uid;
    Piece piece = { frames->addresses.count, (cursor_left(&bytes) - link_size) / word, 0 };
    for (size_t i = 0; i < piece.count; i++) {
        uint64_t address = word == 4 ? cursor_u32(&bytes) : cursor_u64(&bytes);
        if (word == 4 && address >= (uint32_t)MARK_UNWIND_FAILED)
            address = (uint64_t)(int32_t)address;
        column_push(&frames->addresses, address);
    }
    bytes.swapped = HOST_IS_BIG_ENDIAN; /* a link is little-endian on every machine */
    piece.link = linked ? cursor_u64(&bytes) : 0;
    add_piece(frames, uid, piece);
    return uid;
}

static void read_packet(void *context, uint16_t type, Text packet)
{
    Frames *frames = context;
    const bool big_endian = frames->experiment->big_endian;
    Cursor header = cursor_on(text_from(packet, sizeof(uint32_t)), big_endian);
    const uint32_t flags_or_offset = cursor_u32(&header);
    if (type == PACKET_PIECE)
        read_piece(frames, header, flags_or_offset & LINKED);
    if (type != PACKET_FRAME)
        return;

    const uint64_t uid = cursor_u64(&header);
    Piece frame = { 0 };
    for (Cursor parts = cursor_on(text_from(packet, flags_or_offset), big_endian);
         cursor_left(&parts);) {
        const uint32_t size = cursor_u32(&parts), kind = cursor_u32(&parts);
        const Cursor part =
            cursor_part(&parts, size >= PART_HEADER ? size - PART_HEADER : UINT64_MAX, 1);
        if ((kind & ~LINKED) == PART_NATIVE)
            frame.link = read_piece(frames, part, kind & LINKED);
    }
    if (frame.link != uid)
        add_piece(frames, uid, frame);
}

Frames *frames_read(const Experiment *experiment)
{
    Frames *frames = ALLOC(Frames, 1);
    frames->experiment = experiment;
    frames->segments = segments_read(experiment);
    packets_read(experiment, "data.frameinfo", read_packet, frames);
    return frames;
}

void frames_free(Frames *frames)
{
    experiment_warn(frames->experiment, "data.frameinfo", frames->unknown,
                    "lacks the stacks of some events");
    segments_free(&frames->segments);
    column_free(&frames->addresses);
    column_free(&frames->pieces);
    column_free(&frames->chain);
    map_free(&frames->piece_ids);
    map_free(&frames->stacks);
    map_free(&frames->locations);
    free(frames);
}

static LocationId locate(Frames *frames, uint64_t address, int64_t ts, uint32_t era)
{
    Builder *builder = frames->experiment->builder;
    LocationId id = map_get(&frames->locations, address, era);
    if (id != NO_ID)
        return id;
    Location location = { .flags = LOCATION_MARK };
    if (address == (uint64_t)MARK_TRUNCATED || address == (uint64_t)MARK_UNWIND_FAILED)
        location.name = builder_string(builder, TEXT("[incomplete stack]"));
    else
        location = segments_locate(&frames->segments, address, ts);
    id = builder_location(builder, &location);
    map_put(&frames->locations, address, era, id);
    return id;
}

StackId frames_stack(Frames *frames, uint64_t uid, int64_t ts)
{
    const uint32_t era = segments_era(&frames->segments, ts);
    StackId stack = EMPTY_STACK;
    while (uid && (stack = map_get(&frames->stacks, uid, era)) == NO_ID) {
        const uint32_t piece = map_get(&frames->piece_ids, uid, 0);
        stack = EMPTY_STACK;
        if (piece == NO_ID) {
            frames->unknown++;
            break;
        }
        map_put(&frames->stacks, uid, era, EMPTY_STACK); /* ends a loop of links */
        column_push(&frames->chain, uid);
        uid = frames->pieces.at[piece].link;
    }

    while (frames->chain.count) {
        uid = frames->chain.at[--frames->chain.count];
        const Piece *piece = &frames->pieces.at[map_get(&frames->piece_ids, uid, 0)];
        for (size_t i = piece->count; i--;) {
            const uint64_t address = frames->addresses.at[piece->first + i];
            if (address != (uint64_t)MARK_SPARC_LEAF)
                stack = builder_stack(frames->experiment->builder, stack,
                                      locate(frames, address, ts, era));
        }
        map_put(&frames->stacks, uid, era, stack);
    }
    return stack;
}

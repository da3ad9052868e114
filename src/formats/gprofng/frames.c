#include "formats/gprofng/frames.h"

#include "base/alloc.h"
#include "formats/gprofng/packets.h"
#include "formats/gprofng/segments.h"

enum { PACKET_FRAME = 11, PACKET_PIECE = 17, PART_NATIVE = 1, PART_HEADER = 8 };
enum { MARK_SPARC_LEAF = -1, MARK_TRUNCATED = -2, MARK_UNWIND_FAILED = -3 };

#define LINKED UINT32_C(0x80000000)

/* Addresses, leaf first, and the piece at which their callers go on. A frame packet is a piece with
 * only a link. */
typedef struct {
    uint32_t first, count;
    uint32_t link; /* a piece, END_OF_STACK or NO_ID */
    StackId stack; /* in `era` */
    uint32_t era;  /* NO_ID until it is first resolved */
} Piece;

#define END_OF_STACK (NO_ID - 1)

struct Frames {
    const Experiment *experiment;
    Segments segments;
    COLUMN(uint64_t) addresses;
    COLUMN(Piece) pieces;
    COLUMN(uint64_t) uids, links; /* by piece, while the file is read */
    Map piece_ids;                /* by uid */
    Map locations;                /* by address and era */
    IdColumn chain;               /* the pieces being resolved */
    uint64_t unknown;
};

/* The piece's addresses are those from `first` on. */
static void add_piece(Frames *frames, uint64_t uid, size_t first, uint64_t link)
{
    const uint32_t end = builder_next_id(frames->addresses.count, "frames");
    builder_next_id(frames->pieces.count + 1, "stacks");
    column_push(&frames->pieces, (Piece){ (uint32_t)first, end - (uint32_t)first, .era = NO_ID });
    column_push(&frames->uids, uid);
    column_push(&frames->links, link);
}

/* A uid, addresses, and perhaps a link. Returns the uid. */
static uint64_t read_piece(Frames *frames, Cursor bytes, bool linked)
{
    const uint64_t uid = cursor_u64(&bytes);
    const size_t word = frames->experiment->has_32_bit_words ? 4 : 8;
    const size_t link_size = linked ? sizeof(uint64_t) : 0;
    if (cursor_left(&bytes) < word + link_size)
        return uid;
    const size_t first = frames->addresses.count;
    for (size_t left = (cursor_left(&bytes) - link_size) / word; left; left--) {
        uint64_t address = word == 4 ? cursor_u32(&bytes) : cursor_u64(&bytes);
        if (word == 4 && address >= (uint32_t)MARK_UNWIND_FAILED)
            address = (uint64_t)(int32_t)address;
        column_push(&frames->addresses, address);
    }
    bytes.swapped = HOST_IS_BIG_ENDIAN; /* a link is little-endian on every machine */
    add_piece(frames, uid, first, linked ? cursor_u64(&bytes) : 0);
    return uid;
}

static void read_packet(void *context, uint16_t type, Text packet, Text following)
{
    (void)following;
    Frames *frames = context;
    const bool big_endian = frames->experiment->big_endian;
    Cursor header = cursor_on(text_from(packet, sizeof(uint32_t)), big_endian);
    const uint32_t flags_or_offset = cursor_u32(&header);
    if (type == PACKET_PIECE)
        read_piece(frames, header, flags_or_offset & LINKED);
    if (type != PACKET_FRAME)
        return;

    const uint64_t uid = cursor_u64(&header);
    uint64_t link = 0;
    for (Cursor parts = cursor_on(text_from(packet, flags_or_offset), big_endian);
         cursor_left(&parts);) {
        const uint32_t size = cursor_u32(&parts), kind = cursor_u32(&parts);
        const Cursor part =
            cursor_part(&parts, size >= PART_HEADER ? size - PART_HEADER : UINT64_MAX, 1);
        if ((kind & ~LINKED) == PART_NATIVE)
            link = read_piece(frames, part, kind & LINKED);
    }
    if (link != uid)
        add_piece(frames, uid, frames->addresses.count, link);
}

static uint32_t find_piece(const Frames *frames, uint64_t uid)
{
    return uid ? map_get(&frames->piece_ids, uid, 0) : END_OF_STACK;
}

/* Uids are hashes, so each lookup misses the cache; in loops of their own the misses overlap. Of
 * pieces with one uid, the first counts. */
static void link_pieces(Frames *frames)
{
    enum { AHEAD = 16 };
    const size_t count = frames->pieces.count;
    map_reserve(&frames->piece_ids, count);
    for (size_t i = count; i--;) {
        if (i >= AHEAD)
            map_prefetch(&frames->piece_ids, frames->uids.at[i - AHEAD], 0);
        map_put(&frames->piece_ids, frames->uids.at[i], 0, (uint32_t)i);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            map_prefetch(&frames->piece_ids, frames->links.at[i + AHEAD], 0);
        frames->pieces.at[i].link = find_piece(frames, frames->links.at[i]);
    }
    column_free(&frames->uids);
    column_free(&frames->links);
}

Frames *frames_read(const Experiment *experiment)
{
    Frames *frames = ALLOC(Frames, 1);
    frames->experiment = experiment;
    frames->segments = segments_read(experiment);
    packets_read(experiment, "data.frameinfo", read_packet, frames);
    link_pieces(frames);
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

void frames_prefetch(const Frames *frames, uint64_t uid)
{
    map_prefetch(&frames->piece_ids, uid, 0);
}

StackId frames_stack(Frames *frames, uint64_t uid, int64_t ts)
{
    const uint32_t era = segments_era(&frames->segments, ts);
    uint32_t next = find_piece(frames, uid);
    while (next < END_OF_STACK && frames->pieces.at[next].era != era) {
        Piece *piece = &frames->pieces.at[next];
        piece->era = era;
        piece->stack = EMPTY_STACK; /* ends a loop of links */
        column_push(&frames->chain, next);
        next = piece->link;
    }
    frames->unknown += next == NO_ID;

    StackId stack = next < END_OF_STACK ? frames->pieces.at[next].stack : EMPTY_STACK;
    while (frames->chain.count) {
        Piece *piece = &frames->pieces.at[frames->chain.at[--frames->chain.count]];
        for (size_t i = piece->count; i--;) {
            const uint64_t address = frames->addresses.at[piece->first + i];
            if (address != (uint64_t)MARK_SPARC_LEAF)
                stack = builder_stack(frames->experiment->builder, stack,
                                      locate(frames, address, ts, era));
        }
        piece->stack = stack;
    }
    return stack;
}

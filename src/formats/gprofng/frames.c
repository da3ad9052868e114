#include "formats/gprofng/frames.h"

#include "base/alloc.h"
#include "base/portions.h"
#include "formats/gprofng/packets.h"
#include "formats/gprofng/segments.h"

enum { PACKET_FRAME = 11, PACKET_PIECE = 17, PART_NATIVE = 1, PART_HEADER = 8, AHEAD = 16 };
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

typedef struct {
    COLUMN(uint64_t) addresses;
    COLUMN(Piece) pieces;
    COLUMN(uint64_t) uids, links; /* by piece, while the file is read */
} PieceList;

/* A frame of the piece that was resolved last. */
typedef struct {
    uint64_t address;
    StackId caller, stack;
    uint32_t era;
} RecentFrame;

struct Frames {
    const Experiment *experiment;
    PieceList all;
    Map piece_ids; /* by uid */
    Segments segments;
    Map locations;              /* by address and era */
    IdColumn chain;             /* the pieces being resolved */
    COLUMN(RecentFrame) recent; /* from the outermost on */
    uint64_t unknown;
};

/* The piece's addresses are those from `first` on. */
static void add_piece(PieceList *list, uint64_t uid, size_t first, uint64_t link)
{
    column_push(&list->pieces, (Piece){ (uint32_t)first, (uint32_t)(list->addresses.count - first),
                                        .era = NO_ID });
    column_push(&list->uids, uid);
    column_push(&list->links, link);
}

/* A uid, addresses, and perhaps a link. Returns the uid. */
static uint64_t read_piece(const Experiment *experiment, PieceList *list, Cursor bytes, bool linked)
{
    const uint64_t uid = cursor_u64(&bytes);
    const size_t word = experiment->has_32_bit_words ? 4 : 8;
    const size_t link_size = linked ? sizeof(uint64_t) : 0;
    if (cursor_left(&bytes) < word + link_size)
        return uid;
    const size_t first = list->addresses.count;
    for (size_t left = (cursor_left(&bytes) - link_size) / word; left; left--) {
        uint64_t address = word == 4 ? cursor_u32(&bytes) : cursor_u64(&bytes);
        if (word == 4 && address >= (uint32_t)MARK_UNWIND_FAILED)
            address = (uint64_t)(int32_t)address;
        column_push(&list->addresses, address);
    }
    bytes.swapped = HOST_IS_BIG_ENDIAN; /* a link is little-endian on every machine */
    add_piece(list, uid, first, linked ? cursor_u64(&bytes) : 0);
    return uid;
}

static void read_packet(const Experiment *experiment, PieceList *list, uint16_t type, Text packet)
{
    const bool big_endian = experiment->big_endian;
    Cursor header = cursor_on(text_from(packet, sizeof(uint32_t)), big_endian);
    const uint32_t flags_or_offset = cursor_u32(&header);
    if (type == PACKET_PIECE)
        read_piece(experiment, list, header, flags_or_offset & LINKED);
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
            link = read_piece(experiment, list, part, kind & LINKED);
    }
    if (link != uid)
        add_piece(list, uid, list->addresses.count, link);
}

static void decode_pieces(void *context, Packets packets, void *result)
{
    PieceList *list = result;
    list->addresses.count = list->pieces.count = list->uids.count = list->links.count = 0;
    const Experiment *experiment = ((const Frames *)context)->experiment;
    for (Packet packet; packets_next(&packets, &packet);)
        read_packet(experiment, list, packet.type, packet.whole);
}

static void commit_pieces(void *context, void *result)
{
    PieceList *all = &((Frames *)context)->all, *list = result;
    builder_next_id(all->addresses.count + list->addresses.count, "frames");
    builder_next_id(all->pieces.count + list->pieces.count, "stacks");
    for (size_t i = 0; i < list->pieces.count; i++)
        list->pieces.at[i].first += (uint32_t)all->addresses.count;
    column_append(&all->addresses, list->addresses.at, list->addresses.count);
    column_append(&all->pieces, list->pieces.at, list->pieces.count);
    column_append(&all->uids, list->uids.at, list->uids.count);
    column_append(&all->links, list->links.at, list->links.count);
}

static void piece_list_free(void *opaque)
{
    PieceList *list = opaque;
    column_free(&list->addresses);
    column_free(&list->pieces);
    column_free(&list->uids);
    column_free(&list->links);
}

uint32_t frames_find(const Frames *frames, uint64_t uid)
{
    return uid ? map_get(&frames->piece_ids, uid, 0) : END_OF_STACK;
}

static void link_portion(void *context, Portion portion)
{
    const Frames *frames = context;
    for (size_t i = portion.first; i < portion.end; i++) {
        if (i + AHEAD < portion.end)
            map_prefetch(&frames->piece_ids, frames->all.links.at[i + AHEAD], 0);
        frames->all.pieces.at[i].link = frames_find(frames, frames->all.links.at[i]);
    }
}

/* Uids are hashes, so each lookup misses the cache; in loops of their own the misses overlap. Of
 * pieces with one uid, the first counts. */
static void link_pieces(Frames *frames)
{
    PieceList *all = &frames->all;
    map_reserve(&frames->piece_ids, all->pieces.count);
    for (size_t i = all->pieces.count; i--;) {
        if (i >= AHEAD)
            map_prefetch(&frames->piece_ids, all->uids.at[i - AHEAD], 0);
        map_put(&frames->piece_ids, all->uids.at[i], 0, (uint32_t)i);
    }
    portions_run(portions_of(all->pieces.count, 0, frames->experiment->input->jobs), link_portion,
                 frames);
    column_free(&all->uids);
    column_free(&all->links);
}

Frames *frames_read(const Experiment *experiment)
{
    Frames *frames = ALLOC(Frames, 1);
    frames->experiment = experiment;
    frames->segments = segments_read(experiment);
    packets_read(experiment, "data.frameinfo",
                 &(PacketReader){ frames, sizeof(PieceList), decode_pieces, commit_pieces,
                                  piece_list_free });
    link_pieces(frames);
    return frames;
}

void frames_free(Frames *frames)
{
    experiment_warn(frames->experiment, "data.frameinfo", frames->unknown,
                    "lacks the stacks of some events");
    segments_free(&frames->segments);
    piece_list_free(&frames->all);
    column_free(&frames->recent);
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

void frames_prefetch_uid(const Frames *frames, uint64_t uid)
{
    map_prefetch(&frames->piece_ids, uid, 0);
}

void frames_prefetch_stack(const Frames *frames, uint32_t number)
{
    if (number < END_OF_STACK)
        __builtin_prefetch(&frames->all.pieces.at[number]);
}

/* A piece mostly begins as the one before it did. */
static StackId extend_stack(Frames *frames, StackId stack, const Piece *piece, int64_t ts)
{
    while (frames->recent.count < piece->count)
        column_push(&frames->recent, (RecentFrame){ .era = NO_ID });
    RecentFrame *recent = frames->recent.at;
    for (size_t i = piece->count; i--; recent++) {
        const uint64_t address = frames->all.addresses.at[piece->first + i];
        if (address == (uint64_t)MARK_SPARC_LEAF)
            continue;
        if (recent->address != address || recent->caller != stack || recent->era != piece->era) {
            const LocationId location = locate(frames, address, ts, piece->era);
            *recent = (RecentFrame){ address, stack,
                                     builder_stack(frames->experiment->builder, stack, location),
                                     piece->era };
        }
        stack = recent->stack;
    }
    return stack;
}

StackId frames_stack(Frames *frames, uint32_t number, int64_t ts)
{
    const uint32_t era = segments_era(&frames->segments, ts);
    uint32_t next = number;
    while (next < END_OF_STACK && frames->all.pieces.at[next].era != era) {
        Piece *piece = &frames->all.pieces.at[next];
        piece->era = era;
        piece->stack = EMPTY_STACK; /* ends a loop of links */
        column_push(&frames->chain, next);
        next = piece->link;
    }
    frames->unknown += next == NO_ID;

    StackId stack = next < END_OF_STACK ? frames->all.pieces.at[next].stack : EMPTY_STACK;
    while (frames->chain.count) {
        Piece *piece = &frames->all.pieces.at[frames->chain.at[--frames->chain.count]];
        stack = extend_stack(frames, stack, piece, ts);
        piece->stack = stack;
    }
    return stack;
}

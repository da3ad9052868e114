#include "formats/gprofng/packets.h"

#include "base/alloc.h"
#include "base/workers.h"

enum { HEADER = 4, ALIGNMENT = 4, BLOCK = 16384, PIECE_SIZE = 16 * BLOCK };

typedef struct {
    ByteColumn bytes;
    Packets packets;
    void (*release)(void *result); /* once it has one */
    _Alignas(max_align_t) char result[];
} Piece;

typedef struct {
    const Experiment *experiment;
    const PacketReader *reader;
    Stream *stream;
    ByteColumn carried; /* the start of a packet that the piece before did not hold whole */
    uint64_t damaged;
} Reading;

bool packets_next(Packets *packets, Packet *packet)
{
    for (size_t left; (left = cursor_left(&packets->bytes));) {
        Cursor header = packets->bytes;
        const uint16_t size = cursor_u16(&header);
        packet->type = cursor_u16(&header);
        const bool is_sound = size >= HEADER && size % ALIGNMENT == 0;
        if (is_sound && size <= left) {
            packet->whole = cursor_bytes(&packets->bytes, size);
            return true;
        }
        if (is_sound && !packets->is_last)
            return false;
        /* Each thread writes blocks of its own, and leaves the rest of its last one empty. */
        packets->damaged += size != 0;
        cursor_skip(&packets->bytes, BLOCK - (packets->end - left) % BLOCK);
    }
    return false;
}

static bool fill(void *context, void *opaque)
{
    Reading *reading = context;
    Piece *piece = opaque;
    piece->bytes.count = 0;
    column_append(&piece->bytes, reading->carried.at, reading->carried.count);
    column_reserve(&piece->bytes, piece->bytes.count + PIECE_SIZE);
    const size_t read =
        stream_read(reading->stream, piece->bytes.at + piece->bytes.count, PIECE_SIZE);
    piece->bytes.count += read;
    piece->packets = (Packets){
        cursor_on((Text){ (const char *)piece->bytes.at, piece->bytes.count },
                  reading->experiment->big_endian),
        stream_position(reading->stream),
        .is_last = read < PIECE_SIZE,
    };

    Packets rest = piece->packets;
    for (Packet packet; packets_next(&rest, &packet);)
        continue;
    reading->damaged += rest.damaged;
    reading->carried.count = 0;
    column_append(&reading->carried, rest.bytes.at, cursor_left(&rest.bytes));
    return piece->bytes.count > 0;
}

static void decode(void *context, void *opaque, unsigned worker)
{
    (void)worker;
    const PacketReader *reader = ((const Reading *)context)->reader;
    Piece *piece = opaque;
    reader->decode(reader->context, piece->packets, piece->result);
    piece->release = reader->release;
}

static bool commit(void *context, void *opaque)
{
    const PacketReader *reader = ((const Reading *)context)->reader;
    reader->commit(reader->context, ((Piece *)opaque)->result);
    return true;
}

static void release(void *opaque)
{
    Piece *piece = opaque;
    if (piece->release)
        piece->release(piece->result);
    column_free(&piece->bytes);
}

void packets_read(const Experiment *experiment, const char *file, const PacketReader *reader)
{
    Error error;
    char *path = experiment_path(experiment, file);
    Stream *stream = stream_open_regular(path, experiment->input->progress, &error);
    free(path);
    experiment_warn(experiment, file, !stream, "is missing");
    if (!stream)
        return;

    /* An experiment can have thousands of small descendants. */
    const bool is_small = stream_is_seekable(stream) && stream_size(stream) <= PIECE_SIZE;
    Reading reading = { experiment, reader, .stream = stream };
    pipeline_run(
        &(Pipeline){ &reading, sizeof(Piece) + reader->result_size, fill, decode, commit, release },
        is_small ? 1 : experiment->input->jobs);
    reading.damaged += stream_position(stream) % BLOCK != 0 && !reading.damaged;
    experiment_warn(experiment, file, reading.damaged,
                    "is cut off or damaged; the rest of it was read");
    column_free(&reading.carried);
    stream_close(stream);
}

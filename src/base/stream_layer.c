#include "base/stream_layer.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { READ_AHEAD = 128 << 10 };

Text stream_layer_peek(StreamLayer *layer, size_t size)
{
    Buffer *held = &layer->held;
    if (held->count - layer->start < size && !layer->ended && layer->start) {
        held->count -= layer->start;
        memmove(held->at, held->at + layer->start, held->count);
        layer->start = 0;
    }
    /* The buffer grows with what arrives, not with what was asked for. */
    while (held->count - layer->start < size && !layer->ended) {
        column_reserve(held, held->count + READ_AHEAD);
        const size_t room = MIN(held->bytes - held->count, MAX(size - held->count, READ_AHEAD));
        const size_t got = layer->produce(layer, held->at + held->count, room);
        held->count += got;
        layer->ended |= !got;
    }
    return text_from(buffer_text(held), layer->start);
}

/* Between members: passes over the zeros that tapes and some writers pad with. */
static bool another_member_follows(StreamLayer *layer)
{
    enum { LONGEST_HEADER = 72 << 10 }; /* ISA-L misreads one that arrives in two parts */
    Text input;
    while ((input = stream_layer_peek(layer->below, 1)).size && !input.at[0])
        layer->below->start++;
    input = stream_layer_peek(layer->below, LONGEST_HEADER);
    if (input.size && layer->taken && !codec_begins(layer->kind, input)) {
        stream_note_damage(layer->stream, "stray bytes follow the compressed data");
        return false;
    }
    return input.size;
}

/* Of the file itself, so that compressing twice does not square the limit on expansion. */
static uint64_t stored_bytes(const StreamLayer *layer)
{
    while (layer->below->taken)
        layer = layer->below;
    return layer->taken;
}

size_t stream_layer_decompress(StreamLayer *layer, char *bytes, size_t room)
{
    size_t written = 0;
    while (!written && layer->codec && (layer->mid_member || another_member_follows(layer))) {
        Text input = stream_layer_peek(layer->below, 1);
        const size_t offered = input.size;
        const CodecStatus status = codec_run(layer->codec, &input, bytes, room, &written);
        layer->below->start += offered - input.size;
        layer->taken += offered - input.size;
        layer->given += written;
        layer->mid_member = status != CODEC_END;

        const bool stuck = status == CODEC_MORE && !written && offered == input.size;
        Error excess;
        const bool modest =
            codec_check_ratio(layer->kind, stored_bytes(layer), layer->given, &excess);
        if (!modest)
            stream_refuse(layer->stream, excess.message);
        else if (stuck && !offered)
            stream_note_damage(layer->stream, "the compressed data is cut off");
        else if (stuck || status == CODEC_DAMAGED)
            stream_note_damage(layer->stream, "the compressed data is damaged");
        if (!modest || stuck || status == CODEC_DAMAGED) {
            codec_free(layer->codec);
            layer->codec = NULL;
        }
    }
    return written;
}

static uint32_t utf16_unit(Text input, size_t offset, bool big_endian)
{
    const uint8_t *bytes = (const uint8_t *)input.at + offset;
    return (uint32_t)bytes[big_endian ? 0 : 1] << 8 | bytes[big_endian ? 1 : 0];
}

size_t stream_layer_transcode(StreamLayer *layer, char *bytes, size_t room)
{
    enum { UNIT = 2, PAIR = 4 };
    const Text input = stream_layer_peek(layer->below, PAIR);
    Buffer output = { 0 };
    size_t offset = 0;
    while (offset + UNIT <= input.size && output.count + PAIR <= room) {
        uint32_t character = utf16_unit(input, offset, layer->big_endian);
        if (character >> 10 == 0xD800 >> 10) {
            if (offset && offset + PAIR > input.size)
                break;
            const uint32_t low = offset + PAIR <= input.size
                                     ? utf16_unit(input, offset + UNIT, layer->big_endian)
                                     : 0;
            if (low >> 10 == 0xDC00 >> 10) {
                character = 0x10000 + ((character & 0x3FF) << 10 | (low & 0x3FF));
                offset += UNIT;
            }
        }
        utf8_add(&output, character);
        offset += UNIT;
    }
    layer->below->start += offset;
    const size_t written = output.count;
    memcpy(bytes, buffer_string(&output), written);
    buffer_free(&output);
    return written;
}

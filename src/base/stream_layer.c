#include "base/stream_layer.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/utf8.h"

enum { READ_AHEAD = 128 << 10, UTF16_UNIT = 2, UTF16_PAIR = 4 };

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

bool expansion_is_modest(const Expansion *expansion, Error *error)
{
    return codec_check_ratio(CODEC_ZSTD, expansion->stored, expansion->expanded, error);
}

static bool is_modest(StreamLayer *layer, size_t written, Error *error)
{
    layer->given += written;
    if (layer->expansion)
        layer->expansion->expanded += written;
    return codec_check_ratio(layer->kind, stored_bytes(layer), layer->given, error) &&
           (!layer->expansion || expansion_is_modest(layer->expansion, error));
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
        layer->mid_member = status != CODEC_END;

        const bool stuck = status == CODEC_MORE && !written && offered == input.size;
        Error excess;
        const bool modest = is_modest(layer, written, &excess);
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

size_t stream_layer_transcode(StreamLayer *layer, char *bytes, size_t room)
{
    const Text input = stream_layer_peek(layer->below, UTF16_PAIR);
    char *from = (char *)input.at, *to = bytes;
    size_t left = input.size;
    iconv(layer->converter, &from, &left, &to, &room);
    layer->below->start += input.size - left;
    if (to > bytes || left < UTF16_UNIT)
        return (size_t)(to - bytes);

    /* The converter stops at a surrogate. */
    Cursor units = cursor_on(input, layer->big_endian);
    const uint16_t high = cursor_u16(&units);
    const uint32_t pair = utf8_join_surrogates(high, cursor_u16(&units));
    layer->below->start += pair ? UTF16_PAIR : UTF16_UNIT;
    return utf8_encode(pair ? pair : UTF8_REPLACEMENT, bytes);
}

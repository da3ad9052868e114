/* The inside of a Stream: a chain of layers, each of which reads from the one below it. */
#pragma once

#include <iconv.h>

#include "base/stream_part.h"

typedef struct StreamLayer StreamLayer;

struct StreamLayer {
    /* Writes up to `room` bytes, and returns 0 only at the end. */
    size_t (*produce)(StreamLayer *layer, char *bytes, size_t room);
    StreamLayer *below;
    Stream *stream;

    Buffer held; /* produced but not consumed, from `start` on */
    size_t start;
    bool ended;

    Codec *codec;
    CodecKind kind;
    bool mid_member; /* the input must not end here */
    uint64_t taken, given;
    Expansion *expansion; /* may be NULL */

    iconv_t converter; /* from UTF-16 */
    bool big_endian;
};

Text stream_layer_peek(StreamLayer *layer, size_t size);

size_t stream_layer_decompress(StreamLayer *layer, char *bytes, size_t room);
size_t stream_layer_transcode(StreamLayer *layer, char *bytes, size_t room);

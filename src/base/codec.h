/* Incremental decompression. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum { CODEC_GZIP, CODEC_ZLIB, CODEC_ZSTD, CODEC_XZ } CodecKind;

typedef enum {
    CODEC_MORE,    /* call again with more input or more room */
    CODEC_END,     /* a member or frame ended; the next call begins another */
    CODEC_DAMAGED, /* nothing more can be decoded */
} CodecStatus;

typedef struct Codec Codec;

/* Whether a member or frame of that kind can begin with these bytes. */
bool codec_begins(CodecKind kind, Text start);

/* NULL if this build lacks the library, which the error names. */
Codec *codec_new(CodecKind kind, Error *error);
void codec_free(Codec *codec);

/* Takes bytes off `input`, writes up to `room` bytes to `output`, and counts them in `written`. */
CodecStatus codec_run(Codec *codec, Text *input, char *output, size_t room, size_t *written);

/* Fails if `stored` bytes of a file have expanded to more than any real trace's do. */
bool codec_check_ratio(CodecKind kind, uint64_t stored, uint64_t expanded, Error *error);

/* Appends all that `input` holds to `output`. Fails, keeping what was decoded, if the input is
 * damaged or cut off, or holds more than `limit` bytes. */
bool codec_decode(CodecKind kind, Text input, size_t limit, Buffer *output, Error *error);

#include "base/codec.h"

#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif
#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

#include "base/alloc.h"

enum { OUTPUT_STEP = 64 << 10 };

/* The most that `zstd --long` and xz write. A window is reserved whole but filled only as data
 * comes, which a fuzzer cannot tell from a wild allocation. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { LARGEST_WINDOW_LOG = 27 };
#else
enum { LARGEST_WINDOW_LOG = 31 };
#endif

/* One step: what is left of the input and of the room for output. */
typedef struct {
    const uint8_t *input;
    size_t input_size;
    uint8_t *output;
    size_t room;
} Step;

typedef struct {
    const char *library;
    void *(*open)(CodecKind kind);
    CodecStatus (*run)(void *state, Step *step);
    void (*close)(void *state);
} Backend;

struct Codec {
    const Backend *backend;
    void *state;
};

static unsigned at_most_uint(size_t size)
{
    return (unsigned)MIN(size, UINT_MAX / 2);
}

static void advance(Step *step, const uint8_t *input, const uint8_t *output)
{
    step->input_size -= (size_t)(input - step->input);
    step->room -= (size_t)(output - step->output);
}

#ifndef HAVE_ISAL
static void *zlib_open(CodecKind kind)
{
    enum { GZIP_WRAPPER = 16 };
    z_stream *stream = ALLOC(z_stream, 1);
    if (inflateInit2(stream, MAX_WBITS + (kind == CODEC_GZIP ? GZIP_WRAPPER : 0)) != Z_OK)
        exhausted("out of memory");
    return stream;
}

static CodecStatus zlib_run(void *state, Step *step)
{
    z_stream *stream = state;
    stream->next_in = step->input;
    stream->avail_in = at_most_uint(step->input_size);
    stream->next_out = step->output;
    stream->avail_out = at_most_uint(step->room);
    const int result = inflate(stream, Z_NO_FLUSH);
    advance(step, stream->next_in, stream->next_out);
    if (result == Z_STREAM_END)
        return inflateReset(stream) == Z_OK ? CODEC_END : CODEC_DAMAGED;
    return result == Z_OK || result == Z_BUF_ERROR ? CODEC_MORE : CODEC_DAMAGED;
}

static void zlib_close(void *state)
{
    inflateEnd(state);
    free(state);
}
#else
static void *isal_open(CodecKind kind)
{
    struct inflate_state *stream = ALLOC(struct inflate_state, 1);
    isal_inflate_init(stream);
    stream->crc_flag = kind == CODEC_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    return stream;
}

/* ISA-L returns with the upper halves of the vector registers in use, which halves the speed of all
 * SSE instructions that follow. */
static void release_wide_registers(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
#endif
}

static CodecStatus isal_run(void *state, Step *step)
{
    struct inflate_state *stream = state;
    stream->next_in = (uint8_t *)step->input;
    stream->avail_in = at_most_uint(step->input_size);
    stream->next_out = step->output;
    stream->avail_out = at_most_uint(step->room);
    const int result = isal_inflate(stream);
    release_wide_registers();
    advance(step, stream->next_in, stream->next_out);
    if (result < 0 || result == ISAL_NEED_DICT)
        return CODEC_DAMAGED;
    if (stream->block_state != ISAL_BLOCK_FINISH)
        return CODEC_MORE;
    const uint32_t wrapper = stream->crc_flag;
    isal_inflate_reset(stream);
    stream->crc_flag = wrapper;
    return CODEC_END;
}
#endif

#ifdef HAVE_ZSTD
static void *zstd_open(CodecKind kind)
{
    (void)kind;
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    if (!stream)
        exhausted("out of memory");
    ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    return stream;
}

static CodecStatus zstd_run(void *state, Step *step)
{
    ZSTD_inBuffer input = { step->input, step->input_size, 0 };
    ZSTD_outBuffer output = { step->output, step->room, 0 };
    const size_t result = ZSTD_decompressStream(state, &output, &input);
    advance(step, step->input + input.pos, step->output + output.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        exhausted("out of memory for the window of the compressed data");
    return ZSTD_isError(result) ? CODEC_DAMAGED : result ? CODEC_MORE : CODEC_END;
}

static void zstd_close(void *state)
{
    ZSTD_freeDCtx(state);
}
#endif

#ifdef HAVE_LZMA
static bool xz_start(lzma_stream *stream)
{
    const uint64_t memory_limit = UINT64_C(2) << LARGEST_WINDOW_LOG;
    return lzma_stream_decoder(stream, memory_limit, 0) == LZMA_OK;
}

static void *xz_open(CodecKind kind)
{
    (void)kind;
    lzma_stream *stream = ALLOC(lzma_stream, 1);
    if (!xz_start(stream))
        exhausted("out of memory");
    return stream;
}

static CodecStatus xz_run(void *state, Step *step)
{
    lzma_stream *stream = state;
    stream->next_in = step->input;
    stream->avail_in = step->input_size;
    stream->next_out = step->output;
    stream->avail_out = step->room;
    const lzma_ret result = lzma_code(stream, LZMA_RUN);
    advance(step, stream->next_in, stream->next_out);
    if (result == LZMA_MEM_ERROR)
        exhausted("out of memory for the window of the compressed data");
    if (result == LZMA_STREAM_END)
        return xz_start(stream) ? CODEC_END : CODEC_DAMAGED;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? CODEC_MORE : CODEC_DAMAGED;
}

static void xz_close(void *state)
{
    lzma_end(state);
    free(state);
}
#endif

static const Backend backends[] = {
#ifdef HAVE_ISAL
    [CODEC_ZLIB] = { "ISA-L", isal_open, isal_run, free },
    [CODEC_GZIP] = { "ISA-L", isal_open, isal_run, free },
#else
    [CODEC_ZLIB] = { "zlib", zlib_open, zlib_run, zlib_close },
    [CODEC_GZIP] = { "zlib", zlib_open, zlib_run, zlib_close },
#endif
#ifdef HAVE_ZSTD
    [CODEC_ZSTD] = { "libzstd", zstd_open, zstd_run, zstd_close },
#else
    [CODEC_ZSTD] = { .library = "libzstd" },
#endif
#ifdef HAVE_LZMA
    [CODEC_XZ] = { "liblzma", xz_open, xz_run, xz_close },
#else
    [CODEC_XZ] = { .library = "liblzma" },
#endif
};

static bool is_skippable_frame(Text start)
{
    return text_starts(text_from(start, 1), "\x2A\x4D\x18") && (start.at[0] & 0xF0) == 0x50;
}

bool codec_begins(CodecKind kind, Text start)
{
    switch (kind) {
    case CODEC_GZIP: return text_starts(start, "\x1F\x8B\x08");
    case CODEC_ZLIB: return start.size && (start.at[0] & 0x8F) == Z_DEFLATED;
    case CODEC_ZSTD: return text_starts(start, "\x28\xB5\x2F\xFD") || is_skippable_frame(start);
    case CODEC_XZ: return text_starts(start, "\xFD\x37zXZ");
    }
    return false;
}

Codec *codec_new(CodecKind kind, Error *error)
{
    const Backend *backend = &backends[kind];
    if (!backend->open) {
        fail(error, "the data is compressed, and this build lacks %s", backend->library);
        return NULL;
    }
    Codec *codec = ALLOC(Codec, 1);
    *codec = (Codec){ backend, backend->open(kind) };
    return codec;
}

void codec_free(Codec *codec)
{
    if (codec)
        codec->backend->close(codec->state);
    free(codec);
}

CodecStatus codec_run(Codec *codec, Text *input, char *output, size_t room, size_t *written)
{
    Step step = { (const uint8_t *)(input->at ? input->at : ""), input->size, (uint8_t *)output,
                  room };
    const CodecStatus status = codec->backend->run(codec->state, &step);
    *input = text_from(*input, input->size - step.input_size);
    *written = room - step.room;
    return status;
}

/* Samples that each copy the same 64 KiB of stack shrink a few thousand times. These ratios are
 * reached only by data in which nothing changes, not even a time. */
bool codec_check_ratio(CodecKind kind, uint64_t stored, uint64_t expanded, Error *error)
{
    enum { ALWAYS_ALLOWED = 512 << 20 };
    static const unsigned ratios[] = {
        [CODEC_GZIP] = 1000, [CODEC_ZLIB] = 1000, [CODEC_ZSTD] = 10000, [CODEC_XZ] = 6000
    };
    return expanded <= ALWAYS_ALLOWED || expanded / ratios[kind] <= stored ||
           fail(error, "the compressed data expands more than %u times, too far to be a trace",
                ratios[kind]);
}

bool codec_decode(CodecKind kind, Text input, size_t limit, Buffer *output, Error *error)
{
    Codec *codec = codec_new(kind, error);
    if (!codec)
        return false;
    const size_t start = output->count;
    CodecStatus status;
    bool moved;
    do {
        size_t written;
        const size_t before = input.size;
        column_reserve(output, output->count + OUTPUT_STEP + 1);
        status = codec_run(codec, &input, output->at + output->count, OUTPUT_STEP, &written);
        output->count += written;
        output->at[output->count] = '\0';
        moved = written || input.size < before;
    } while (moved && output->count - start <= limit &&
             (status == CODEC_MORE || (status == CODEC_END && input.size)));
    codec_free(codec);

    if (output->count - start > limit) {
        buffer_cut(output, start + limit);
        return fail(error, "the compressed data expands to more than %zu MiB", limit >> 20);
    }
    return status == CODEC_END ||
           fail(error, "the compressed data is %s", status == CODEC_MORE ? "cut off" : "damaged");
}

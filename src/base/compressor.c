/* Compression with libzstd, where the build has it. */
#include "base/compressor.h"

#include "base/alloc.h"

#ifdef HAVE_ZSTD
#include <zstd.h>

struct Compressor {
    ZSTD_CCtx *context;
};

Compressor *compressor_new(Error *error)
{
    (void)error;
    Compressor *compressor = ALLOC(Compressor, 1);
    compressor->context = ZSTD_createCCtx();
    if (!compressor->context)
        exhausted("out of memory");
    ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, COMPRESSOR_LEVEL);
    return compressor;
}

void compressor_free(Compressor *compressor)
{
    if (compressor)
        ZSTD_freeCCtx(compressor->context);
    free(compressor);
}

void compressor_run(Compressor *compressor, Text input, Buffer *output)
{
    ZSTD_inBuffer in = { input.at, input.size, 0 };
    size_t pending;
    do {
        const size_t room = ZSTD_compressBound(input.size);
        column_reserve(output, output->count + room + 1);
        ZSTD_outBuffer out = { output->at + output->count, room, 0 };
        pending = ZSTD_compressStream2(compressor->context, &out, &in, ZSTD_e_flush);
        if (ZSTD_isError(pending))
            exhausted("cannot compress: %s", ZSTD_getErrorName(pending));
        output->count += out.pos;
        output->at[output->count] = '\0';
    } while (pending);
}

#else

Compressor *compressor_new(Error *error)
{
    fail(error, "this build cannot compress: install libzstd and build tracepane again");
    return NULL;
}

void compressor_free(Compressor *compressor)
{
    (void)compressor;
}

void compressor_run(Compressor *compressor, Text input, Buffer *output)
{
    (void)compressor;
    (void)input;
    (void)output;
}

#endif

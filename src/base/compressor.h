/* One endless zstd stream, of which everything written so far can always be decoded. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { COMPRESSOR_LEVEL = 1 };

typedef struct Compressor Compressor;

/* NULL if this build lacks the library, which the error names. */
Compressor *compressor_new(Error *error);
void compressor_free(Compressor *compressor);

/* Appends to `output` less than 1% and 1 KiB more than the size of `input`. */
void compressor_run(Compressor *compressor, Text input, Buffer *output);

/* Decodes a run of trace events into a Batch. One thread owns a decoder, and it keeps nothing from
 * one call to the next that could change a result. */
#pragma once

#include "formats/chrome/shapes.h"

/* So many zeros must follow the text. */
enum { DECODER_PADDING = SHAPES_PADDING };

typedef struct Decoder Decoder;

Decoder *decoder_new(StringPool *strings, bool dftracer);
void decoder_free(Decoder *decoder);

/* Replaces the contents of `batch` with the events that `text` begins with, repairing or skipping
 * damaged ones, and returns how many bytes that consumed. It stops at the bracket that closes the
 * list, before an event that is cut off, and after about a megabyte. `last` says that the input
 * ends with this text. */
size_t decoder_run(Decoder *decoder, Text text, bool last, Batch *batch);

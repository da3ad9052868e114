/* Where the functions of a script end, which V8's log does not say. */
#pragma once

#include "base/buffer.h"

/* Both count from 1, and a column counts units of UTF-16. */
typedef struct {
    uint32_t line, column;
} SourcePlace;

static inline uint64_t place_order(SourcePlace place)
{
    return (uint64_t)place.line << 32 | place.column;
}

typedef struct {
    size_t offset, units;
    SourcePlace place;
} SourceMark;

/* Start with `bytes`. */
typedef struct {
    Buffer bytes;
    COLUMN(SourceMark) marks; /* now and then, since one line may have megabytes */
} SourceText;

/* The place that so many units of UTF-16 precede; zero if the text is shorter. */
SourcePlace source_text_place(SourceText *text, size_t units);

/* Where the parameters of a function of that name begin in a line; its start if none do. */
SourcePlace source_text_find_function(SourceText *text, uint32_t line, Text name);

/* The last place of the function whose parameters begin at `start`. */
SourcePlace source_text_function_end(SourceText *text, SourcePlace start);
void source_text_free(SourceText *text);

/* Reads the lines of a heaptrack file on all cores. Nearly all are a letter and one or two numbers,
 * which are parsed there; the handler gets them all in order. */
#pragma once

#include "formats/format.h"

typedef struct {
    char letter; /* '+', '-' or 't'; 0 for any other line, and one that is spelled unusually */
    union {
        uint32_t numbers[2];
        struct {
            uint32_t offset, size; /* of that other line in the text, without its end */
        };
    };
} HeaptrackLine;

/* Returns false to stop. */
typedef bool HeaptrackHandler(void *context, const HeaptrackLine *lines, size_t count, Text text);

/* A last line without an end is left out unless it is a comment, since half of a number would be
 * another. */
void heaptrack_lines_read(const Input *input, HeaptrackHandler *handle, void *context);

/* The code objects of one process. They do not change, but a new one may take the place of one that
 * was freed. */
#pragma once

#include <sys/types.h>

#include "record/runtimes/python/layout.h"
#include "record/runtimes/runtime_notes.h"

/* What tells a code object from the next one at its address. */
typedef struct {
    uint64_t name, file, lines;
    uint64_t start, size; /* of its instructions */
    uint32_t first_line;
    uint32_t prologue; /* a frame has not begun before it has passed so many bytes */
} CodeFields;

typedef struct {
    CodeFields fields;
    Buffer name, file, lines;
    Map frames; /* ids, by the offset of the instruction */
} PythonCode;

/* Start with the first three fields. */
typedef struct {
    pid_t pid;
    const PythonLayout *layout;
    RuntimeNotes *notes;

    uint64_t type; /* of a code object, once one was seen */
    COLUMN(PythonCode) list;
    Map by_address;
    Map calls; /* the set of those that were proved; see walk.c */
} PythonCodes;

/* NULL if no code object is there. With `is_known`, the one that was there last time still is.
 * Valid until the next call. */
PythonCode *python_codes_find(PythonCodes *codes, uint64_t address, bool is_known);

/* The id of the frame that is `offset` bytes into the instructions. */
uint32_t python_codes_frame(PythonCodes *codes, PythonCode *code, uint64_t offset);

void python_codes_free(PythonCodes *codes);

/* The lines of interpreted code, which the log lacks. V8 has a table of them beside the bytecode,
 * and this reads that from the running process. */
#pragma once

#include "record/runtimes/node/code_log.h"

/* What an interpreted frame holds. Of any other frame, these are just words. */
typedef struct {
    uint64_t array, offset;
} BytecodeSlots;

enum { BYTECODE_ARRAY_SLOT = 32, BYTECODE_OFFSET_SLOT = 40 }; /* below the frame pointer */

/* The value for CodeLog.bytecode_header that Node's file states; or 0. */
uint32_t bytecode_header_size(const char *path);

/* Where the frame was at its last call; line 0 if that cannot be told. */
SourcePlace bytecode_place(const CodeLog *log, Code *code, BytecodeSlots slots);

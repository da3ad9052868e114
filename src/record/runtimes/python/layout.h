/* Where CPython keeps what we read, in a 64-bit process. `contrib/check-python-layout` compares
 * these numbers with the headers of an installed version. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The same in all versions. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_SIZE = 16, /* also a string's length */
    TYPE_NAME = 24,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    THREAD_NEXT = 8,
    GIL_HOLDER = 8,
    GIL_LOCKED = 16,
    GIL_SIZE = 208,
    DEBUG_FREE_THREADED = 16,
};

/* A field that a version lacks is 0, and so is one that comes first in its structure. */
typedef struct {
    uint16_t minor;

    /* With `describes_itself`, these four say where _PyRuntime has the real offsets. */
    uint16_t describes_itself;
    uint16_t runtime_interpreters, interpreter_next, interpreter_threads, interpreter_gil;
    uint16_t runtime_gil;

    uint16_t thread_id, thread_frame, thread_cframe, cframe_frame;

    uint16_t frame_previous, frame_code;
    uint16_t frame_index, index_unit; /* its instruction is told by a number, */
    uint16_t frame_instruction;       /* or else by its address */
    uint16_t frame_state, state_running;
    uint16_t frame_stack_top;             /* -1, unless the frame has left the loop to another */
    uint16_t frame_values, function_code; /* where callees do not lie behind their callers */
    uint16_t frame_is_entry;
    uint16_t frame_owner; /* from FIRST_NATIVE_OWNER on, it only marks a call of the loop */

    uint16_t code_name, code_file, code_first_line, code_lines, code_first_traceable;
    uint16_t code_bytes;        /* the instructions are an object, */
    uint16_t code_instructions; /* or else follow */
    uint16_t longest_call;      /* in bytes, with its caches */

    uint16_t ascii_data, compact_data;
} PythonLayout;

enum { GENERATOR_OWNER = 1, FIRST_NATIVE_OWNER = 3 };

/* That of Python 3.MINOR, or NULL. */
const PythonLayout *python_layout(unsigned minor);

/* Follows the frames of one thread, in copies of its pages. The thread runs on meanwhile, so
 * whatever was read must prove to be of one moment. */
#pragma once

#include "record/runtimes/page_copies.h"
#include "record/runtimes/python/codes.h"

/* A frame as it lay in memory. */
typedef struct {
    uint64_t address, code;
    uint64_t position; /* the address of its instruction, or else the offset */
    bool is_entry;
    bool is_running; /* or has called native code; not told by all versions */
} FoundFrame;

typedef COLUMN(FoundFrame) FoundFrames;

typedef struct {
    IdColumn frames; /* as in RuntimeStack; empty if the thread runs no Python */

    /* The address of the leaf's; one more for the first, since the loop always has that at hand. */
    uint64_t instruction;
} PythonStack;

/* Fills `stack`, and returns false if the read was torn. `found` is what the last call for this
 * thread left there, and spares a look at code that has not changed. */
bool python_walk(PageCopies *copies, PythonCodes *codes, uint64_t thread_state, FoundFrames *found,
                 PythonStack *stack);

/* Whether the frame was at the same instruction in both copies. */
bool python_frame_agrees(PageCopies *copies, const PythonLayout *layout, const FoundFrame *frame);

/* Recovers the frame pointer on x86-64. /proc gives a waiting thread's stack pointer but not that
 * register, and code that keeps it cannot be unwound without it. */
#pragma once

#include "symbols/frame_state.h"
#include "symbols/unwind.h"
#include "symbols/x86_frame.h"

typedef struct {
    void *context;

    /* The function that holds a run-time address. */
    bool (*function_at)(void *context, uint64_t address, X86Function *function);

    /* Goes on from the last address of `stack`. */
    UnwindEnd (*walk)(void *context, FrameState *state, UnwoundStack *stack);
} FrameSearch;

/* Sets the frame pointer of the frame at `address`. False if the code and the stack leave any
 * doubt. */
bool frame_search(const FrameSearch *search, FrameState *state, uint64_t address);

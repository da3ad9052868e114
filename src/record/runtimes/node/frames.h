/* Says what becomes of each frame of a native chain, as RUNTIME_STACK_IN_PLACE wants it. */
#pragma once

#include "record/probe.h"
#include "record/runtimes/node/bytecode.h"

typedef COLUMN(CodeRange) CodeRanges;

/* What the registers and the stack tell of a frame, besides its address. */
typedef struct {
    uint64_t address, stack_pointer;
    uint64_t lost_caller; /* if it is a builtin without a frame, which the chain then lacks */
    BytecodeSlots slots;
} FrameHint;

/* Of the stack that was unwound last, from the leaf on. */
typedef COLUMN(FrameHint) FrameHints;

typedef struct {
    const FrameHints *hints;
    const CodeLog *log;
    const CodeRanges *addons; /* their frames stay wherever they are */
    IdColumn *steps;
    bool is_in_script; /* a frame of JavaScript has been passed */
    bool has_code;     /* or any that the log knows */
} FrameNamer;

/* An UnwindVisitor, for FrameHints. */
bool frames_take_hint(void *hints, uint64_t address, const FrameState *state);

/* `chain` is the user's part, from the leaf on. */
void frames_name(FrameNamer *namer, Cursor chain);

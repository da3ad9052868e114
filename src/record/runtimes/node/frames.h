/* Says what becomes of each frame of a native chain, as RUNTIME_STACK_IN_PLACE wants it. */
#pragma once

#include "record/probe.h"
#include "record/runtimes/node/code_log.h"

typedef COLUMN(CodeRange) CodeRanges;

typedef struct {
    const CodeLog *log;
    const CodeRanges *addons; /* their frames stay wherever they are */
    IdColumn *steps;
    bool is_in_script; /* a frame of JavaScript has been passed */
    bool has_code;     /* or any that the log knows */
} FrameNamer;

/* A builtin may have no frame, and then the chain lacks its caller. This finds that in a sample's
 * registers and stack; or gives 0. */
uint64_t frames_lost_caller(const CodeLog *log, const Sighting *seen, Maps *maps);

/* `chain` is the user's part, from the leaf on. */
void frames_name(FrameNamer *namer, Cursor chain, uint64_t lost_caller);

/* Turns a sample's registers and copy of the stack into a call stack, by the call frame information
 * of the mapped files. It needs no Trace, and works for any architecture on any host. */
#pragma once

#include "base/text.h"
#include "model/code.h"
#include "symbols/options.h"

enum {
    UNWIND_LARGEST_COPY = 65528, /* of a stack, by the kernel */
    UNWIND_MAX_FRAMES = 4096,
};

typedef struct Unwinder Unwinder;
typedef struct UnwindFile UnwindFile;
typedef struct FrameState FrameState;
typedef struct UnwoundStack UnwoundStack;

/* `options` must outlive the result. `recorded_at` is as in TraceFacts. */
Unwinder *unwinder_new(const SymbolOptions *options, int64_t recorded_at, unsigned jobs);
void unwinder_free(Unwinder *unwinder);

/* The handle of a mapped file or "[vdso]", the same for equal arguments, which are copied and are
 * as in Object. The file is opened when a stack first passes through it. Any thread may call this,
 * but it takes a lock: keep the result with the map. */
UnwindFile *unwinder_file(Unwinder *unwinder, Text path, Text build_id, Text copy, uint64_t inode);

typedef struct {
    uint64_t start, end;
    uint64_t offset;  /* of `start` in the file */
    UnwindFile *file; /* NULL for anonymous memory, through which the frame pointer is followed */
} UnwindMap;

/* Finds the map that holds `address` in the sample's process, at the sample's time. */
typedef bool UnwindLookup(void *context, uint64_t address, UnwindMap *map);

/* Is shown each frame from the leaf on, with its registers, for as long as it returns true. */
typedef bool UnwindVisitor(void *context, uint64_t address, const FrameState *state);

typedef enum { UNWIND_STEP_FOREIGN, UNWIND_STEP_TAKEN, UNWIND_STEP_FAILED } UnwindStep;

/* Knows the frames of a runtime's generated code. It is offered each in anonymous memory, which is
 * the last of `stack`. If that is one of its own, it moves `state` to the caller, and may put other
 * words in the frame's place. */
typedef struct {
    UnwindStep (*leave)(void *context, FrameState *state, bool is_interrupted, UnwoundStack *stack);
    void *context;
} UnwindGuide;

typedef struct {
    Arch arch;              /* of the recording machine */
    bool is_32_bit;         /* the sample's register ABI: a 32-bit process, on any kernel */
    bool swapped;           /* registers and stack have the other byte order than this machine */
    uint64_t register_mask; /* sample_regs_user */
    Text registers;         /* as in the sample: 8 bytes for each bit of the mask */
    Text stack;             /* the valid bytes, from the stack pointer up */
    uint32_t stack_limit;   /* how many were asked for, or 0 */
    UnwindLookup *lookup;
    void *context;
    UnwindVisitor *visit; /* may be NULL */
    void *visitor;
    UnwindGuide guide; /* may be zeroed */
} UnwindSample;

/* Recordings hold these numbers: add new ones at the end. */
typedef enum {
    UNWIND_COMPLETE,    /* the thread's first function was reached */
    UNWIND_STACK_SHORT, /* the copy of the stack ended first */
    UNWIND_NO_RULES,    /* a file is missing or has no call frame information there */
    UNWIND_ARM_TABLES,  /* it has only .ARM.exidx there, which is not read */
    UNWIND_BROKEN,      /* an unmapped address, a missing register, or no progress */
    UNWIND_UNREADABLE,  /* the copy ended early, at a page that was not in memory */
    UNWIND_TOO_DEEP,    /* there are more frames than the kernel follows */
    UNWIND_NO_FRAME, /* the sample lacks the register that leads on, and the stack leaves doubt */
    UNWIND_UNGUIDED, /* the guide could not leave a frame of its own */
    UNWIND_END_COUNT,
} UnwindEnd;

struct UnwoundStack {
    /* Run-time addresses, leaf first. Those of callers already lie inside the call instruction. */
    uint64_t addresses[UNWIND_MAX_FRAMES];
    size_t count; /* 0 only if the sample lacks the program counter */
    UnwindEnd end;
};

/* `worker` is below `jobs`, and no two calls with the same one may overlap. */
void unwind(Unwinder *unwinder, unsigned worker, const UnwindSample *sample, UnwoundStack *stack);

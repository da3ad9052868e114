/* The frames of a language's runtime, which the recorder gives beside the native ones, in a
 * NOTE_RUNTIME. They are stored in any order, and its variants are
 *
 *     a frame: u32 runtime, id, line, first_line, flags; the name and the file, each with a NUL
 *     a stack: u32 runtime, flags; u64 engine[2], loop[2]; u32 count, frames[count]
 *     torn:    u64 reads that were dropped since the last such note
 *
 * A stack belongs to the sample or note that has its thread and its very time. Its frames are ids,
 * from the leaf on.
 *
 * Where the recorder unwinds a runtime's frames itself, they are in the chain, as words that no
 * address equals. */
#pragma once

#include "formats/perf/stacks.h"

/* These numbers are stored. */
typedef enum { RUNTIME_PYTHON, RUNTIME_JVM, RUNTIME_NODE } RuntimeKind;
enum { RUNTIME_NOTE_FRAME, RUNTIME_NOTE_STACK, RUNTIME_NOTE_TORN };
enum {
    RUNTIME_FRAME_MARK = 1 << 0,   /* it is no code */
    RUNTIME_FRAME_HIDDEN = 1 << 1, /* it is the runtime's own */
};
enum {
    RUNTIME_STACK_JOINED = 1 << 0, /* it is of the same moment as the native stack */
    RUNTIME_STACK_TIPPED = 1 << 1, /* its first frame says what the runtime's innermost one does */
    RUNTIME_STACK_IN_PLACE = 1 << 2, /* it has steps among its frames, and needs no RuntimeCode */
};

/* Steps, for a runtime whose frames are native ones. There is one for each frame of the user's part
 * of the chain, which says what becomes of it. */
enum { RUNTIME_KEEP = 0x7FFFFFF0, RUNTIME_HIDE, RUNTIME_DROP };

/* Added to the id of the outermost frame that one call of the loop runs. */
#define RUNTIME_ENTRY (UINT32_C(1) << 31)

/* Such a word has this tag, the runtime in bits 32 to 39, and the id below. The chain's first
 * address is always a real one, so a frame that stands for it says so. */
#define RUNTIME_WORD_TAG (UINT64_C(0x7470) << 48)
#define RUNTIME_WORD_REPLACES (UINT64_C(1) << 40)

typedef struct {
    uint64_t start, end;
} CodeRange;

static inline bool code_range_holds(CodeRange range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* Where a runtime's own code lies in a process. */
typedef struct {
    CodeRange engine; /* all of it: its frames are hidden */
    CodeRange loop;   /* the function that interprets; may be empty */
} RuntimeCode;

/* A zeroed value has none. */
typedef struct {
    Map frames;  /* locations, by id and runtime */
    Map by_time; /* and tid: an index of `starts` */
    COLUMN(size_t) starts;
    ByteColumn bodies;
    bool swapped;
    bool has_words; /* chains may */
    LocationId gap; /* stands between frames of different moments */
} RuntimeStacks;

/* Keeps a NOTE_RUNTIME, and ignores any other note. `note` is the record's body. */
void runtime_stacks_add(RuntimeStacks *stacks, Builder *builder, Cursor note);

/* Puts the sample's stack, if it has one, among its native frames, which are those from `first` on.
 * Returns whether it did, and they now reach the outermost one in any case. For any thread. */
bool runtime_stacks_merge(const RuntimeStacks *stacks, const PerfSample *sample, RawFrames *frames,
                          size_t first);

/* Turns the words that are a runtime's frames into those. For any thread. */
void runtime_stacks_name_words(const RuntimeStacks *stacks, RawFrames *frames, size_t first,
                               bool is_complete);

void runtime_stacks_free(RuntimeStacks *stacks);

/* Writes the frames and stacks of a language's runtime (formats/perf/runtime_stacks.h). For one
 * thread at a time. */
#pragma once

#include "base/string_pool.h"
#include "formats/perf/notes.h"
#include "formats/perf/runtime_stacks.h"

typedef struct {
    Text name, file;
    uint32_t line, first_line; /* from 1, or 0 */
    uint32_t flags;            /* RUNTIME_FRAME_MARK and RUNTIME_FRAME_HIDDEN */
} RuntimeFrame;

typedef struct {
    RuntimeCode code;
    bool is_joined;         /* else all native frames that lie inside the runtime's are hidden */
    const uint32_t *frames; /* from the leaf on, each perhaps with RUNTIME_ENTRY */
    size_t depth;
    bool is_tipped;   /* see RUNTIME_STACK_TIPPED */
    bool is_in_place; /* see RUNTIME_STACK_IN_PLACE */
} RuntimeStack;

typedef struct {
    RuntimeKind runtime;
    bool repeats;
    StringPool *bodies; /* a frame's id is that of its description */
    ByteColumn is_said;
    IdColumn said;
    int64_t repeated_at;
    Buffer scratch;
} RuntimeNotes;

/* With `repeats`, frames are described again and again, as the window of `top` needs. */
RuntimeNotes runtime_notes_new(RuntimeKind runtime, bool repeats);
void runtime_notes_free(RuntimeNotes *notes);

/* Its id, which is the same for equal frames. Nothing is written until a stack has it. */
uint32_t runtime_notes_frame(RuntimeNotes *notes, const RuntimeFrame *frame);

/* Gives the stack to the sample or note with the pid, tid and time of `head`. */
void runtime_notes_emit(RuntimeNotes *notes, NoteHead head, const RuntimeStack *stack, Buffer *out);

/* For an UnwindGuide: puts frames, from the innermost on, in place of the stack's last address.
 * `out` gets the notes that describe them. */
void runtime_notes_chain(RuntimeNotes *notes, const IdColumn *frames, int64_t time,
                         UnwoundStack *stack, Buffer *out);

/* Counts reads that were dropped, if there are any. */
void runtime_notes_emit_torn(int64_t time, uint64_t count, Buffer *out);

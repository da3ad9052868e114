#include "record/runtimes/runtime_notes.h"

#include "base/alloc.h"
#include "record/note.h"

enum {
    LONGEST_TEXT = 4096,
    DEEPEST_STACK = (NOTE_CAPACITY - 64) / sizeof(uint32_t),
    REPEAT_INTERVAL = 500 * 1000 * 1000,
};

RuntimeNotes runtime_notes_new(RuntimeKind runtime, bool repeats)
{
    return (RuntimeNotes){ .runtime = runtime, .repeats = repeats, .bodies = string_pool_new() };
}

void runtime_notes_free(RuntimeNotes *notes)
{
    string_pool_free(notes->bodies);
    column_free(&notes->is_said);
    column_free(&notes->said);
    buffer_free(&notes->scratch);
}

static void add_string(Buffer *body, Text text)
{
    buffer_add(body, text_head(text, MIN(text_find_char(text, '\0'), LONGEST_TEXT)));
    buffer_add_char(body, '\0');
}

uint32_t runtime_notes_frame(RuntimeNotes *notes, const RuntimeFrame *frame)
{
    Buffer *body = &notes->scratch;
    buffer_cut(body, 0);
    emit_u32(body, frame->line);
    emit_u32(body, frame->first_line);
    emit_u32(body, frame->flags);
    add_string(body, frame->name);
    add_string(body, frame->file);
    return string_pool_intern(notes->bodies, buffer_text(body));
}

static void emit_frame(RuntimeNotes *notes, uint32_t id, int64_t time, Buffer *out)
{
    Buffer *body = &notes->scratch;
    buffer_cut(body, 0);
    emit_u32(body, notes->runtime);
    emit_u32(body, id);
    buffer_add(body, string_pool_text(notes->bodies, id));
    emit_note(out, (NoteHead){ .time = time, .kind = NOTE_RUNTIME, .variant = RUNTIME_NOTE_FRAME },
              TEXT(""), buffer_text(body));
}

/* A window forgets its oldest records, so a frame must also be described after its last use. */
static void repeat_frames(RuntimeNotes *notes, int64_t now, Buffer *out)
{
    if (!notes->repeats || now - notes->repeated_at < REPEAT_INTERVAL)
        return;
    for (size_t i = 0; i < notes->said.count; i++) {
        emit_frame(notes, notes->said.at[i], now, out);
        notes->is_said.at[notes->said.at[i]] = false;
    }
    notes->said.count = 0;
    notes->repeated_at = now;
}

static void mention(RuntimeNotes *notes, uint32_t id, int64_t time, Buffer *out)
{
    uint8_t *is_said = column_reach(&notes->is_said, id);
    if (!*is_said) {
        *is_said = true;
        column_push(&notes->said, id);
        emit_frame(notes, id, time, out);
    }
}

/* Room is left for the caller's address. */
void runtime_notes_chain(RuntimeNotes *notes, const IdColumn *frames, int64_t time,
                         UnwoundStack *stack, Buffer *out)
{
    const bool is_first = stack->count == 1;
    stack->count -= !is_first;
    repeat_frames(notes, time, out);
    for (size_t i = 0; i < frames->count && stack->count + 1 < UNWIND_MAX_FRAMES; i++) {
        mention(notes, frames->at[i], time, out);
        stack->addresses[stack->count++] = RUNTIME_WORD_TAG | (uint64_t)notes->runtime << 32 |
                                           (is_first && !i ? RUNTIME_WORD_REPLACES : 0) |
                                           frames->at[i];
    }
}

void runtime_notes_emit(RuntimeNotes *notes, NoteHead head, const RuntimeStack *stack, Buffer *out)
{
    const size_t depth = MIN(stack->depth, DEEPEST_STACK);
    repeat_frames(notes, head.time, out);
    for (size_t i = 0; i < depth; i++) {
        const uint32_t id = stack->frames[i] & ~RUNTIME_ENTRY;
        if (id < RUNTIME_KEEP)
            mention(notes, id, head.time, out);
    }
    Buffer *body = &notes->scratch;
    buffer_cut(body, 0);
    emit_u32(body, notes->runtime);
    emit_u32(body, (stack->is_joined ? RUNTIME_STACK_JOINED : 0) |
                       (stack->is_tipped ? RUNTIME_STACK_TIPPED : 0) |
                       (stack->is_in_place ? RUNTIME_STACK_IN_PLACE : 0));
    emit_u64(body, stack->code.engine.start);
    emit_u64(body, stack->code.engine.end);
    emit_u64(body, stack->code.loop.start);
    emit_u64(body, stack->code.loop.end);
    emit_u32(body, (uint32_t)depth);
    buffer_add(body, (Text){ (const char *)stack->frames, depth * sizeof *stack->frames });
    head.kind = NOTE_RUNTIME;
    head.variant = RUNTIME_NOTE_STACK;
    emit_note(out, head, TEXT(""), buffer_text(body));
}

void runtime_notes_emit_torn(int64_t time, uint64_t count, Buffer *out)
{
    const NoteHead head = { .time = time, .kind = NOTE_RUNTIME, .variant = RUNTIME_NOTE_TORN };
    if (count)
        emit_note(out, head, TEXT(""), (Text){ (const char *)&count, sizeof count });
}

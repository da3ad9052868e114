/* Writes notes (formats/perf/notes.h). */
#pragma once

#include "formats/perf/notes.h"
#include "record/emit.h"

/* The most bytes of chain and body together. */
enum { NOTE_CAPACITY = UINT16_MAX / 8 * 8 - NOTE_HEADER_SIZE };

/* `chain` is whole words, and may be empty. What exceeds NOTE_CAPACITY is cut off the body. */
static inline void emit_note(Buffer *out, NoteHead head, Text chain, Text body)
{
    chain = text_head(chain, NOTE_CAPACITY);
    body = text_head(body, NOTE_CAPACITY - chain.size);
    const size_t start = emit_begin(out, RECORD_EVENT_TYPE, NOTE_MARK);
    const uint16_t frames = (uint16_t)(chain.size / sizeof(uint64_t));
    emit_u32(out, (uint32_t)head.pid);
    emit_u32(out, (uint32_t)head.tid);
    emit_u64(out, (uint64_t)head.time);
    buffer_add_char(out, (char)head.kind);
    buffer_add_char(out, (char)head.variant);
    buffer_add(out, (Text){ (const char *)&frames, sizeof frames });
    emit_u32(out, (uint32_t)body.size);
    buffer_add(out, chain);
    emit_padded(out, body, (body.size + 7) / 8 * 8);
    emit_end(out, start);
}

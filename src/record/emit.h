/* Appends the pieces of a perf.data file, in this machine's byte order. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/buffer.h"

static inline void emit_u32(Buffer *out, uint32_t value)
{
    buffer_add(out, (Text){ (const char *)&value, sizeof value });
}

static inline void emit_u64(Buffer *out, uint64_t value)
{
    buffer_add(out, (Text){ (const char *)&value, sizeof value });
}

/* The text, and then zeros up to `size` bytes. */
static inline void emit_padded(Buffer *out, Text text, size_t size)
{
    buffer_add(out, text);
    for (size_t i = text.size; i < size; i++)
        buffer_add_char(out, '\0');
}

/* With its NUL, in whole words. */
static inline size_t emit_string_size(Text text)
{
    return (text.size + 8) / 8 * 8;
}

/* Returns where the record starts, for emit_end. */
static inline size_t emit_begin(Buffer *out, uint32_t type, uint16_t misc)
{
    const struct perf_event_header header = { .type = type, .misc = misc };
    buffer_add(out, (Text){ (const char *)&header, sizeof header });
    return out->count - sizeof header;
}

/* What RECORDED_FIELDS puts at the end of a record, for one that has no time, CPU or event. */
static inline void emit_origin(Buffer *out, pid_t pid, pid_t tid)
{
    emit_u32(out, (uint32_t)pid);
    emit_u32(out, (uint32_t)tid);
    emit_padded(out, TEXT(""), 3 * sizeof(uint64_t));
}

static inline void emit_end(Buffer *out, size_t start)
{
    const uint16_t size = (uint16_t)(out->count - start);
    memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

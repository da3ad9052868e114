/* A growing string, always NUL-terminated once anything was added. A zeroed Buffer is empty. */
#pragma once

#include <stdarg.h>

#include "base/column.h"
#include "base/text.h"

typedef COLUMN(char) Buffer;

void buffer_add(Buffer *buffer, Text text);
void buffer_add_char(Buffer *buffer, char character);
void buffer_add_hex(Buffer *buffer, Text bytes); /* two lower-case digits a byte */
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Keeps the first `size` bytes. */
void buffer_cut(Buffer *buffer, size_t size);
void buffer_free(Buffer *buffer);

/* Both are valid until the buffer next changes. */
static inline const char *buffer_string(const Buffer *buffer)
{
    return buffer->count ? buffer->at : "";
}

static inline Text buffer_text(const Buffer *buffer)
{
    return (Text){ buffer_string(buffer), buffer->count };
}

#include "base/buffer.h"

#include <stdio.h>

void buffer_add(Buffer *buffer, Text text)
{
    column_reserve(buffer, buffer->count + text.size + 1);
    if (text.size)
        memcpy(buffer->at + buffer->count, text.at, text.size);
    buffer->count += text.size;
    buffer->at[buffer->count] = '\0';
}

void buffer_add_char(Buffer *buffer, char character)
{
    buffer_add(buffer, (Text){ &character, 1 });
}

void buffer_add_hex(Buffer *buffer, Text bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_add_char(buffer, digits[(uint8_t)bytes.at[i] >> 4]);
        buffer_add_char(buffer, digits[bytes.at[i] & 0xF]);
    }
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    column_reserve(buffer, buffer->count + 1);
    const size_t room = buffer->bytes - buffer->count;
    const int length = vsnprintf(buffer->at + buffer->count, room, format, arguments);
    const size_t size = length > 0 ? (size_t)length : 0;
    if (size >= room) {
        column_reserve(buffer, buffer->count + size + 1);
        vsnprintf(buffer->at + buffer->count, size + 1, format, again);
    }
    va_end(again);
    buffer->count += size;
    buffer->at[buffer->count] = '\0';
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_cut(Buffer *buffer, size_t size)
{
    if (size < buffer->count) {
        buffer->count = size;
        buffer->at[size] = '\0';
    }
}

void buffer_free(Buffer *buffer)
{
    column_free(buffer);
}

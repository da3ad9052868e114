/* An event is an object that follows a separator and has a phase. */
#include "formats/chrome/boundary.h"

#include "base/alloc.h"
#include "base/json.h"

/* These keep the cost of a search linear, whatever the bytes. */
enum { LOOK_AHEAD = 4096, LAST_CANDIDATES = 512 };

static bool follows_separator(Text text, size_t offset)
{
    while (offset > 0 && text.at[offset - 1] != '\n' && json_is_blank(text.at[offset - 1]))
        offset--;
    return offset == 0 || strchr("\n,[}", text.at[offset - 1]);
}

static bool begins_event(Text text, size_t offset)
{
    if (!follows_separator(text, offset))
        return false;
    const Text head = text_head(text_from(text, offset), LOOK_AHEAD);
    Json json;
    if (json_head_has(head, "ph", &json))
        return true;
    /* Chrome sorts its keys, so long arguments can hide the phase. */
    return json.status == JSON_CUT && head.size == LOOK_AHEAD && text_starts(head, "{\"args\":");
}

size_t boundary_next(Text text, size_t from)
{
    for (; from < text.size; from++) {
        const char *brace = memchr(text.at + from, '{', text.size - from);
        if (!brace)
            break;
        from = (size_t)(brace - text.at);
        if (begins_event(text, from))
            return from;
    }
    return TEXT_NOT_FOUND;
}

size_t boundary_last(Text text)
{
    size_t offset = text.size;
    for (unsigned tried = 0; tried < LAST_CANDIDATES; tried++) {
        offset = text_find_last(text_head(text, offset), '{');
        if (offset == TEXT_NOT_FOUND || begins_event(text, offset))
            return offset;
    }
    return TEXT_NOT_FOUND;
}

size_t boundary_count_lines(Text text)
{
    typedef uint8_t Lanes __attribute__((vector_size(16)));
    enum { STRIDE = 4 * sizeof(Lanes), MAX_STRIDES = UINT8_MAX / 4 };
    size_t lines = 0, offset = 0;
    while (text.size - offset >= STRIDE) {
        Lanes counts = { 0 };
        for (size_t left = MIN((text.size - offset) / STRIDE, (size_t)MAX_STRIDES); left; left--) {
#pragma GCC unroll 4
            for (unsigned i = 0; i < STRIDE / sizeof(Lanes); i++, offset += sizeof(Lanes)) {
                Lanes bytes;
                memcpy(&bytes, text.at + offset, sizeof bytes);
                counts -= (Lanes)(bytes == '\n');
            }
        }
        for (unsigned i = 0; i < sizeof counts; i++)
            lines += counts[i];
    }
    for (; offset < text.size; offset++)
        lines += text.at[offset] == '\n';
    return lines;
}

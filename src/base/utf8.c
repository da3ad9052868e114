#include "base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

enum { LAST_CHARACTER = 0x10FFFF };

static bool within(uint32_t character, uint32_t first, uint32_t last)
{
    return character >= first && character <= last;
}

uint32_t utf8_next(Text *rest)
{
    static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const uint8_t *bytes = (const uint8_t *)rest->at;
    const size_t available = rest->size;
    *rest = text_from(*rest, 1);
    if (bytes[0] < 0x80)
        return bytes[0];

    const size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (!within(bytes[0], 0xC2, 0xF4) || size > available)
        return UTF8_REPLACEMENT;
    uint32_t character = bytes[0] & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return UTF8_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3Fu);
    }
    if (!within(character, smallest[size], LAST_CHARACTER) || within(character, 0xD800, 0xDFFF))
        return UTF8_REPLACEMENT;
    *rest = text_from(*rest, size - 1);
    return character;
}

size_t utf8_encode(uint32_t character, char bytes[UTF8_LONGEST])
{
    static const uint8_t lead[] = { [1] = 0, [2] = 0xC0, [3] = 0xE0, [4] = 0xF0 };
    if (character > LAST_CHARACTER || within(character, 0xD800, 0xDFFF))
        character = UTF8_REPLACEMENT;
    const size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3F));
    bytes[0] = (char)(lead[size] | character);
    return size;
}

void utf8_add(Buffer *buffer, uint32_t character)
{
    char bytes[UTF8_LONGEST];
    buffer_add(buffer, (Text){ bytes, utf8_encode(character, bytes) });
}

uint32_t utf8_join_surrogates(uint32_t high, uint32_t low)
{
    const bool paired = within(high, 0xD800, 0xDBFF) && within(low, 0xDC00, 0xDFFF);
    return paired ? 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)) : 0;
}

bool utf8_is_unsafe(uint32_t character)
{
    return character < 0x20 || within(character, 0x7F, 0x9F) || character == 0x061C ||
           within(character, 0x200E, 0x200F) || within(character, 0x2028, 0x202E) ||
           within(character, 0x2066, 0x2069);
}

static size_t count_plain_ascii(Text text)
{
    size_t size = 0;
    while (size < text.size && within((uint8_t)text.at[size], 0x20, 0x7E))
        size++;
    return size;
}

void utf8_add_safe(Buffer *buffer, Text text)
{
    for (;;) {
        const size_t plain = count_plain_ascii(text);
        buffer_add(buffer, text_head(text, plain));
        text = text_from(text, plain);
        if (!text.size)
            return;
        const uint32_t character = utf8_next(&text);
        utf8_add(buffer, within(character, '\t', '\r') ? ' '
                         : utf8_is_unsafe(character)   ? '?'
                                                       : character);
    }
}

/* The C library knows the widths, but only tells them in a Unicode locale. */
static locale_t unicode_locale;

static void open_unicode_locale(void)
{
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

unsigned utf8_cells(uint32_t character)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (character < 0x300 || utf8_is_unsafe(character))
        return 1;
    pthread_once(&once, open_unicode_locale);
    const locale_t saved = uselocale(unicode_locale);
    const int cells = wcwidth((wchar_t)character);
    uselocale(saved);
    return cells < 0 ? 1 : (unsigned)cells;
}

size_t utf8_width(Text text)
{
    size_t width = count_plain_ascii(text);
    for (text = text_from(text, width); text.size;)
        width += utf8_cells(utf8_next(&text));
    return width;
}

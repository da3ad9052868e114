#include "base/text.h"

bool text_ends(Text text, const char *suffix)
{
    const size_t size = strlen(suffix);
    return size <= text.size && text_is(text_from(text, text.size - size), suffix);
}

bool text_drop_suffix(Text *text, const char *suffix)
{
    const bool found = text_ends(*text, suffix);
    text->size -= found ? strlen(suffix) : 0;
    return found;
}

bool text_is_among(Text text, const char *words)
{
    for (Text rest = text_of(words); rest.size;)
        if (text_equal(text_word(&rest), text))
            return true;
    return false;
}

static size_t offset_of(Text text, const char *found)
{
    return found ? (size_t)(found - text.at) : TEXT_NOT_FOUND;
}

size_t text_find(Text text, const char *needle)
{
    if (!*needle)
        return 0;
    /* Setting up memmem costs more than all of a short text, which often lacks the first byte. */
    const size_t first = text_find_char(text, *needle);
    if (first == TEXT_NOT_FOUND)
        return first;
    return offset_of(text, memmem(text.at + first, text.size - first, needle, strlen(needle)));
}

size_t text_find_char(Text text, char wanted)
{
    return offset_of(text, text.size ? memchr(text.at, wanted, text.size) : NULL);
}

size_t text_find_last(Text text, char wanted)
{
    return offset_of(text, text.size ? memrchr(text.at, wanted, text.size) : NULL);
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool is_space(char character)
{
    return is_blank(character) || character == '\n' || character == '\r';
}

Text text_trim(Text text)
{
    while (text.size && is_space(text.at[0]))
        text = text_from(text, 1);
    while (text.size && is_space(text.at[text.size - 1]))
        text.size--;
    return text;
}

Text text_base_name(Text path)
{
    const size_t slash = text_find_last(path, '/');
    return slash == TEXT_NOT_FOUND ? path : text_from(path, slash + 1);
}

Text text_directory(Text path)
{
    return text_head(path, path.size - text_base_name(path).size);
}

Text text_split(Text *rest, char separator)
{
    const Text head = text_head(*rest, text_find_char(*rest, separator));
    *rest = text_from(*rest, head.size + 1);
    return head;
}

static size_t count_blanks(Text text)
{
    size_t size = 0;
    while (size < text.size && is_blank(text.at[size]))
        size++;
    return size;
}

Text text_word(Text *rest)
{
    const Text start = text_from(*rest, count_blanks(*rest));
    size_t size = 0;
    while (size < start.size && !is_blank(start.at[size]))
        size++;
    *rest = text_from(start, size);
    *rest = text_from(*rest, count_blanks(*rest));
    return text_head(start, size);
}

static uint64_t load64(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static uint64_t load32(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}

/* The last word overlaps the one before it, so that no byte is read on its own. */
uint64_t text_hash(Text text)
{
    const char *at = text.at;
    const size_t size = text.size;
    uint64_t hash = size * 0xD6E8FEB86659FD93u, last = 0;
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            hash = stir(hash, load64(at + i));
        last = load64(at + size - 8);
    } else if (size >= 4) {
        last = load32(at) | load32(at + size - 4) << 32;
    } else if (size) {
        last = (uint8_t)at[0] | (uint64_t)(uint8_t)at[size / 2] << 8 |
               (uint64_t)(uint8_t)at[size - 1] << 16;
    }
    return stir(stir(hash, last), 0);
}

/* Matches globs without recursion and without the locale. */
#include "analysis/selection/pattern.h"

#include "base/utf8.h"
#include "symbols/names.h"

static bool is_bracketed(Text text)
{
    return text_starts(text, "[") && text_find_char(text, ']') == text.size - 1;
}

static bool is_special(char character, bool bracketed)
{
    return character == '*' || character == '?' || character == '\\' ||
           (character == '[' && !bracketed);
}

Pattern pattern_of(Text text)
{
    const bool bracketed = is_bracketed(text);
    for (size_t i = 0; i < text.size; i++)
        if (is_special(text.at[i], bracketed))
            return (Pattern){ text, false };
    return (Pattern){ text, true };
}

static bool class_holds(Text members, uint32_t character)
{
    const bool negated = text_starts(members, "!") || text_starts(members, "^");
    members = text_from(members, negated);
    while (members.size) {
        const uint32_t low = utf8_next(&members);
        uint32_t high = low;
        if (members.size > 1 && members.at[0] == '-') {
            members = text_from(members, 1);
            high = utf8_next(&members);
        }
        if (character >= low && character <= high)
            return !negated;
    }
    return negated;
}

/* Takes "\xHH" off the glob, if it begins so. */
static bool take_byte_escape(Text *glob, char *byte)
{
    uint64_t value;
    if (glob->size < 4 || !text_starts(*glob, "\\x") ||
        !text_to_hex(text_from(text_head(*glob, 4), 2), &value))
        return false;
    *byte = (char)value;
    *glob = text_from(*glob, 4);
    return true;
}

/* Takes one element, other than a star, off the glob, and what it stands for off the name. */
static bool element_matches(Text *glob, Text *name, bool classes)
{
    char byte;
    if (take_byte_escape(glob, &byte)) {
        const bool same = name->at[0] == byte;
        *name = text_from(*name, 1);
        return same;
    }
    const uint32_t character = utf8_next(name);
    uint32_t wanted = utf8_next(glob);
    if (wanted == '?')
        return true;
    const size_t close = wanted == '[' && classes ? text_find_char(*glob, ']') : TEXT_NOT_FOUND;
    if (close != TEXT_NOT_FOUND && close > 0) {
        const Text members = text_head(*glob, close);
        *glob = text_from(*glob, close + 1);
        return class_holds(members, character);
    }
    if (wanted == '\\' && glob->size)
        wanted = utf8_next(glob);
    return wanted == character;
}

static bool glob_matches(Text glob, Text name)
{
    const bool classes = !is_bracketed(glob);
    Text after_star = { 0 }, retry = { 0 };
    bool starred = false;
    for (;;) {
        if (glob.size && glob.at[0] == '*') {
            after_star = glob = text_from(glob, 1);
            retry = name;
            starred = true;
        } else if (!name.size || (starred && !after_star.size)) {
            return !glob.size;
        } else if (!glob.size || !element_matches(&glob, &name, classes)) {
            if (!starred)
                return false;
            utf8_next(&retry);
            glob = after_star;
            name = retry;
        }
    }
}

bool pattern_matches(Pattern pattern, Text name)
{
    return text_equal(pattern.text, name) || (!pattern.plain && glob_matches(pattern.text, name));
}

bool pattern_matches_function(Pattern pattern, Text name)
{
    if (pattern_matches(pattern, name))
        return true;
    if (text_find_char(name, '(') == TEXT_NOT_FOUND ||
        (pattern.plain && !memmem(name.at, name.size, pattern.text.at, pattern.text.size)))
        return false;
    return pattern_matches(pattern, name_without_signature(name)) ||
           pattern_matches(pattern, name_without_place(name));
}

void pattern_escape(Buffer *pattern, Text name)
{
    const bool bracketed = is_bracketed(name);
    while (name.size) {
        const char *byte = name.at;
        const uint32_t character = utf8_next(&name);
        if (character == UTF8_REPLACEMENT || utf8_is_unsafe(character)) {
            for (; byte < name.at; byte++)
                buffer_printf(pattern, "\\x%02x", (uint8_t)*byte);
            continue;
        }
        if (character == ';' || (character < 0x80 && is_special((char)character, bracketed)))
            buffer_add_char(pattern, '\\');
        utf8_add(pattern, character);
    }
}

void pattern_unescape(Buffer *words, Text pattern)
{
    while (pattern.size) {
        char byte;
        if (!take_byte_escape(&pattern, &byte)) {
            const size_t escaped = pattern.at[0] == '\\' && pattern.size > 1;
            byte = pattern.at[escaped];
            pattern = text_from(pattern, escaped + 1);
        }
        buffer_add_char(words, byte);
    }
}

PatternPath pattern_path(Text path)
{
    PatternPath patterns = { 0 };
    size_t start = 0;
    for (size_t i = 0; i <= path.size; i++) {
        if (i + 1 < path.size && path.at[i] == '\\') {
            i++;
        } else if (i == path.size || path.at[i] == ';') {
            column_push(&patterns, pattern_of(text_from(text_head(path, i), start)));
            start = i + 1;
        }
    }
    return patterns;
}

static int lower(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool pattern_is_inside(Text part, Text name)
{
    for (size_t start = 0; start + part.size <= name.size; start++) {
        size_t same = 0;
        while (same < part.size && lower(part.at[same]) == lower(name.at[start + same]))
            same++;
        if (same == part.size)
            return true;
    }
    return false;
}

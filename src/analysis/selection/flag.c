/* Looks up flags, and quotes their values for a shell. */
#include "analysis/selection/flag.h"

#include "analysis/selection/pattern.h"
#include "base/utf8.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.,:/@%+"

/* Any byte, for a shell: $'\x1b'. */
#define BYTE_OPENING "$'\\x"
enum { BYTE_SIZE = sizeof(BYTE_OPENING "HH'") - 1 };

const char *flag_value(const FlagValues *values, const char *name)
{
    for (size_t i = values ? values->count : 0; i-- > 0;)
        if (strcmp(values->at[i].flag->name, name) == 0)
            return values->at[i].value;
    return NULL;
}

static void quote_printable(Buffer *buffer, Text text)
{
    buffer_add_char(buffer, '\'');
    for (size_t i = 0; i < text.size; i++) {
        /* Even inside quotes, fish lets a backslash escape a quote or another backslash. */
        const char next = i + 1 < text.size ? text.at[i + 1] : '\'';
        if (text.at[i] == '\'' || (text.at[i] == '\\' && (next == '\'' || next == '\\')))
            buffer_printf(buffer, "'\\%c'", text.at[i]);
        else
            buffer_add_char(buffer, text.at[i]);
    }
    buffer_add_char(buffer, '\'');
}

static Text printable_start(Text text)
{
    Text rest = text;
    for (Text after = rest; after.size; rest = after) {
        const uint32_t character = utf8_next(&after);
        if (character == UTF8_REPLACEMENT || utf8_is_unsafe(character))
            break;
    }
    return text_head(text, text.size - rest.size);
}

static bool is_plain(Text word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.at[i] || !strchr(PLAIN_CHARACTERS, word.at[i]))
            return false;
    return word.size > 0;
}

void flag_quote(Buffer *buffer, Text word)
{
    if (is_plain(word)) {
        buffer_add(buffer, word);
        return;
    }
    do {
        const Text printable = printable_start(word);
        if (printable.size || !word.size)
            quote_printable(buffer, printable);
        else
            buffer_printf(buffer, BYTE_OPENING "%02x'", (uint8_t)word.at[0]);
        word = text_from(word, printable.size ? printable.size : 1);
    } while (word.size);
}

static bool starts_with_byte(Text text, uint64_t *byte)
{
    return text_starts(text, BYTE_OPENING) && text.size >= BYTE_SIZE &&
           text_to_hex(text_head(text_from(text, strlen(BYTE_OPENING)), 2), byte);
}

bool flag_unquote(Text *rest, Buffer *word)
{
    const Text line = text_trim(*rest);
    buffer_cut(word, 0);
    bool quoted = false;
    size_t i = 0;
    for (; i < line.size && (quoted || line.at[i] != ' '); i++) {
        uint64_t byte;
        if (line.at[i] == '\'') {
            quoted = !quoted;
        } else if (!quoted && starts_with_byte(text_from(line, i), &byte)) {
            buffer_add_char(word, (char)byte);
            i += BYTE_SIZE - 1;
        } else {
            i += line.at[i] == '\\' && !quoted && i + 1 < line.size;
            buffer_add_char(word, line.at[i]);
        }
    }
    *rest = text_from(line, i);
    return line.size > 0;
}

/* A name wins over what it matches as a glob, so it needs escapes only to be printable. */
void flag_print_function(Text name, Buffer *flags)
{
    Buffer word = { 0 };
    utf8_add_safe(&word, name);
    if (!text_equal(buffer_text(&word), name)) {
        buffer_cut(&word, 0);
        pattern_escape(&word, name);
    }
    buffer_add(flags, TEXT(" --function "));
    flag_quote(flags, buffer_text(&word));
    buffer_free(&word);
}

bool flag_find(Text line, const char *name, Buffer *value)
{
    while (flag_unquote(&line, value))
        if (text_starts(buffer_text(value), "--") && strcmp(value->at + 2, name) == 0)
            return flag_unquote(&line, value);
    return false;
}

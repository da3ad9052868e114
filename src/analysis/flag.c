/* Looks up flags, and quotes their values for a shell. */
#include "analysis/flag.h"

#include "base/utf8.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.,:/@%+"

const char *flag_value(const FlagValues *values, const char *name)
{
    for (size_t i = values ? values->count : 0; i-- > 0;)
        if (strcmp(values->at[i].flag->name, name) == 0)
            return values->at[i].value;
    return NULL;
}

void flag_quote(Buffer *buffer, Text word)
{
    Buffer safe = { 0 };
    utf8_add_safe(&safe, word);
    if (safe.count && strspn(safe.at, PLAIN_CHARACTERS) == safe.count) {
        buffer_add(buffer, buffer_text(&safe));
    } else {
        buffer_add_char(buffer, '\'');
        for (size_t i = 0; i < safe.count; i++) {
            /* Even inside quotes, fish lets a backslash escape a quote or another backslash. */
            if (safe.at[i] == '\'' || (safe.at[i] == '\\' && strchr("'\\", safe.at[i + 1])))
                buffer_printf(buffer, "'\\%c'", safe.at[i]);
            else
                buffer_add_char(buffer, safe.at[i]);
        }
        buffer_add_char(buffer, '\'');
    }
    buffer_free(&safe);
}

bool flag_unquote(Text *rest, Buffer *word)
{
    const Text line = text_trim(*rest);
    buffer_cut(word, 0);
    bool quoted = false;
    size_t i = 0;
    for (; i < line.size && (quoted || line.at[i] != ' '); i++) {
        if (line.at[i] == '\'')
            quoted = !quoted;
        else if (line.at[i] == '\\' && !quoted && i + 1 < line.size)
            buffer_add_char(word, line.at[++i]);
        else
            buffer_add_char(word, line.at[i]);
    }
    *rest = text_from(line, i);
    return line.size > 0;
}

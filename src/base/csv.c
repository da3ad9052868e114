#include "base/csv.h"

#include "base/utf8.h"

static bool is_among(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* A sign alone starts honest names too, such as "-O2" and "+[NSObject load]". It does harm only
 * with a call, or a link to another program or sheet, after it. */
static bool is_formula(Text text)
{
    while (text.size && (uint8_t)text.at[0] <= ' ')
        text = text_from(text, 1);
    if (!text.size || !is_among(text.at[0], "=+-@"))
        return false;
    bool acts = text.at[0] == '=';
    for (size_t i = 1; i < text.size; i++)
        acts |= is_among(text.at[i], "(|!");
    return acts;
}

void csv_add_text(Buffer *buffer, Text text)
{
    buffer_add(buffer, is_formula(text) ? TEXT("\"'") : TEXT("\""));
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] != '"' && text.at[i] != '\n' && text.at[i] != '\t')
            continue;
        utf8_add_safe(buffer, (Text){ text.at + start, i - start });
        buffer_add(buffer, text.at[i] == '"' ? TEXT("\"\"") : (Text){ text.at + i, 1 });
        start = i + 1;
    }
    utf8_add_safe(buffer, text_from(text, start));
    buffer_add_char(buffer, '"');
}

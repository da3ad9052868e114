#include "base/csv.h"

#include "base/utf8.h"

static bool is_among(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static Text without_leading_space(Text text)
{
    while (text.size && (uint8_t)text.at[0] <= ' ')
        text = text_from(text, 1);
    return text;
}

/* A spreadsheet computes even "-O2" and "+[NSObject load]", and shows an error in their place. */
static bool is_formula(Text text)
{
    text = without_leading_space(text);
    if (!text.size || !is_among(text.at[0], "=+-@"))
        return false;
    double number;
    return !is_among(text.at[0], "+-") || text.size < 2 || !is_among(text.at[1], ".0123456789") ||
           !text_to_real(text, &number);
}

void tsv_add_text(Buffer *buffer, Text text)
{
    if (is_formula(text) || text_starts(without_leading_space(text), "\""))
        buffer_add_char(buffer, '\'');
    utf8_add_safe(buffer, text);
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

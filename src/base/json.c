/* The parts of the JSON scanner that are not on its fastest path, and the writer of strings. */
#include "base/json.h"

#include <math.h>

#include "base/utf8.h"

enum { FIRST_SURROGATE = 0xD800, FIRST_SUPPLEMENTARY = 0x10000, UNICODE_ESCAPE_SIZE = 6 };

static bool is_letter(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

JsonType json_peek(Json *json)
{
    const char byte = json_next_byte(json);
    switch (byte) {
    case '{': return JSON_OBJECT;
    case '[': return JSON_ARRAY;
    case '"': return JSON_STRING;
    case 't':
    case 'f': return JSON_BOOL;
    case 'n': return json->end - json->at > 1 && json->at[1] == 'a' ? JSON_NUMBER : JSON_NULL;
    case '-':
    case 'N':
    case 'I':
    case 'i': return JSON_NUMBER;
    default: return is_digit(byte) ? JSON_NUMBER : JSON_NONE;
    }
}

static bool skip_digits(Text *rest)
{
    size_t count = 0;
    while (count < rest->size && is_digit(rest->at[count]))
        count++;
    *rest = text_from(*rest, count);
    return count;
}

static bool skip_either(Text *rest, char one, char other)
{
    const bool found = rest->size && (*rest->at == one || *rest->at == other);
    *rest = text_from(*rest, found);
    return found;
}

static bool is_decimal(Text rest)
{
    skip_either(&rest, '-', '-');
    if (!skip_digits(&rest))
        return false;
    if (skip_either(&rest, '.', '.'))
        skip_digits(&rest);
    if (skip_either(&rest, 'e', 'E')) {
        skip_either(&rest, '+', '-');
        if (!skip_digits(&rest))
            return false;
    }
    return rest.size == 0;
}

static bool parse_non_finite(Text word, double *value)
{
    const double sign = skip_either(&word, '-', '-') ? -1 : 1;
    if (text_is(word, "NaN") || text_is(word, "nan"))
        *value = NAN;
    else if (text_is(word, "Infinity") || text_is(word, "inf"))
        *value = sign * INFINITY;
    else
        return false;
    return true;
}

/* A number or a literal. One that reaches the end of the bytes may have been cut. */
static void skip_word(Json *json)
{
    const char *at = json->at;
    while (at < json->end &&
           (is_digit(*at) || is_letter(*at) || *at == '.' || *at == '-' || *at == '+'))
        at++;
    const Text word = { json->at, (size_t)(at - json->at) };
    double ignored;
    if (at == json->end)
        json_fail(json, JSON_CUT);
    else if (is_decimal(word) || text_is(word, "null") || text_is(word, "true") ||
             text_is(word, "false") || parse_non_finite(word, &ignored))
        json->at = at;
    else
        json_fail(json, JSON_MALFORMED);
}

Text json_skip(Json *json)
{
    const char byte = json_next_byte(json);
    const char *start = json->at;
    if (byte == '"') {
        bool escaped;
        json->at++;
        json_string_body(json, &escaped);
    } else if (byte == '{' || byte == '[') {
        const char *after = json_find_container_end(start, json->end);
        json->at = after ? after : json->end;
        if (!after)
            json_fail(json, JSON_CUT);
    } else {
        skip_word(json);
    }
    return (Text){ start, json->status == JSON_OK ? (size_t)(json->at - start) : 0 };
}

bool json_find_member(Json *json, const char *key)
{
    for (Text found; json_member(json, &found); json_skip(json))
        if (text_is(found, key))
            return true;
    return false;
}

bool json_head_has(Text head, const char *key, Json *value)
{
    *value = json_on(head);
    return json_next_byte(value) == '{' && json_object(value) && json_find_member(value, key);
}

/* Takes \uXXXX off `rest`, if that is how it begins. */
static bool take_code_unit(Text *rest, uint32_t *unit)
{
    uint64_t value;
    if (rest->size < UNICODE_ESCAPE_SIZE || !text_starts(*rest, "\\u") ||
        !text_to_hex((Text){ rest->at + 2, UNICODE_ESCAPE_SIZE - 2 }, &value))
        return false;
    *unit = (uint32_t)value;
    *rest = text_from(*rest, UNICODE_ESCAPE_SIZE);
    return true;
}

static uint32_t complete_character(Text *rest, uint32_t unit)
{
    Text after = *rest;
    uint32_t low;
    if (unit < FIRST_SURROGATE || !take_code_unit(&after, &low) || !utf8_join_surrogates(unit, low))
        return unit;
    *rest = after;
    return utf8_join_surrogates(unit, low);
}

static const char escape_letters[] = "\"\\bfnrt/";
static const char escape_meanings[] = "\"\\\b\f\n\r\t/";

/* False if there is no such escape. */
static bool take_escape(Text *rest, Buffer *buffer)
{
    uint32_t unit;
    if (take_code_unit(rest, &unit)) {
        utf8_add(buffer, complete_character(rest, unit));
        return true;
    }
    const char *letter = rest->size > 1 && rest->at[1] ? strchr(escape_letters, rest->at[1]) : NULL;
    if (letter)
        buffer_add_char(buffer, escape_meanings[letter - escape_letters]);
    *rest = text_from(*rest, 2);
    return letter;
}

static Text unescape_quotes(Text body, Buffer *scratch)
{
    buffer_cut(scratch, 0);
    for (; body.size; body = text_from(body, 1))
        if (!text_starts(body, "\\\""))
            buffer_add_char(scratch, *body.at);
    return buffer_text(scratch);
}

Text json_unescape(Text body, Buffer *scratch)
{
    buffer_cut(scratch, 0);
    for (Text rest = body; rest.size;) {
        const Text plain = text_head(rest, text_find_char(rest, '\\'));
        buffer_add(scratch, plain);
        rest = text_from(rest, plain.size);
        if (rest.size && !take_escape(&rest, scratch))
            return unescape_quotes(body, scratch);
    }
    return buffer_text(scratch);
}

Text json_text(Json *json, Buffer *scratch)
{
    return json_next_byte(json) == '"' ? json_string(json, scratch) : json_skip(json);
}

static Text take_unquoted(Json *json)
{
    const Text text = json_skip(json);
    return text_starts(text, "\"") ? (Text){ text.at + 1, text.size - 2 } : text;
}

/* The forms that some producers use for every time: quoted, or with a fraction that needs no
 * rounding. Consumes nothing if it declines. */
static bool take_plain_decimal(Json *json, int shift, int64_t *value)
{
    static const uint64_t powers[] = { 1, 10, 100, 1000 };
    const bool quoted = json_next_byte(json) == '"';
    if (shift < 0 || shift > 3 || json->end - json->at < 2 * JSON_DIGITS_REACH)
        return false;
    uint64_t number, fraction = 0;
    const char *at = json->at + quoted;
    const unsigned digits = json_read_digits(at, &number);
    at += digits;
    const unsigned places = *at == '.' ? json_read_digits(++at, &fraction) : 0;
    at += places;
    if (!digits || places > (unsigned)shift || !(quoted ? *at == '"' : json_ends_value(*at)) ||
        number >= INT64_MAX / powers[shift])
        return false;
    *value = (int64_t)(number * powers[shift] + fraction * powers[(unsigned)shift - places]);
    json->at = at + quoted;
    return true;
}

bool json_fixed_slowly(Json *json, int shift, int64_t *value)
{
    int64_t number;
    if (take_plain_decimal(json, shift, value))
        return true;
    if (!text_to_fixed(take_unquoted(json), shift, &number))
        return false;
    *value = number;
    return true;
}

bool json_real(Json *json, double *value)
{
    int64_t digits;
    double number;
    if (json_digits(json, &digits)) {
        *value = (double)digits;
        return true;
    }
    const Text text = take_unquoted(json);
    if (!parse_non_finite(text, &number) && !text_to_real(text, &number))
        return false;
    *value = number;
    return true;
}

bool json_true(Json *json)
{
    const Text text = take_unquoted(json);
    double number;
    return text_is(text, "true") || (text_to_real(text, &number) && number != 0);
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void add_character(Buffer *buffer, uint32_t character)
{
    const char *meaning =
        character && character < 0x80 ? strchr(escape_meanings, (int)character) : NULL;
    if (meaning)
        buffer_printf(buffer, "\\%c", escape_letters[meaning - escape_meanings]);
    else if (character < ' ' || (character < FIRST_SUPPLEMENTARY && utf8_is_unsafe(character)))
        buffer_printf(buffer, "\\u%04x", character);
    else
        utf8_add(buffer, character);
}

void json_add_string(Buffer *buffer, Text text)
{
    buffer_add_char(buffer, '"');
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && is_plain(text.at[plain]))
            plain++;
        buffer_add(buffer, text_head(text, plain));
        text = text_from(text, plain);
        if (text.size)
            add_character(buffer, utf8_next(&text));
    }
    buffer_add_char(buffer, '"');
}

/* A pull scanner over JSON in memory, with no tree and no recursion. It accepts what producers of
 * traces really write: commas that are missing or left over, and raw control characters in strings.
 *
 *     Text key;
 *     for (bool inside = json_object(json); inside && json_member(json, &key);)
 *         if (text_is(key, "ts"))
 *             json_fixed(json, 3, &ts);
 *         else
 *             json_skip(json);
 *
 * Each function that takes a value consumes exactly one, and gives false or nothing if it has
 * another type. A fault ends the scan and stays in `status`, so it is checked once, at the end. */
#pragma once

#include "base/buffer.h"
#include "base/json_search.h"

typedef enum {
    JSON_OK,
    JSON_CUT,       /* the bytes ended inside a value */
    JSON_MALFORMED, /* no continuation could make them right */
} JsonStatus;

/* A copy is a bookmark. */
typedef struct {
    const char *at;
    const char *end; /* after a fault, the place of the fault */
    JsonStatus status;
} Json;

typedef enum {
    JSON_NONE, /* no value begins here */
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER, /* also NaN and Infinity, as Python and printf write them */
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonType;

#define JSON_INLINE static inline __attribute__((always_inline))

static inline Json json_on(Text bytes)
{
    const char *start = bytes.at ? bytes.at : "";
    return (Json){ start, start + bytes.size, JSON_OK };
}

/* Stops the scan where it is, unless it has stopped already. Returns false. */
static inline bool json_fail(Json *json, JsonStatus status)
{
    if (json->status == JSON_OK)
        json->status = status;
    json->end = json->at;
    return false;
}

static inline bool json_is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Passes over white space and gives the next byte without consuming it; 0 at the end. */
JSON_INLINE char json_next_byte(Json *json)
{
    for (; json->at < json->end; json->at++)
        if (__builtin_expect(*json->at > ' ', 1) || !json_is_blank(*json->at))
            return *json->at;
    return 0;
}

/* The same, but passes over commas too. */
JSON_INLINE char json_next_item(Json *json)
{
    char byte;
    while ((byte = json_next_byte(json)) == ',')
        json->at++;
    return byte;
}

/* Stops the scan because what comes next, if anything does, does not belong here. */
static inline bool json_unexpected(Json *json)
{
    return json_fail(json, json->at == json->end ? JSON_CUT : JSON_MALFORMED);
}

/* The type of the next value, which is not consumed. */
JsonType json_peek(Json *json);

/* Passes over a value and gives its text. Inside an array or object, only strings and the balance
 * of brackets are checked. */
Text json_skip(Json *json);

/* The rest of a string whose opening quote was consumed, with its escapes as they are written. */
JSON_INLINE Text json_string_body(Json *json, bool *escaped)
{
    const char *start = json->at;
    const char *stop = json_find_string_stop(start, json->end);
    *escaped = stop < json->end && *stop == '\\';
    if (__builtin_expect(*escaped, 0))
        stop = json_find_string_end(stop, json->end);
    if (__builtin_expect(stop == json->end, 0)) {
        json->at = stop;
        json_fail(json, JSON_CUT);
        return (Text){ start, 0 };
    }
    json->at = stop + 1;
    return (Text){ start, (size_t)(stop - start) };
}

JSON_INLINE bool json_enter(Json *json, char opening)
{
    if (__builtin_expect(json_next_byte(json) == opening, 1)) {
        json->at++;
        return true;
    }
    json_skip(json);
    return false;
}

/* Enter an object or an array. */
JSON_INLINE bool json_object(Json *json)
{
    return json_enter(json, '{');
}

JSON_INLINE bool json_array(Json *json)
{
    return json_enter(json, '[');
}

/* Moves to the next member's value, which the caller must consume; or leaves the object and gives
 * false. `key` keeps its escapes (see json_unescape). */
JSON_INLINE bool json_member(Json *json, Text *key)
{
    const char byte = json_next_item(json);
    if (byte != '"') {
        if (byte != '}')
            return json_unexpected(json);
        json->at++;
        return false;
    }
    json->at++;
    bool escaped;
    *key = json_string_body(json, &escaped);
    if (__builtin_expect(json_next_byte(json) != ':', 0))
        return json_unexpected(json);
    json->at++;
    return true;
}

/* Moves to the next element, which the caller must consume; or leaves the array and gives false. */
JSON_INLINE bool json_element(Json *json)
{
    const char byte = json_next_item(json);
    if (byte == ']') {
        json->at++;
        return false;
    }
    return byte ? true : json_unexpected(json);
}

/* Passes over members until the one called `key`; false, and outside the object, if none is. */
bool json_find_member(Json *json, const char *key);

/* Replaces the contents of `scratch` with the string that `body` spells. One with an invalid
 * escape was never escaped, like many a Windows path, and keeps its backslashes. */
Text json_unescape(Text body, Buffer *scratch);

/* A string. It lies in the input, or in `scratch` if it has escapes. */
JSON_INLINE Text json_string(Json *json, Buffer *scratch)
{
    if (!json_enter(json, '"'))
        return TEXT("");
    bool escaped;
    const Text body = json_string_body(json, &escaped);
    return escaped ? json_unescape(body, scratch) : body;
}

/* A string as json_string gives it, or the text of any other value. */
Text json_text(Json *json, Buffer *scratch);

bool json_fixed_slowly(Json *json, int shift, int64_t *value);

static inline bool json_ends_value(char byte)
{
    return byte == ',' || byte == '}' || byte == ']' || byte == '\n';
}

/* Consumes a number if it is nothing but digits, as nearly all are. Declines close to the end. */
JSON_INLINE bool json_digits(Json *json, int64_t *value)
{
    json_next_byte(json);
    if (json->end - json->at < JSON_DIGITS_REACH)
        return false;
    uint64_t number;
    const unsigned count = json_read_digits(json->at, &number);
    if (!count || !json_ends_value(json->at[count]) || number > INT64_MAX)
        return false;
    json->at += count;
    *value = (int64_t)number;
    return true;
}

/* These accept a number or a string that holds one, and leave `value` alone if they fail.
 * json_fixed gives it times 10^`shift`, rounded, without passing through a double. */
JSON_INLINE bool json_fixed(Json *json, int shift, int64_t *value)
{
    static const int64_t powers[] = { 1, 10, 100, 1000 };
    int64_t digits, scaled;
    if (shift < 0 || shift > 3 || !json_digits(json, &digits))
        return json_fixed_slowly(json, shift, value);
    if (__builtin_mul_overflow(digits, powers[shift], &scaled))
        return false;
    *value = scaled;
    return true;
}

JSON_INLINE bool json_int(Json *json, int64_t *value)
{
    return json_digits(json, value) || json_fixed_slowly(json, 0, value);
}

bool json_real(Json *json, double *value);

/* Whether the value is `true`, or a number other than 0. */
bool json_true(Json *json);

/* Whether the object that `head` begins has that member, as far as `head` shows; `value` is then
 * left at its value. For detecting formats. */
bool json_head_has(Text head, const char *key, Json *value);

/* Appends `text` in quotes as valid UTF-8, with all escaped that a terminal could act on. */
void json_add_string(Buffer *buffer, Text text);

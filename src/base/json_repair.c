#include "base/json_repair.h"

enum { MAX_DEPTH = 64, MAX_KEY_SIZE = 256, LOOK_AHEAD = 1024 };

typedef struct {
    Json *json;
    Buffer *out;
    size_t depth;
    char closers[MAX_DEPTH];
} Repair;

static bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static Text rest_of(const Json *json)
{
    return (Text){ json->at, (size_t)(json->end - json->at) };
}

static bool in_object(const Repair *repair)
{
    return repair->closers[repair->depth - 1] == '}';
}

/* ---- Strings ---- */

static bool at_key(Json json)
{
    Text key;
    json.end = json.at + text_head(rest_of(&json), MAX_KEY_SIZE).size;
    return json_next_byte(&json) == '"' && json_member(&json, &key) && key.size &&
           !is_one_of(*key.at, ",:}] \n");
}

/* Whether what comes next could follow a value in the innermost container. */
static bool could_follow_value(const Repair *repair, Json json)
{
    for (size_t depth = repair->depth; depth; depth--) {
        const bool has_comma = json_next_byte(&json) == ',';
        const char byte = json_next_item(&json), closer = repair->closers[depth - 1];
        if (byte != closer)
            return !byte || (closer == '}' ? at_key(json) : has_comma);
        json.at++;
    }
    const char after = json_next_item(&json);
    return !after || is_one_of(after, "{[]");
}

/* The quote that closes the string whose body comes next, or NULL. Once a quote has proved to be
 * part of the string, so are those inside its brackets, unless they stay open to the line's end. */
static const char *find_closing_quote(const Repair *repair)
{
    const Json *json = repair->json;
    const char *fallback = NULL;
    bool has_quotes = false, is_path = false;
    int brackets = 0;
    for (const char *at = json->at; at < json->end; at++) {
        if (fallback && (*at == '\n' || at - fallback > LOOK_AHEAD))
            break;
        const bool escaped = *at == '\\' && at + 1 < json->end;
        at += escaped;
        is_path |= escaped && !is_one_of(*at, "\"\\/bfnrtu");
        brackets += is_one_of(*at, "{[") - is_one_of(*at, "}]");
        if (*at != '"')
            continue;
        Json after = { at + 1, json->end, JSON_OK };
        const bool may_close =
            !escaped || is_path || (in_object(repair) && json_next_byte(&after) == ',');
        if (may_close && could_follow_value(repair, after)) {
            if (!has_quotes || brackets <= 0)
                return at;
            fallback = fallback ? fallback : at;
        }
        has_quotes |= !escaped;
    }
    return fallback;
}

static void add_quoted(Buffer *out, Text body, bool has_escapes)
{
    buffer_add_char(out, '"');
    for (size_t i = 0; i < body.size; i++) {
        if (has_escapes && body.at[i] == '\\')
            buffer_add_char(out, body.at[i++]);
        else if (is_one_of(body.at[i], "\"\\"))
            buffer_add_char(out, '\\');
        buffer_add_char(out, body.at[i]);
    }
    buffer_add_char(out, '"');
}

static bool ends_in_lone_backslash(Text body)
{
    size_t count = 0;
    while (count < body.size && body.at[body.size - count - 1] == '\\')
        count++;
    return count % 2;
}

static void take_string(Repair *repair)
{
    Json *json = repair->json;
    const char *start = ++json->at, *quote = find_closing_quote(repair);
    json->at = quote ? quote + 1 : json->end;
    if (!quote) {
        json_fail(json, JSON_CUT);
        return;
    }
    const Text body = { start, (size_t)(quote - start) };
    add_quoted(repair->out, body, !ends_in_lone_backslash(body));
}

/* ---- Numbers and other words ---- */

/* No key begins with a digit, so in an object a comma between digits is part of a number. */
static Text take_word(const Repair *repair, const char *stops)
{
    Json *json = repair->json;
    const char *start = json->at;
    for (; json->at < json->end && *json->at; json->at++) {
        const bool in_number = *json->at == ',' && in_object(repair) && json->at > start &&
                               is_digit(json->at[-1]) && json->at + 1 < json->end &&
                               is_digit(json->at[1]);
        if (!in_number && is_one_of(*json->at, stops))
            break;
    }
    return text_trim((Text){ start, (size_t)(json->at - start) });
}

/* The last comma or point is the decimal one, unless it is repeated or the number is whole. */
static bool add_number(Buffer *out, Text word, bool is_whole)
{
    size_t point = TEXT_NOT_FOUND;
    for (size_t i = 0; i < word.size && !is_whole; i++)
        point = is_one_of(word.at[i], ",.") ? i : point;
    if (point != TEXT_NOT_FOUND && text_find_char(word, word.at[point]) != point)
        point = TEXT_NOT_FOUND;
    const size_t start = out->count;
    for (size_t i = 0; i < word.size; i++) {
        if (i == point)
            buffer_add(out, i && is_digit(word.at[i - 1]) ? TEXT(".") : TEXT("0."));
        else if (!is_one_of(word.at[i], ",.+"))
            buffer_add_char(out, word.at[i]);
    }
    double ignored;
    if (text_to_real(text_from(buffer_text(out), start), &ignored))
        return true;
    buffer_cut(out, start);
    return false;
}

static bool is_json_word(Text word)
{
    /* The scanner takes a word that nothing follows for a cut one. */
    Json json = json_on((Text){ word.at, word.size + 1 });
    return json_skip(&json).size == word.size;
}

static void take_scalar(Repair *repair, Text key)
{
    const Text word = take_word(repair, ",}]{\"\n");
    const bool is_whole = text_ends(key, "id") && text_find_char(word, ',') != TEXT_NOT_FOUND;
    if (repair->json->at == repair->json->end)
        json_fail(repair->json, JSON_CUT);
    else if (!word.size)
        buffer_add(repair->out, TEXT("null"));
    else if (is_json_word(word))
        buffer_add(repair->out, word);
    else if (!add_number(repair->out, word, is_whole))
        add_quoted(repair->out, word, false);
}

/* ---- Structure ---- */

static void take_value(Repair *repair, Text key)
{
    Json *json = repair->json;
    const char byte = json_next_byte(json);
    if (byte == '"') {
        take_string(repair);
    } else if (byte != '{' && byte != '[') {
        take_scalar(repair, key);
    } else if (repair->depth == MAX_DEPTH) {
        json_fail(json, JSON_MALFORMED);
    } else {
        repair->closers[repair->depth++] = byte == '{' ? '}' : ']';
        buffer_add_char(repair->out, *json->at++);
    }
}

/* Below the outermost object, a key may lack its quotes or its value. */
static void take_member(Repair *repair)
{
    Json *json = repair->json;
    const bool quoted = *json->at == '"';
    bool escaped;
    json->at += quoted;
    const Text key = quoted ? json_string_body(json, &escaped) : take_word(repair, ":,}]{[\"\n");
    const bool has_colon = json_next_byte(json) == ':';
    if (repair->depth == 1 ? !quoted || !has_colon : !quoted && !key.size) {
        json_unexpected(json);
        return;
    }
    json->at += has_colon;
    add_quoted(repair->out, key, quoted);
    buffer_add_char(repair->out, ':');
    take_value(repair, key);
}

void json_repair(Json *json, Buffer *repaired)
{
    Repair repair = { .json = json, .out = repaired };
    buffer_cut(repaired, 0);
    take_value(&repair, TEXT(""));
    while (repair.depth && json->status == JSON_OK) {
        const char byte = json_next_item(json);
        if (byte == repair.closers[repair.depth - 1]) {
            buffer_add_char(repaired, *json->at++);
            repair.depth--;
            continue;
        }
        if (!is_one_of(*column_last(repaired), "{["))
            buffer_add_char(repaired, ',');
        if (!byte || is_one_of(byte, "}]"))
            json_unexpected(json);
        else if (in_object(&repair))
            take_member(&repair);
        else
            take_value(&repair, TEXT(""));
    }
}

/* Frames, and the columns around them. */
#include "formats/perf_script/script_line.h"

enum { ADDRESS_WIDTH = 16 };

ScriptWord script_word(Text *rest)
{
    const char *start = rest->at, *at = start, *end = start + rest->size;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    const char *first = at;
    while (at < end && *at != ' ' && *at != '\t')
        at++;
    *rest = (Text){ at, (size_t)(end - at) };
    return (ScriptWord){ { first, (size_t)(at - first) }, (size_t)(at - start) };
}

static bool is_hex(Text word)
{
    uint64_t ignored;
    return !text_starts(word, "0x") && text_to_hex(word, &ignored);
}

bool script_is_address(ScriptWord word)
{
    return word.width > ADDRESS_WIDTH && is_hex(word.text);
}

/* FROM/TO/PREDICTED/TRANSACTION/ABORT/CYCLES */
static bool is_branch(Text word)
{
    static const char *const flags[] = { "/P/-/", "/M/-/", "/-/-/", "/PN/-/", "/MN/-/" };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (text_find(word, flags[i]) != TEXT_NOT_FOUND)
            return true;
    return false;
}

bool script_begins_trailer(Text word)
{
    return text_starts(word, "ABI:") || text_is(word, "ilen:") || text_is(word, "insn:") ||
           text_is(word, "IPC:") ||
           (word.size && word.at[0] != '(' && text_find_char(word, '/') != TEXT_NOT_FOUND &&
            is_branch(word));
}

static bool is_page_size(Text word)
{
    return text_is(word, "N/A") ||
           (word.size > 1 && is_digit(word.at[0]) && strchr("KMG", word.at[word.size - 1]));
}

/* Unlike an instruction's address, a physical one has no blank of its own before it. */
static bool is_about_pages(ScriptWord word)
{
    return is_page_size(word.text) || (word.width == ADDRESS_WIDTH && is_hex(word.text));
}

Text script_without_trailer(Text text)
{
    const char *end = text.at;
    for (Text rest = text; rest.size;) {
        const ScriptWord word = script_word(&rest);
        if (script_begins_trailer(word.text))
            break;
        if (word.text.size && !is_about_pages(word))
            end = rest.at;
    }
    return (Text){ text.at, (size_t)(end - text.at) };
}

/* Whatever follows an object is another column, such as a cgroup. */
static Text up_to_object(Text frame)
{
    if (text_ends(frame, ")"))
        return frame;
    const size_t close = text_find_last(frame, ')');
    const Text closed = text_head(frame, close + 1);
    const bool is_object =
        text_find(closed, " (/") != TEXT_NOT_FOUND || text_find(closed, " ([") != TEXT_NOT_FOUND;
    return is_object && frame.at[close + 1] == ' ' ? closed : frame;
}

/* The address of data, its source and its weight are padded alike, and come first. */
Text script_find_frame(Text details)
{
    details = script_without_trailer(details);
    const char *start = NULL;
    for (Text rest = details; rest.size;) {
        const ScriptWord word = script_word(&rest);
        if (script_is_address(word))
            start = text_starts(rest, " |") ? NULL : word.text.at;
    }
    if (start)
        return up_to_object(text_from(details, (size_t)(start - details.at)));
    Text rest = details;
    return text_ends(details, ")") && is_hex(text_word(&rest)) ? text_trim(details) : TEXT("");
}

/* Takes off the last balanced group in parentheses. */
static bool take_object(Text *text, Text *object)
{
    if (!text_ends(*text, ")"))
        return false;
    size_t depth = 0;
    for (size_t i = text->size; i--;) {
        depth += text->at[i] == ')';
        if (text->at[i] != '(' || --depth)
            continue;
        if (i && text->at[i - 1] != ' ' && text->at[i - 1] != '\t')
            return false;
        *object = text_from(text_head(*text, text->size - 1), i + 1);
        *text = text_trim(text_head(*text, i));
        return true;
    }
    return false;
}

static Text known(Text name)
{
    return text_is(name, "[unknown]") ? TEXT("") : name;
}

bool script_parse_frame(Text line, ScriptFrame *frame)
{
    *frame = (ScriptFrame){ 0 };
    line = text_trim(line);
    if (!text_to_hex(text_word(&line), &frame->address))
        return false;
    take_object(&line, &frame->object);
    uint64_t offset;
    const size_t plus = text_find_last(line, '+');
    if (plus != TEXT_NOT_FOUND && text_starts(text_from(line, plus), "+0x") &&
        text_to_hex(text_from(line, plus + 1), &offset))
        line = text_head(line, plus);
    frame->symbol = known(line);
    frame->object = known(frame->object);
    return true;
}

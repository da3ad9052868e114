#include "formats/perf_script/script_line.h"

#include <ctype.h>

#include "model/ids.h"

enum { MAX_HEADER_WORDS = 32 };

static Text without_last(Text word)
{
    return text_head(word, word.size - 1);
}

static bool is_time(Text word, int64_t *ts)
{
    return text_ends(word, ":") && text_find_char(word, '.') != TEXT_NOT_FOUND &&
           text_to_fixed(without_last(word), 9, ts);
}

static bool is_event(Text word)
{
    int64_t number;
    return text_ends(word, ":") && isalnum((unsigned char)word.at[0]) &&
           !text_to_int(without_last(word), &number);
}

static bool is_cpu(Text word, int64_t *cpu)
{
    return text_starts(word, "[") && text_ends(word, "]") &&
           text_to_int(text_from(without_last(word), 1), cpu);
}

static bool is_ids(Text word, ScriptHeader *header)
{
    if (text_find_char(word, '/') == TEXT_NOT_FOUND)
        return text_to_int(word, &header->tid);
    const Text pid = text_split(&word, '/');
    return text_to_int(word, &header->tid) && text_to_int(pid, &header->pid);
}

/* Reads leftward from the event, since the command may hold anything. */
static bool parse_columns(const Text *words, size_t count, ScriptHeader *header)
{
    int64_t number, ignored;
    if (count > 2 && text_to_int(words[count - 1], &number)) {
        ScriptHeader scratch;
        const Text before = words[count - 2];
        if (is_time(before, &ignored) || is_cpu(before, &ignored) || is_ids(before, &scratch)) {
            header->period = number;
            count--;
        }
    }
    count -= count && is_time(words[count - 1], &header->ts);
    count -= count && is_cpu(words[count - 1], &header->cpu);
    const bool has_ids = count > 1 && is_ids(words[count - 1], header);
    count -= has_ids;
    if (count)
        header->comm = (Text){ words[0].at, (size_t)(words[count - 1].at - words[0].at) +
                                                words[count - 1].size };
    return count && (has_ids || header->ts != NO_NUMBER);
}

bool script_parse_header(Text line, ScriptHeader *header)
{
    const ScriptHeader blank = {
        .pid = NO_NUMBER, .tid = NO_NUMBER, .cpu = NO_NUMBER, .ts = NO_NUMBER, .period = NO_NUMBER
    };
    Text words[MAX_HEADER_WORDS];
    int64_t ts;
    size_t after_time = 0;
    Text rest = line, rest_after_time = line;
    for (size_t count = 0; count < MAX_HEADER_WORDS && rest.size; count++) {
        const Text word = words[count] = text_word(&rest);
        if (!after_time && is_time(word, &ts)) {
            after_time = count + 1;
            rest_after_time = rest;
        } else if (is_event(word)) {
            *header = blank;
            header->event = without_last(word);
            header->rest = rest;
            if (parse_columns(words, count, header))
                return true;
        }
        if (after_time && count > after_time)
            break;
    }
    /* With no event column, the line ends at the time or goes on with its only frame. */
    *header = blank;
    header->rest = rest_after_time;
    return after_time && parse_columns(words, after_time, header) && header->tid != NO_NUMBER;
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
        *object = text_from(without_last(*text), i + 1);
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

/* Splits a line of ftrace text into its columns. */
#include "formats/systrace/line.h"

/* A task's name has at most 16 bytes, so the columns before the event's name fit in this many. */
enum { MAX_PREFIX = 160, FLAG_COUNT = 4, INTERRUPT_FLAG = 2, NANOSECOND_DIGITS = 9 };

static Text trim_end(Text text)
{
    while (text.size && (text.at[text.size - 1] == ' ' || text.at[text.size - 1] == '\t'))
        text.size--;
    return text;
}

static bool to_id(Text digits, int32_t *id)
{
    int64_t value;
    if (!text_to_int(digits, &value) || value < 0 || value > INT32_MAX)
        return false;
    *id = (int32_t)value;
    return true;
}

/* From the right, since the name may hold anything. */
bool ftrace_task_parse(Text text, FtraceLine *line)
{
    text = trim_end(text);
    line->pid = NO_PID;
    if (text.size && text.at[text.size - 1] == ')') {
        const size_t open = text_find_last(text, '(');
        if (open == TEXT_NOT_FOUND)
            return false;
        to_id(text_trim(text_from(text_head(text, text.size - 1), open + 1)), &line->pid);
        text = trim_end(text_head(text, open));
    }
    const size_t dash = text_find_last(text, '-');
    if (dash == TEXT_NOT_FOUND || !to_id(text_from(text, dash + 1), &line->tid))
        return false;
    line->task = text_trim(text_head(text, dash));
    if (text_is(line->task, "<...>") || text_is(line->task, "<unknown>"))
        line->task.size = 0;
    return true;
}

/* "flags seconds", where the flags may be missing, or touch the time. */
static bool parse_time(Text text, FtraceLine *line)
{
    Text flags = text_word(&text);
    Text seconds = text_trim(text);
    if (!seconds.size) {
        size_t size = flags.size && is_digit(flags.at[0]) ? 0 : FLAG_COUNT;
        size += size && size < flags.size && !is_digit(flags.at[size]);
        seconds = text_from(flags, size);
        flags = text_head(flags, size);
    }
    line->in_interrupt = flags.size > INTERRUPT_FLAG && flags.at[INTERRUPT_FLAG] != '.';
    line->has_ticks = text_find_char(seconds, '.') == TEXT_NOT_FOUND;
    if (!seconds.size || !is_digit(seconds.at[0]) ||
        !text_to_fixed(seconds, line->has_ticks ? 0 : NANOSECOND_DIGITS, &line->ts))
        return false;
    line->ts = time_clamp(line->ts);
    return true;
}

/* Tries the bracket at `open` as the start of the CPU's column. */
static bool parse_around(Text text, size_t open, FtraceLine *line)
{
    size_t close = open + 1;
    for (line->cpu = 0; close < text.size && is_digit(text.at[close]) && line->cpu <= MAX_CPU;
         close++)
        line->cpu = line->cpu * 10 + (uint32_t)(text.at[close] - '0');
    if (close == open + 1 || close == text.size || text.at[close] != ']' || line->cpu > MAX_CPU)
        return false;

    Text rest = text_from(text, close + 1);
    const size_t colon = text_find_char(text_head(rest, MAX_PREFIX), ':');
    if (colon == TEXT_NOT_FOUND || !parse_time(text_head(rest, colon), line) ||
        !ftrace_task_parse(text_head(text, open), line))
        return false;
    rest = text_from(rest, colon + 1);
    line->event = text_trim(text_split(&rest, ':'));
    while (rest.size && rest.at[0] == ' ')
        rest = text_from(rest, 1);
    line->fields = rest;
    return line->event.size > 0;
}

bool ftrace_line_parse(Text text, FtraceLine *line)
{
    const Text prefix = text_head(text, MAX_PREFIX);
    for (size_t open = 0;; open++) {
        const size_t found = text_find_char(text_from(prefix, open), '[');
        if (found == TEXT_NOT_FOUND)
            return false;
        open += found;
        if (parse_around(text, open, line))
            return true;
    }
}

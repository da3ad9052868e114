/* A call's strings may hold anything, so its beginning is parsed from the left and its end from the
 * right. */
#include "formats/strace/line.h"

#include "base/alloc.h"

enum { NANOSECOND_DIGITS = 9, MICROSECOND_DIGITS = 6, MOST_TID_DIGITS = 8, LONGEST_NAME = 40 };

#define SECOND INT64_C(1000000000)

static bool take(Text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    *text = text_from(*text, strlen(prefix));
    return true;
}

static void skip_blanks(Text *text)
{
    while (text->size && (*text->at == ' ' || *text->at == '\t'))
        *text = text_from(*text, 1);
}

/* Returns how many there were. */
static size_t take_digits(Text *text, unsigned base, uint64_t *value)
{
    size_t count = 0;
    for (*value = 0; count < text->size; count++) {
        const char byte = text->at[count];
        if (!is_digit(byte) && !(base == 16 && byte >= 'a' && byte <= 'f'))
            break;
        *value = *value * base + (unsigned)(is_digit(byte) ? byte - '0' : byte - 'a' + 10);
    }
    *text = text_from(*text, count);
    return count;
}

bool strace_take_number(Text *text, int64_t *number)
{
    const bool is_negative = take(text, "-");
    const unsigned base = take(text, "0x") ? 16 : text_starts(*text, "0") ? 8 : 10;
    uint64_t value;
    const bool has_digits = take_digits(text, base, &value);
    *number = (int64_t)(is_negative ? -value : value);
    return has_digits;
}

static bool take_stamp(Text *text, Stamp *stamp)
{
    uint64_t seconds, part = 0;
    if (!take_digits(text, 10, &seconds))
        return false;
    stamp->kind = text_starts(*text, ":") ? STAMP_OF_DAY : STAMP_SECONDS;
    while (take(text, ":") && take_digits(text, 10, &part))
        seconds = seconds * 60 + part;
    part = 0;
    size_t digits = take(text, ".") ? take_digits(text, 10, &part) : 0;
    if (digits > NANOSECOND_DIGITS || seconds >= TIME_LIMIT / SECOND)
        return false;
    stamp->is_coarse = digits < MICROSECOND_DIGITS;
    for (; digits < NANOSECOND_DIGITS; digits++)
        part *= 10;
    stamp->value = (int64_t)seconds * SECOND + (int64_t)part;
    return true;
}

Text strace_line_plain(Text text, Buffer *scratch)
{
    if (text_find_char(text, '\033') != TEXT_NOT_FOUND ||
        text_find_char(text, '\302') != TEXT_NOT_FOUND) {
        buffer_cut(scratch, 0);
        while (text.size) {
            if (take(&text, "\033[")) {
                while (text.size && *text.at < '@')
                    text = text_from(text, 1);
            } else if (take(&text, "\302\240")) {
                buffer_add_char(scratch, ' ');
                continue;
            } else {
                buffer_add_char(scratch, *text.at);
            }
            text = text_from(text, 1);
        }
        text = buffer_text(scratch);
    }
    const Text trimmed = text_trim(text);
    return text_head(text, trimmed.size ? (size_t)(trimmed.at - text.at) + trimmed.size : 0);
}

/* ---- The beginning ---- */

static void take_tid(Text *text, StraceLine *line)
{
    Text rest = *text, comm = { 0 };
    const bool is_bracketed = take(&rest, "[pid");
    skip_blanks(&rest);
    uint64_t tid;
    const size_t digits = take_digits(&rest, 10, &tid);
    if (take(&rest, "<"))
        comm = text_split(&rest, '>');
    if (!digits || digits > MOST_TID_DIGITS ||
        !(is_bracketed ? take(&rest, "]") : take(&rest, " ") || take(&rest, "\t")))
        return;
    line->tid = (int32_t)tid;
    line->comm = comm;
    *text = rest;
}

/* Those of -r beside -t, of -n and of -i. */
static void skip_columns(Text *text)
{
    for (skip_blanks(text); text_starts(*text, "(+") || text_starts(*text, "["); skip_blanks(text))
        text_split(text, *text->at == '(' ? ')' : ']');
}

static Text take_name(Text *text)
{
    size_t size = 0;
    while (size < MIN(text->size, LONGEST_NAME) &&
           ((text->at[size] >= 'a' && text->at[size] <= 'z') || text->at[size] == '_' ||
            text->at[size] == '?' || (size && is_digit(text->at[size]))))
        size++;
    const Text name = text_head(*text, size);
    *text = text_from(*text, size);
    return name;
}

static bool take_event(Text *text, StraceLine *line)
{
    if (take(text, "--- ")) {
        line->kind = LINE_SIGNAL;
        take(text, "stopped by ");
        line->name = text_word(text);
        return text_starts(line->name, "SIG") && text_ends(*text, "---");
    }
    if (take(text, "+++ ")) {
        line->kind = take(text, "superseded by execve in pid ") ? LINE_SUPERSEDED : LINE_EXIT;
        return line->kind == LINE_SUPERSEDED || take(text, "exited ") || take(text, "killed ");
    }
    line->kind = take(text, "<... ") ? LINE_RESUMED : LINE_CALL;
    line->name = take_name(text);
    return line->name.size && take(text, line->kind == LINE_CALL ? "(" : " resumed>");
}

bool strace_line_parse(Text text, StraceLine *line)
{
    *line = (StraceLine){ 0 };
    take_tid(&text, line);
    skip_blanks(&text);
    if (text.size && is_digit(*text.at) && !take_stamp(&text, &line->stamp))
        return false;
    skip_columns(&text);
    const bool is_event = take_event(&text, line);
    line->rest = text;
    return is_event;
}

/* ---- The end ---- */

/* A thread whose pid changes has called exec with success. */
static bool parse_interruption(Text text, StraceEnding *ending)
{
    if (!text_ends(text, " ...>"))
        return false;
    const size_t open = text_find_last(text, '<');
    const Text note = text_from(text, open);
    ending->arguments = text_head(text, open);
    ending->is_unfinished = text_starts(note, "<unfinished") || text_starts(note, "<detached");
    if (!text_starts(note, "<pid changed"))
        return ending->is_unfinished;
    ending->result = ending->dur = 0;
    return true;
}

static int64_t drop_duration(Text *text)
{
    const size_t open = text_ends(*text, ">") ? text_find_last(*text, '<') : TEXT_NOT_FOUND;
    if (open == TEXT_NOT_FOUND || !open || text->at[open - 1] != ' ')
        return NO_NUMBER;
    Text inside = text_from(*text, open + 1);
    Stamp stamp;
    const bool is_time = take_stamp(&inside, &stamp) && inside.size == 1;
    if (is_time || text_is(inside, "unavailable>"))
        text->size = open - 1;
    return is_time ? stamp.value : NO_NUMBER;
}

/* What follows the equals sign. A path of -y has its own angle brackets escaped, so one that is
 * closed here and not opened shows that the sign was part of it. */
static bool parse_result(Text text, StraceEnding *ending)
{
    if (take(&text, "?"))
        ending->result = NO_NUMBER;
    else if (!strace_take_number(&text, &ending->result))
        return false;
    if (text_starts(text, "<")) {
        ending->opened = text;
        return text_ends(text, ">") || text_ends(text, ")");
    }
    if (!text.size)
        return true;
    if (*text.at != ' ' || text_find_char(text, '"') != TEXT_NOT_FOUND || text_ends(text, ">") ||
        text_ends(text, ">(deleted)"))
        return false;
    const Text word = text_word(&text);
    ending->error = text_starts(word, "E") ? word : TEXT("");
    return true;
}

bool strace_ending_parse(Text rest, StraceEnding *ending)
{
    enum { MOST_TRIES = 8 };
    *ending = (StraceEnding){ .arguments = rest, .result = NO_NUMBER, .dur = NO_NUMBER };
    if (parse_interruption(rest, ending))
        return true;
    ending->dur = drop_duration(&rest);
    unsigned tries = 0;
    for (size_t sign = rest.size;
         (sign = text_find_last(text_head(rest, sign), '=')) != TEXT_NOT_FOUND;) {
        Text result = text_from(rest, sign + 1);
        size_t close = sign;
        while (close && (rest.at[close - 1] == ' ' || rest.at[close - 1] == '\t'))
            close--;
        if (close && close < sign && rest.at[close - 1] == ')' && take(&result, " ")) {
            ending->arguments = text_head(rest, close - 1);
            ending->opened = TEXT("");
            if (parse_result(result, ending))
                return true;
            if (++tries == MOST_TRIES)
                break;
        }
    }
    return false;
}

/* The line that begins a sample. */
#include "formats/perf_script/script_line.h"

#include <ctype.h>

#include "model/ids.h"

enum { MAX_HEADER_WORDS = 32, LONGEST_COMMAND = 15 };

/* With the blank that ends the column before. */
enum { TID_WIDTH = 6, PERIOD_WIDTH = 11, MISC_WIDTH = 6 };

/* The words before the event. Columns are taken off their end, since the command comes first. */
typedef struct {
    ScriptWord at[MAX_HEADER_WORDS];
    size_t count;
} Columns;

static Text without_last(Text word)
{
    return text_head(word, word.size - 1);
}

static bool ends_in(Text word, char last)
{
    return word.size && word.at[word.size - 1] == last;
}

static bool is_time(Text word, int64_t *ts)
{
    return ends_in(word, ':') && text_find_char(word, '.') != TEXT_NOT_FOUND &&
           text_to_fixed(without_last(word), 9, ts);
}

/* Of a tracepoint, unlike the term in `cycles/period=9/`. */
static bool is_field(Text word)
{
    return text_find_char(word, '=') < text_find_char(word, '/');
}

static bool is_event(Text word)
{
    int64_t number;
    return ends_in(word, ':') && isalnum((unsigned char)word.at[0]) && !is_field(word) &&
           !text_to_int(without_last(word), &number);
}

static bool is_record(Text word)
{
    return text_starts(word, "PERF_RECORD_") || text_is(word, "metric:") ||
           text_is(word, "DEFERRED");
}

static bool is_cpu(Text word, int64_t *cpu)
{
    return ends_in(word, ']') && word.at[0] == '[' &&
           text_to_int(text_from(without_last(word), 1), cpu);
}

static bool is_ids(Text word, ScriptHeader *header)
{
    if (text_find_char(word, '/') == TEXT_NOT_FOUND)
        return text_to_int(word, &header->tid);
    int64_t pid;
    if (!text_to_int(text_split(&word, '/'), &pid) || !text_to_int(word, &header->tid))
        return false;
    header->pid = pid;
    return true;
}

static bool consists_of(Text word, const char *characters)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.at[i] || !strchr(characters, word.at[i]))
            return false;
    return word.size;
}

static bool is_number_column(Text word)
{
    return consists_of(word, "-0123456789/[]:.");
}

/* Counting back from the last; empty before the first. */
static ScriptWord from_end(const Columns *columns, size_t back)
{
    return back < columns->count ? columns->at[columns->count - 1 - back]
                                 : (ScriptWord){ TEXT(""), 0 };
}

/* A column at the start of the line has no blank before it. */
static size_t last_width(const Columns *columns)
{
    return from_end(columns, 0).width + (columns->count == 1);
}

/* For a line without a time. If it is not padded at all, two numbers are a tid and a period. */
static void take_period(Columns *columns, ScriptHeader *header)
{
    const size_t width = last_width(columns);
    const Text before = from_end(columns, 1).text;
    const bool follows_ids =
        is_number_column(before) && (columns->count > 2 || !is_digit(before.at[0]));
    const bool is_command = columns->count == 1 && width > PERIOD_WIDTH;
    if (!is_command && (width >= PERIOD_WIDTH || (width < TID_WIDTH && follows_ids)))
        columns->count -= text_to_int(from_end(columns, 0).text, &header->period);
}

static void skip_time_of_day(Columns *columns)
{
    const Text time = from_end(columns, 0).text, date = from_end(columns, 1).text;
    if (time.size > 8 && time.at[2] == ':' && is_number_column(time) && is_number_column(date))
        columns->count -= 2;
}

/* The mode, and flags of the record. `end` is that of the line. */
static void skip_misc(Columns *columns, const char *end)
{
    const Text word = from_end(columns, 0).text;
    if (!consists_of(word, "KUHGgMESp") || word.size > MISC_WIDTH / 2)
        return;
    const Text after = text_from((Text){ word.at, (size_t)(end - word.at) }, word.size);
    columns->count -= is_number_column(from_end(columns, 1).text) ||
                      (columns->count > 1 && text_starts(after, "   "));
}

static void take_thread(Columns *columns, bool may_have_tid, ScriptHeader *header)
{
    columns->count -= is_cpu(from_end(columns, 0).text, &header->cpu);
    const size_t width = last_width(columns);
    if (may_have_tid && is_ids(from_end(columns, 0).text, header)) {
        header->tid_is_padded =
            width >= TID_WIDTH && (width < PERIOD_WIDTH || header->pid != NO_NUMBER);
        columns->count--;
    }
    const Text last = from_end(columns, 0).text;
    if (columns->count)
        header->comm = (Text){ columns->at[0].text.at,
                               (size_t)(last.at + last.size - columns->at[0].text.at) };
}

/* Reads the period and the event that may follow the time. Returns the details. */
static Text read_after_time(Text rest, ScriptHeader *header)
{
    Text ahead = rest;
    ScriptWord word = script_word(&ahead);
    int64_t period;
    if (!script_is_address(word) && text_to_int(word.text, &period)) {
        const Text after = ahead;
        const bool is_padded = word.width >= PERIOD_WIDTH;
        word = script_word(&ahead);
        if (is_padded || !word.text.size || is_event(word.text)) {
            header->period = period;
            rest = after;
        }
    }
    if (is_record(word.text)) {
        header->record = text_trim(rest);
    } else if (is_event(word.text)) {
        header->event = without_last(word.text);
        return ahead;
    }
    return rest;
}

/* Such as "sshd: root". Words follow an event only if it is a tracepoint, which has two colons. */
static bool is_within_command(const Columns *columns, Text word, Text rest)
{
    const ScriptWord next = script_word(&rest);
    return next.text.size && next.width == next.text.size + 1 && !script_is_address(next) &&
           text_find_char(word, ':') == word.size - 1 &&
           !is_number_column(from_end(columns, 0).text);
}

/* Collects the words before the time or, if there is none, before the event or the details, which
 * it returns. A word that lies where the command may be is the event only if no other follows. */
static Text split_columns(Text line, Columns *columns, ScriptHeader *header)
{
    const char *start = text_trim(line).at;
    Text rest = line, details = line;
    size_t before_event = 0;
    for (; columns->count < MAX_HEADER_WORDS; columns->count++) {
        Text ahead = rest;
        const ScriptWord word = columns->at[columns->count] = script_word(&ahead);
        if (is_time(word.text, &header->ts)) {
            header->event = TEXT("");
            return read_after_time(ahead, header);
        }
        if (is_record(word.text))
            header->record = text_trim(rest);
        const bool is_past_command = ahead.at - start > LONGEST_COMMAND;
        if (!word.text.size || header->record.size || script_is_address(word) ||
            script_begins_trailer(word.text) || (is_past_command && is_field(word.text)))
            break;
        rest = ahead;
        if (!is_event(word.text) || is_within_command(columns, word.text, rest))
            continue;
        header->event = without_last(word.text);
        before_event = columns->count;
        details = rest;
        if (is_past_command)
            break;
    }
    if (!header->event.size)
        return rest;
    columns->count = before_event;
    return details;
}

bool script_parse_header(Text line, bool may_have_tid, ScriptHeader *header)
{
    *header = (ScriptHeader){
        .pid = NO_NUMBER, .tid = NO_NUMBER, .cpu = NO_NUMBER, .ts = NO_NUMBER, .period = NO_NUMBER
    };
    Columns columns;
    columns.count = 0;
    header->frame = script_find_frame(split_columns(line, &columns, header));
    const bool has_time = header->ts != NO_NUMBER;
    if (!has_time)
        take_period(&columns, header);
    skip_time_of_day(&columns);
    skip_misc(&columns, line.at + line.size);
    take_thread(&columns, may_have_tid, header);
    const bool has_tid = header->tid != NO_NUMBER;
    return header->record.size || (header->event.size > 0) + has_time + has_tid >= 2;
}

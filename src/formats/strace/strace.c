/* Reads strace's logs. On standard error, strace's own messages and the program's output land in
 * the middle of lines. */
#include <inttypes.h>

#include "base/alloc.h"
#include "formats/strace/log.h"

enum { LINES_TO_JUDGE = 200 };

typedef struct {
    StraceLog *log;
    Buffer broken; /* the beginning of a line that was interrupted */
    bool is_in_summary;
    uint64_t number, foreign, first_foreign, frames;
} Reader;

static bool is_call(const StraceLine *line)
{
    return line->kind == LINE_CALL || line->kind == LINE_RESUMED;
}

static bool has_prefix(const StraceLine *line)
{
    return line->tid || line->stamp.kind != STAMP_NONE;
}

static bool begins_summary(Text line)
{
    return text_is(text_word(&line), "%") && text_is(text_word(&line), "time") &&
           text_is(text_word(&line), "seconds") && text_is(text_word(&line), "usecs/call");
}

static void count_foreign(Reader *reader)
{
    if (!reader->foreign++)
        reader->first_foreign = reader->number;
}

/* Takes "strace: Process 7 attached" off the end. strace calls itself as it was typed. */
static bool drop_message(Reader *reader, Text *text)
{
    const size_t at = text_find(*text, "strace: Process ");
    if (at == TEXT_NOT_FOUND || text_find_char(text_from(*text, at), '"') != TEXT_NOT_FOUND)
        return false;
    Text rest = text_from(*text, at + strlen("strace: Process "));
    int64_t tid;
    if (strace_take_number(&rest, &tid) && text_starts(rest, " attached"))
        strace_log_attach(reader->log, (int32_t)tid);
    *text = text_head(*text, at);
    while (text_ends(*text, "/"))
        do
            text->size--;
        while (text->size && !strchr("/ (,}|", text->at[text->size - 1]));
    return true;
}

/* Its end never came. Without a tid or a time, it may have been anybody's text. */
static void give_up_broken(Reader *reader)
{
    StraceLine line;
    if (!reader->broken.count)
        return;
    if (strace_line_parse(buffer_text(&reader->broken), &line) && has_prefix(&line))
        strace_log_add(reader->log, &line,
                       &(StraceEnding){ line.rest, true, NO_NUMBER, NO_NUMBER, { 0 }, { 0 } });
    else
        count_foreign(reader);
    buffer_cut(&reader->broken, 0);
}

static bool mend_broken(Reader *reader, Text rest)
{
    StraceLine line;
    StraceEnding ending;
    if (!reader->broken.count || !strace_ending_parse(rest, &ending))
        return false;
    buffer_add(&reader->broken, rest);
    if (strace_line_parse(buffer_text(&reader->broken), &line) &&
        strace_ending_parse(line.rest, &ending))
        strace_log_add(reader->log, &line, &ending);
    buffer_cut(&reader->broken, 0);
    return true;
}

/* Output that lacks a line end stands in front of strace's next line. */
static bool find_line(const Reader *reader, Text *text, StraceLine *line)
{
    if (!strace_line_parse(*text, line)) {
        const Text later = text_from(*text, text_find(*text, "[pid "));
        if (!strace_line_parse(later, line))
            return false;
        *text = later;
    }
    return line->stamp.kind != STAMP_NONE || reader->log->clock.first.kind == STAMP_NONE;
}

static void read_other(Reader *reader, Text text)
{
    if (mend_broken(reader, text) || drop_message(reader, &text) || !text_trim(text).size)
        return;
    reader->is_in_summary |= begins_summary(text);
    if (text_starts(text, " > "))
        reader->frames++;
    else if (!reader->is_in_summary && !text_starts(text, " | ") && !text_starts(text, " * "))
        count_foreign(reader);
}

/* A result at the end of a file that is cut off may lack digits. */
static void read_line(Reader *reader, Text text, bool is_cut)
{
    StraceLine line;
    StraceEnding ending;
    if (!find_line(reader, &text, &line)) {
        read_other(reader, text);
    } else if (!is_call(&line) || (!is_cut && strace_ending_parse(line.rest, &ending))) {
        give_up_broken(reader);
        strace_log_add(reader->log, &line, &ending);
    } else if (has_prefix(&line) || !reader->broken.count) {
        give_up_broken(reader);
        drop_message(reader, &text);
        buffer_add(&reader->broken, text);
    } else {
        count_foreign(reader);
    }
}

static bool looks_whole(const Reader *reader, Text line)
{
    return text_ends(line, "+++") || text_ends(line, "---") || text_ends(line, "= ?") ||
           text_ends(line, "total") || (text_ends(line, ">") && reader->log->timed_calls);
}

static void read_file(StraceLog *log, Stream *stream, int32_t tid)
{
    Reader reader = { .log = log };
    Buffer plain = { 0 };
    bool is_cut = false;
    strace_log_begin_file(log, tid);
    for (Text line; stream_line(stream, &line);) {
        reader.number++;
        line = strace_line_plain(line, &plain);
        is_cut = stream_ended_mid_line(stream) && !looks_whole(&reader, line);
        read_line(&reader, line, is_cut);
    }
    give_up_broken(&reader);
    strace_log_end_file(log);
    buffer_free(&reader.broken);
    buffer_free(&plain);
    builder_warn(log->builder, WARNING_ERROR, is_cut, "the log is cut off in its last line");
    builder_warn(log->builder, WARNING_NOTE, reader.foreign,
                 "lines that are not strace's skipped (first at line %" PRIu64 ")",
                 reader.first_foreign);
    builder_warn(log->builder, WARNING_NOTE, reader.frames, "frames of strace -k are not shown");
}

/* ---- The files of -ff ---- */

static int32_t tid_in_name(const char *path)
{
    const Text name = text_of(path);
    int64_t tid;
    return text_to_int(text_from(name, text_find_last(name, '.') + 1), &tid) && tid > 0 &&
                   tid <= INT32_MAX
               ? (int32_t)tid
               : 0;
}

static void read_sibling(StraceLog *log, const char *path, Progress *progress)
{
    Error error;
    Stream *stream = stream_open_regular(path, progress, &error);
    if (stream)
        read_file(log, stream, tid_in_name(path));
    const char *damage = stream ? stream_damage(stream) : error.message;
    if (damage)
        builder_warn(log->builder, WARNING_ERROR, 1,
                     "files could not be read whole (first: %s: %s)", path, damage);
    stream_close(stream);
}

/* ---- The whole ---- */

static void name_missing_flags(const StraceLog *log)
{
    Builder *builder = log->builder;
    const bool lacks_durations = !strace_log_has_durations(log);
    const bool is_exact = strace_clock_is_exact(&log->clock);
    builder_warn(builder, WARNING_LOSS, lacks_durations && is_exact,
                 "run strace with -T: only calls that took two lines have a duration");
    builder_warn(builder, WARNING_LOSS, lacks_durations && !is_exact,
                 "run strace with -T -tt: calls have no durations or times, only their order");
    builder_warn(builder, WARNING_LOSS, !lacks_durations && !is_exact,
                 "run strace with -tt: calls are laid end to end, without the time between them");
    builder_warn(
        builder, WARNING_LOSS,
        log->has_transfers && !log->has_names && log->has_opens && !log->has_closes,
        "run strace with -y: as close was not traced, I/O may be put down to the wrong file");
    builder_warn(builder, WARNING_NOTE, log->has_transfers && !log->has_names && !log->has_opens,
                 "run strace with -y: the log does not say which files were read and written");
}

static bool read_strace(Input *input, Error *error)
{
    Builder *builder = input->builder;
    StraceLog log = { .builder = builder, .parser.builder = builder };
    read_file(&log, input->stream, input->siblings.count ? tid_in_name(input->path) : 0);
    for (size_t i = 0; i < input->siblings.count && !progress_cancelled(input->progress); i++)
        read_sibling(&log, input->siblings.at[i], input->progress);
    strace_log_replay(&log, input);
    name_missing_flags(&log);
    builder_warn(builder, WARNING_NOTE,
                 strace_log_is_from_start(&log) && !log.tracees.at[0].is_ending,
                 "the log ends before the program does");
    const bool has_calls = log.calls.count || builder->trace->threads.count > 1;
    strace_log_free(&log);
    return has_calls || fail(error, "this holds no calls of strace's, at most their summary; run "
                                    "`strace -f -T -tt -y -o FILE`, without -c");
}

static Match detect(Text head)
{
    unsigned calls = 0, others = 0;
    bool has_summary = false;
    Buffer plain = { 0 };
    while (head.size && calls + others < LINES_TO_JUDGE) {
        const Text text = text_trim(strace_line_plain(text_split(&head, '\n'), &plain));
        StraceLine line;
        StraceEnding ending;
        has_summary |= begins_summary(text);
        if (strace_line_parse(text, &line) &&
            (!is_call(&line) || strace_ending_parse(line.rest, &ending)))
            calls++;
        else
            others += text.size && !text_starts(text, "> ") && !text_starts(text, "| ");
    }
    buffer_free(&plain);
    return calls > others ? MATCH_SURE : has_summary || calls * 10 > others ? MATCH_WEAK : MATCH_NO;
}

const Format strace_format = {
    .name = "strace",
    .detect = detect,
    .reads_siblings = true,
    .read = read_strace,
};

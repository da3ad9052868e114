/* Folded stacks: one stack a line, as "root;caller;leaf COUNT". */
#include "base/alloc.h"
#include "base/json.h"
#include "formats/format.h"

enum { LINES_JUDGED = 64, BYTES_JUDGED = 1 << 20, MARK_SIZE = sizeof "_[k]" - 1 };

typedef struct {
    Text frames;
    Text count;
} FoldedLine;

static bool is_comment(Text line)
{
    return !line.size || text_starts(line, "#");
}

/* Names hold blanks and digits, so only the last word can be the count. */
static bool split_count(Text line, FoldedLine *parsed)
{
    size_t size = line.size;
    while (size && line.at[size - 1] != ' ' && line.at[size - 1] != '\t')
        size--;
    *parsed = (FoldedLine){ text_trim(text_head(line, size)), text_from(line, size) };
    double count;
    return text_to_real(parsed->count, &count);
}

static bool parse_line(Text line, FoldedLine *parsed)
{
    return split_count(line, parsed) && parsed->frames.size;
}

/* JSON on one long line looks like a stack wherever the head happens to end in a number. */
static bool is_json_object(Text head)
{
    Json json = json_on(head);
    Text key;
    return json_object(&json) && json_member(&json, &key);
}

/* Almost any text has a few lines that end in a number, so most of them must. */
static Match detect(Text head)
{
    if (text_find_char(head, '\0') != TEXT_NOT_FOUND || is_json_object(head))
        return MATCH_NO;
    size_t good = 0, stacks = 0, bad = 0;
    while (head.size && good + bad < LINES_JUDGED) {
        const Text line = text_trim(text_split(&head, '\n'));
        FoldedLine parsed;
        if (is_comment(line))
            continue;
        if (parse_line(line, &parsed)) {
            good++;
            stacks += text_find_char(line, ';') != TEXT_NOT_FOUND;
        } else {
            bad++;
        }
    }
    return (stacks && 2 * good >= bad) || (good && !bad) ? MATCH_WEAK : MATCH_NO;
}

/* Our own export ends the names of further functions of one name in "_[2]", "_[3]" and so on. */
static uint32_t take_number(Text *name)
{
    const size_t open = text_ends(*name, "]") ? text_find_last(*name, '[') : TEXT_NOT_FOUND;
    int64_t number;
    if (open == TEXT_NOT_FOUND || open < 2 || name->at[open - 1] != '_' ||
        !text_to_int(text_from(text_head(*name, name->size - 1), open + 1), &number) ||
        number < 2 || number > UINT32_MAX)
        return 0;
    *name = text_head(*name, open - 1);
    return (uint32_t)number;
}

/* It also writes stand-ins for what a line cannot hold: ';', '\n', and '#' at its start. */
static StringId unescape(Builder *builder, Text name)
{
    enum { STAND_IN_SIZE = sizeof "；" - 1 };
    if (!memchr(name.at, "；"[0], name.size) && !memchr(name.at, "␊"[0], name.size))
        return builder_string(builder, name);
    Buffer plain = { 0 };
    while (name.size) {
        const char original = text_starts(name, "；")                   ? ';'
                              : text_starts(name, "␊")                  ? '\n'
                              : !plain.count && text_starts(name, "＃") ? '#'
                                                                        : '\0';
        buffer_add_char(&plain, original ? original : name.at[0]);
        name = text_from(name, original ? STAND_IN_SIZE : 1);
    }
    const StringId id = builder_string(builder, buffer_text(&plain));
    buffer_free(&plain);
    return id;
}

/* The letter of an ending such as "_[k]", or 0. */
static char mark_of(Text name)
{
    if (name.size <= MARK_SIZE)
        return 0;
    const char *mark = name.at + name.size - MARK_SIZE;
    return mark[0] == '_' && mark[1] == '[' && mark[3] == ']' ? mark[2] : 0;
}

/* async-profiler marks a method by how it ran: interpreted, compiled by either JIT, or inlined. A
 * kernel frame keeps its mark, which is all that tells it from a namesake in the program. */
static LocationId locate(Builder *builder, Text name)
{
    name = text_trim(name);
    Location location = { .column = take_number(&name) };
    const char mark = mark_of(name);
    location.flags = mark == 'k' ? LOCATION_KERNEL : mark == 'i' ? LOCATION_INLINED : 0;
    if (mark && strchr("01ji", mark))
        name.size -= MARK_SIZE;
    location.name = unescape(builder, name);
    return builder_location(builder, &location);
}

/* difffolded.pl writes two counts on every line, and no stack twice. That tells its files from
 * those whose names end in a number, as in "worker 1 40" and "worker 2 35". */
static bool has_two_counts(Text head)
{
    Map stacks = { 0 };
    size_t lines = 0;
    bool all = true;
    while (head.size && all) {
        const Text line = text_trim(text_split(&head, '\n'));
        FoldedLine last, first;
        if (is_comment(line) || !parse_line(line, &last))
            continue;
        all = parse_line(last.frames, &first);
        map_put(&stacks, text_hash(first.frames), 0, 0);
        lines++;
    }
    all = all && 2 * stacks.used > lines;
    map_free(&stacks);
    return all;
}

static Text first_lines(Stream *stream)
{
    const Text head = stream_peek(stream, BYTES_JUDGED);
    if (head.size < BYTES_JUDGED)
        return head;
    const size_t end = text_find_last(text_head(head, BYTES_JUDGED), '\n');
    return text_head(head, end == TEXT_NOT_FOUND ? 0 : end);
}

typedef struct {
    Builder *builder;
    ThreadId thread;
    MetricId samples;
    MetricId before; /* NO_ID unless lines have two counts */
    Buffer previous; /* the frames of the line before */
    IdColumn stacks; /* the stack at each of them */
} FoldedReader;

/* Files are usually sorted, so most of a line repeats the one before it. */
static StackId intern_frames(FoldedReader *reader, Text frames)
{
    Text rest = frames, previous = buffer_text(&reader->previous);
    StackId stack = EMPTY_STACK;
    for (size_t depth = 0; rest.size; depth++) {
        const Text name = text_split(&rest, ';');
        if (!previous.size || !text_equal(name, text_split(&previous, ';'))) {
            previous.size = 0;
            column_put(&reader->stacks, depth,
                       builder_stack(reader->builder, stack, locate(reader->builder, name)));
        }
        stack = reader->stacks.at[depth];
    }
    buffer_cut(&reader->previous, 0);
    buffer_add(&reader->previous, frames);
    return stack;
}

static void add_count(FoldedReader *reader, MetricId metric, StackId stack, Text count)
{
    Sample sample = {
        .ts = NO_NUMBER, .metric = metric, .thread = reader->thread, .stack = stack, .cpu = NO_CPU
    };
    double real;
    if (!text_to_int(count, &sample.weight) && text_to_real(count, &real))
        sample_set_count(&sample, real);
    sample.repeats = MAX(sample.weight, 1) - 1;
    if (sample.weight || sample.fraction)
        builder_sample(reader->builder, &sample);
}

static void add_line(FoldedReader *reader, const FoldedLine *line)
{
    FoldedLine first;
    const bool has_two = reader->before != NO_ID && parse_line(line->frames, &first);
    const StackId stack = intern_frames(reader, has_two ? first.frames : line->frames);
    add_count(reader, reader->samples, stack, line->count);
    if (has_two)
        add_count(reader, reader->before, stack, first.count);
}

static FoldedReader reader_start(Input *input)
{
    Builder *builder = input->builder;
    FoldedReader reader = { .builder = builder,
                            .thread = builder_new_thread(builder, NO_ID, NO_NUMBER),
                            .samples = builder_metric(builder, TEXT("samples"), UNIT_COUNT),
                            .before = NO_ID };
    if (has_two_counts(first_lines(input->stream))) {
        reader.before = builder_metric(builder, TEXT("before"), UNIT_COUNT);
        builder_warn(
            builder, WARNING_NOTE, 1,
            "lines have two counts: the second is shown, and --metric before has the first");
    }
    return reader;
}

static bool read_folded(Input *input, Error *error)
{
    FoldedReader reader = reader_start(input);
    size_t stacks = 0;
    Text raw;
    for (size_t number = 1; stream_line(input->stream, &raw); number++) {
        FoldedLine parsed;
        const Text line = text_trim(raw);
        if (is_comment(line))
            continue;
        /* A blank and a count are the samples that have no stack. */
        if (split_count(line, &parsed) && (parsed.frames.size || line.at != raw.at)) {
            add_line(&reader, &parsed);
            stacks++;
        } else if (stacks) {
            builder_warn(input->builder, WARNING_ERROR, 1,
                         "lines that end in no count were skipped (first: line %zu)", number);
        } else {
            builder_warn(input->builder, WARNING_NOTE, 1,
                         "text above the first stack was skipped (from line %zu)", number);
        }
    }
    buffer_free(&reader.previous);
    column_free(&reader.stacks);
    return stacks || fail(error, "no line holds a stack and a count");
}

const Format folded_format = { .name = "folded", .detect = detect, .read = read_folded };

/* Folded stacks: one stack a line, as "root;caller;leaf COUNT". */
#include "base/alloc.h"
#include "base/json.h"
#include "base/numbers.h"
#include "formats/format.h"

enum { LINES_JUDGED = 64 };

typedef struct {
    Text frames;
    double count;
    Text count_text;
} FoldedLine;

static bool is_comment(Text line)
{
    return !line.size || text_starts(line, "#");
}

/* Names hold blanks and digits, so only the last word can be the count. */
static bool parse_line(Text line, FoldedLine *parsed)
{
    size_t size = line.size;
    while (size && line.at[size - 1] != ' ' && line.at[size - 1] != '\t')
        size--;
    parsed->frames = text_trim(text_head(line, size));
    parsed->count_text = text_from(line, size);
    return parsed->frames.size && text_to_real(parsed->count_text, &parsed->count);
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

/* "_[k]" marks a kernel frame and "_[i]" an inlined one. */
static LocationId locate(Builder *builder, Text name)
{
    Location location = { .column = take_number(&name) };
    location.name = unescape(builder, name);
    if (text_ends(name, "_[k]"))
        location.flags = LOCATION_KERNEL;
    else if (text_ends(name, "_[i]"))
        location.flags = LOCATION_INLINED;
    return builder_location(builder, &location);
}

typedef struct {
    Builder *builder;
    Sample sample;
    Buffer previous; /* the frames of the line before */
    IdColumn stacks; /* the stack at each of them */
    double carry;    /* what rounding has left out so far */
    uint64_t rounded;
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

static void add_line(FoldedReader *reader, const FoldedLine *line)
{
    Sample *sample = &reader->sample;
    if (!text_to_int(line->count_text, &sample->weight)) {
        const int64_t whole = round_to_int(line->count);
        const double fraction = line->count - (double)whole;
        const bool fractional = fraction != 0 && fraction > -1 && fraction < 1;
        const int64_t carried = fractional ? round_to_int(reader->carry + fraction) : 0;
        reader->carry += fractional ? fraction - (double)carried : 0;
        reader->rounded += fractional;
        sample->weight = whole + carried;
    }
    sample->repeats = MAX(sample->weight, 1) - 1;
    sample->stack = intern_frames(reader, line->frames);
    if (sample->weight)
        builder_sample(reader->builder, sample);
}

static bool read_folded(Input *input, Error *error)
{
    Builder *builder = input->builder;
    FoldedReader reader = {
        .builder = builder,
        .sample = { .ts = NO_NUMBER,
                    .metric = builder_metric(builder, TEXT("samples"), UNIT_COUNT),
                    .thread = builder_new_thread(builder, NO_ID, NO_NUMBER),
                    .cpu = NO_CPU },
    };
    size_t stacks = 0;
    Text line;
    for (size_t number = 1; stream_line(input->stream, &line); number++) {
        FoldedLine parsed;
        line = text_trim(line);
        if (is_comment(line))
            continue;
        if (parse_line(line, &parsed)) {
            add_line(&reader, &parsed);
            stacks++;
        } else {
            builder_warn(builder, WARNING_ERROR, 1,
                         "lines that end in no count were skipped (first: line %zu)", number);
        }
    }
    builder_warn(builder, WARNING_NOTE, reader.rounded,
                 "fractional counts were rounded, in a way that keeps their sum");
    buffer_free(&reader.previous);
    column_free(&reader.stacks);
    return stacks || fail(error, "no line holds a stack and a count");
}

const Format folded_format = { .name = "folded", .detect = detect, .read = read_folded };

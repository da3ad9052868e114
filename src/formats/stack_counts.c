/* What DTrace, bpftrace and BCC print: stacks with one frame a line, the leaf first, each followed
 * by its count. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/format.h"

#define OFF_CPU_BANNER "Tracing off-CPU time (us)"

typedef struct {
    Builder *builder;
    Sample sample;
    int64_t scale;
    IdColumn frames;
    size_t first_user_frame; /* after BCC's "--", else 0 */
    bool is_all_kernel;      /* as the banner says */
    bool in_map;             /* between the brackets of bpftrace */
    MetricId map_metric;
    uint64_t stacks;
} Reader;

static bool is_indented(Text line)
{
    return text_starts(line, " ") || text_starts(line, "\t");
}

static bool is_count(Text line, int64_t *count)
{
    return line.size && is_digit(line.at[0]) && text_to_int(line, count);
}

static bool opens_map(Text line)
{
    return text_starts(line, "@") && text_find_char(line, '[') != TEXT_NOT_FOUND;
}

/* Takes "]: 12" off the end of a line. */
static bool closes_map(Text *line, int64_t *count)
{
    const size_t close = text_find_last(*line, ']');
    const Text rest = text_from(*line, close);
    if (!text_starts(rest, "]:") || !is_count(text_trim(text_from(rest, 2)), count))
        return false;
    *line = text_head(*line, close);
    return true;
}

/* Either a map whose key goes on in the next line, or two indented lines and an indented count. */
static Match detect(Text head)
{
    if (text_find_char(head, '\0') != TEXT_NOT_FOUND)
        return MATCH_NO;
    enum { MOST_OTHERS = 24 };
    bool in_map = false;
    for (size_t frames = 0, others = 0; head.size && others < MOST_OTHERS;) {
        const Text raw = text_split(&head, '\n');
        Text line = text_trim(raw);
        int64_t count;
        if (in_map && closes_map(&line, &count))
            return MATCH_SURE;
        if (is_indented(raw) && is_count(line, &count))
            return frames && count ? MATCH_SURE : MATCH_NO;
        in_map |= opens_map(raw) && !closes_map(&line, &count);
        const bool is_frame = in_map || (is_indented(raw) && !text_ends(line, ",") &&
                                         !text_ends(line, "[") && !text_starts(line, "\""));
        frames = is_frame ? frames + (line.size > 0) : line.size ? 0 : frames;
        others += !is_frame && line.size;
    }
    return MATCH_NO;
}

/* ---- Frames ---- */

static Text without_offset(Text name)
{
    const size_t plus = text_find_last(name, '+');
    const Text offset = text_from(text_from(name, plus), 1);
    uint64_t ignored;
    return plus && offset.size && is_digit(offset.at[0]) && text_to_hex(offset, &ignored)
               ? text_head(name, plus)
               : name;
}

/* Takes the last word off if it stands between those brackets, and gives what they hold. */
static Text take_bracketed(Text *text, const char *opening, const char *closing)
{
    const size_t open =
        text_ends(*text, closing) ? text_find_last(*text, opening[1]) : TEXT_NOT_FOUND;
    if (open == TEXT_NOT_FOUND || !open || !text_starts(text_from(*text, open - 1), opening))
        return TEXT("");
    const Text inside = text_from(text_head(*text, text->size - 1), open + 1);
    *text = text_trim(text_head(*text, open));
    return inside;
}

static void add_frame(Reader *self, Text name, Text object, uint16_t flags)
{
    Builder *builder = self->builder;
    const Location location = {
        .name = text_is(name, "[unknown]") ? 0 : builder_string(builder, name),
        .object = object.size
                      ? builder_object(builder, (Object){ .path = builder_string(builder, object) })
                      : 0,
        .flags = flags,
    };
    column_push(&self->frames, builder_location(builder, &location));
}

/* "object`name+0x1f", "name+31", or "ffffb4019501 name+1 (object)". */
static void read_frame(Reader *self, Text line)
{
    enum { SHORTEST_ADDRESS = 4 };
    Text object = { 0 }, rest = line;
    uint64_t address;
    const Text first = text_word(&rest);
    if (text_find_char(line, '`') != TEXT_NOT_FOUND) {
        object = text_split(&line, '`');
    } else if (self->in_map && rest.size && first.size >= SHORTEST_ADDRESS &&
               text_to_hex(first, &address)) {
        line = text_trim(rest);
        object = take_bracketed(&line, " (", ")");
    }
    add_frame(self, without_offset(line), object, 0);
}

/* BCC's "-   COMM (PID)" or "COMM [PID]" is the root frame. */
static bool read_process(Reader *self, Text line)
{
    const bool is_dashed = text_starts(line, "- ");
    int64_t pid;
    if (!is_count(take_bracketed(&line, is_dashed ? " (" : " [", is_dashed ? ")" : "]"), &pid))
        return false;
    add_frame(self, text_trim(text_from(line, is_dashed)), TEXT(""), 0);
    return true;
}

/* The frames up to there are the kernel's. */
static void mark_kernel(Reader *self, size_t end)
{
    for (size_t i = self->first_user_frame; i < end; i++) {
        Location location = self->builder->trace->locations.at[self->frames.at[i]];
        location.flags |= LOCATION_KERNEL;
        self->frames.at[i] = builder_location(self->builder, &location);
    }
    self->first_user_frame = end;
}

/* ---- Stacks ---- */

static void end_stack(Reader *self, MetricId metric, int64_t count, int64_t scale)
{
    Sample sample = self->sample;
    sample.metric =
        metric == NO_ID ? builder_metric(self->builder, TEXT("samples"), UNIT_COUNT) : metric;
    sample.stack = builder_stack_path(self->builder, self->frames.at, self->frames.count);
    sample.weight = saturating_multiply(count, scale);
    sample.repeats = scale == 1 ? MAX(count, 1) - 1 : 0;
    builder_sample(self->builder, &sample);
    self->frames.count = self->first_user_frame = 0;
    self->stacks++;
}

/* A key that is no stack is a root frame, also where it comes before the stack. */
static void put_keys_last(Reader *self)
{
    const Location *locations = self->builder->trace->locations.at;
    IdColumn sorted = { 0 };
    for (unsigned wanted = 0; wanted <= LOCATION_MARK; wanted += LOCATION_MARK)
        for (size_t i = 0; i < self->frames.count; i++)
            if ((locations[self->frames.at[i]].flags & LOCATION_MARK) == wanted)
                column_push(&sorted, self->frames.at[i]);
    column_free(&self->frames);
    self->frames = sorted;
}

static void read_map_line(Reader *self, Text line)
{
    int64_t count;
    const bool closes = closes_map(&line, &count);
    if (!text_starts(line, ",") && line.size && !text_ends(line, ","))
        read_frame(self, line);
    else
        for (Text keys = line; keys.size;) {
            const Text key = text_trim(text_split(&keys, ','));
            if (key.size)
                add_frame(self, key, TEXT(""), LOCATION_MARK);
        }
    if (closes) {
        put_keys_last(self);
        end_stack(self, self->map_metric, count, 1);
        self->in_map = false;
    }
}

static void open_map(Reader *self, Text line)
{
    const Text name = text_from(text_split(&line, '['), 1);
    self->map_metric = name.size ? builder_metric(self->builder, name, UNIT_COUNT) : NO_ID;
    self->frames.count = self->first_user_frame = 0;
    self->in_map = true;
    read_map_line(self, text_trim(line));
}

/* DTrace's has a CPU, the number of a probe, and its name. */
static bool is_heading(Text line)
{
    int64_t number;
    const Text cpu = text_word(&line);
    return is_count(cpu, &number) && is_count(text_word(&line), &number);
}

static void read_line(Reader *self, Text raw)
{
    Text line = text_trim(raw);
    int64_t count;
    if (text_starts(raw, "^C"))
        raw = line = text_trim(text_from(line, strlen("^C")));
    if (!line.size || text_is(line, "[...]"))
        return;
    self->is_all_kernel |=
        !is_indented(raw) && text_find(line, " by kernel stack") != TEXT_NOT_FOUND;
    if (opens_map(raw)) {
        open_map(self, line);
    } else if (self->in_map) {
        read_map_line(self, line);
    } else if (is_count(line, &count)) {
        if (self->is_all_kernel && self->frames.count)
            mark_kernel(self, self->frames.count - 1);
        end_stack(self, self->sample.metric, count, self->scale);
    } else if (text_starts(line, OFF_CPU_BANNER)) {
        self->sample.metric = builder_metric(self->builder, TEXT("blocked"), UNIT_NANOSECONDS);
        self->builder->trace->metrics.at[self->sample.metric].flags |= METRIC_TRACED;
        self->scale = 1000;
    } else if (!is_indented(raw) || is_heading(line)) {
        self->frames.count = self->first_user_frame = 0; /* a banner, or DTrace's heading */
    } else if (text_is(line, "--")) {
        mark_kernel(self, self->frames.count);
    } else if (!read_process(self, line)) {
        read_frame(self, line);
    }
}

static bool read_stack_counts(Input *input, Error *error)
{
    Reader reader = {
        .builder = input->builder,
        .sample = { .ts = NO_NUMBER,
                    .metric = NO_ID,
                    .thread = builder_new_thread(input->builder, NO_ID, NO_NUMBER),
                    .cpu = NO_CPU },
        .scale = 1,
    };
    uint64_t before = 0;
    for (Text line; stream_line(input->stream, &line); read_line(&reader, line))
        before = reader.stacks;
    const bool ends_amiss = stream_ended_mid_line(input->stream) && reader.stacks == before;
    builder_warn(input->builder, WARNING_ERROR, reader.frames.count || reader.in_map || ends_amiss,
                 "the file is cut off: it does not end with the count of a stack");
    column_free(&reader.frames);
    return reader.stacks || fail(error, "no stack is followed by a count");
}

const Format stack_counts_format = { .name = "stacks",
                                     .detect = detect,
                                     .read = read_stack_counts };

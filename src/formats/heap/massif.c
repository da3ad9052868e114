/* What Valgrind's massif writes: snapshots of the heap's size, some with a tree of who holds it.
 * The tree is upside down: a node's children are its callers. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/format.h"
#include "model/heap_builder.h"

enum { MILLISECOND = 1000000 };

typedef struct {
    Builder *builder;
    ProcessId process;
    int64_t scale, now, size;
    bool is_timed;
    Buffer tree; /* the lines of the best so far */
    int64_t tree_time, tree_size;
    bool is_kept, has_peak;
    int64_t awaited; /* nodes of the current tree; or, before that, its line */
} Reader;

static Match detect(Text head)
{
    enum { LINES_JUDGED = 8 };
    const bool has_description = text_starts(head, "desc:");
    for (int i = 0; has_description && i < LINES_JUDGED; i++)
        if (text_starts(text_split(&head, '\n'), "time_unit:"))
            return MATCH_SURE;
    return MATCH_NO;
}

/* ---- The tree ---- */

typedef struct {
    size_t depth;
    int64_t children, bytes;
    Text label;
} Node;

static bool parse_node(Text line, Node *node)
{
    node->depth = text_find_char(line, 'n');
    if (node->depth == TEXT_NOT_FOUND || text_trim(text_head(line, node->depth)).size)
        return false;
    line = text_from(line, node->depth + 1);
    const bool is_node = text_to_int(text_split(&line, ':'), &node->children) &&
                         node->children >= 0 && text_to_int(text_word(&line), &node->bytes) &&
                         node->bytes >= 0;
    node->label = text_trim(line);
    return is_node;
}

/* "0x10A2: NAME (FILE:LINE)" or "0x10A2: NAME (in OBJECT)", where a C++ name has brackets too. */
static LocationId locate(Builder *builder, Text label)
{
    text_word(&label);
    Text name = text_trim(label), group = { 0 };
    for (size_t open = name.size; text_ends(name, ")") && open-- > 1 && !group.size;)
        if (name.at[open] == '(' && name.at[open - 1] == ' ')
            group = text_from(text_head(name, name.size - 1), open + 1);
    Location location = { .flags = LOCATION_RESOLVED };
    const size_t colon = text_find_last(group, ':');
    int64_t line;
    if (text_starts(group, "in ")) {
        const StringId path = builder_string(builder, text_from(group, strlen("in ")));
        location.object = builder_object(builder, (Object){ .path = path });
    } else if (colon != TEXT_NOT_FOUND && text_to_int(text_from(group, colon + 1), &line)) {
        location.file = builder_string(builder, text_head(group, colon));
        location.line = (uint32_t)line;
    } else {
        group.size = 0;
    }
    name = group.size ? text_head(name, name.size - group.size - strlen(" ()")) : name;
    location.name = text_is(name, "???") ? 0 : builder_string(builder, name);
    return builder_location(builder, &location);
}

typedef struct {
    Builder *builder;
    Sample sample;
    IdColumn frames; /* of the open nodes below the root, which are the leaf first */
    IntColumn rests; /* what the children of each so far leave, the root's included */
} Climb;

static void close_to(Climb *self, size_t depth)
{
    while (self->rests.count > depth) {
        self->sample.weight = self->rests.at[--self->rests.count];
        if (self->sample.weight <= 0)
            continue;
        const LocationId unknown = builder_mark(self->builder, TEXT("(below threshold)"));
        self->sample.stack = self->rests.count ? builder_stack_path(self->builder, self->frames.at,
                                                                    self->rests.count)
                                               : builder_stack(self->builder, EMPTY_STACK, unknown);
        builder_sample(self->builder, &self->sample);
    }
}

static void add_tree(const Reader *reader)
{
    enum { DEEPEST = 1000 }; /* massif's own limit is 200 */
    Builder *builder = reader->builder;
    Climb climb = { builder,
                    .sample = { .ts = reader->tree_time,
                                .metric = heap_peak_metric(builder),
                                .thread = builder_new_thread(builder, reader->process, NO_NUMBER),
                                .cpu = NO_CPU } };
    builder->trace->threads.at[climb.sample.thread].name =
        builder->trace->processes.at[reader->process].name;
    builder->trace->metrics.at[climb.sample.metric].flags |= METRIC_TRACED;
    for (Text lines = buffer_text(&reader->tree); lines.size;) {
        Node node;
        if (!parse_node(text_split(&lines, '\n'), &node) ||
            node.depth > MIN(climb.rests.count, DEEPEST))
            continue;
        close_to(&climb, node.depth);
        if (node.depth && !text_starts(node.label, "0x"))
            continue; /* "in 3 places, all below massif's threshold" */
        if (node.depth) {
            *column_last(&climb.rests) = saturating_add(*column_last(&climb.rests), -node.bytes);
            column_put(&climb.frames, node.depth - 1, locate(builder, node.label));
        }
        column_push(&climb.rests, node.bytes);
    }
    close_to(&climb, 0);
    column_free(&climb.frames);
    column_free(&climb.rests);
}

/* ---- Snapshots ---- */

static void add_counter(const Reader *self, const char *name, int64_t value)
{
    const TrackId track = builder_bytes_track(self->builder, self->process, name);
    builder_counter(self->builder, track, self->now, (double)value);
}

/* Without one that is marked as the peak, the largest is kept. */
static void begin_tree(Reader *self, Text kind)
{
    self->awaited = !text_is(kind, "empty");
    self->is_kept = text_is(kind, "peak") ||
                    (self->awaited && !self->has_peak && self->size >= self->tree_size);
    self->has_peak |= text_is(kind, "peak");
    if (self->is_kept) {
        buffer_cut(&self->tree, 0);
        self->tree_time = self->now;
        self->tree_size = self->size;
    }
}

static bool read_field(Reader *self, Text line)
{
    const Text key = text_split(&line, '=');
    int64_t number;
    if (text_is(key, "heap_tree"))
        begin_tree(self, line);
    else if (!text_to_int(line, &number))
        return false;
    else if (text_is(key, "snapshot"))
        self->awaited = 1;
    else if (text_is(key, "time"))
        self->now = time_clamp(saturating_multiply(number, self->scale));
    else if (text_is(key, "mem_heap_B"))
        add_counter(self, HEAP_COUNTER, self->size = number);
    else if (text_is(key, "mem_heap_extra_B"))
        add_counter(self, "extra bytes", number);
    else if (text_is(key, "mem_stacks_B"))
        add_counter(self, "stack bytes", number);
    return true;
}

static bool read_line(Reader *self, Text line)
{
    Builder *builder = self->builder;
    Node node;
    if (parse_node(line, &node)) {
        self->awaited = saturating_add(self->awaited, node.children - 1);
        if (self->is_kept)
            buffer_printf(&self->tree, "%.*s\n", TEXT_ARG(line));
        return true;
    }
    line = text_trim(line);
    Text value = line;
    const Text key = text_word(&value);
    if (text_is(key, "cmd:")) {
        Process *process = &builder->trace->processes.at[self->process];
        process->command = builder_string(builder, text_trim(value));
        process->name = builder_string(builder, text_base_name(text_word(&value)));
    } else if (text_is(key, "time_unit:")) {
        self->is_timed = text_is(text_trim(value), "ms");
        self->scale = self->is_timed ? MILLISECOND : 1;
    } else if (line.size && line.at[0] != '#' && !text_is(key, "desc:")) {
        return read_field(self, line);
    }
    return true;
}

static bool read_massif(Input *input, Error *error)
{
    (void)error;
    Builder *builder = input->builder;
    Reader reader = { builder, builder_new_process(builder, input->host, NO_NUMBER), .scale = 1,
                      .awaited = 1 };
    Text line;
    for (size_t number = 1; stream_line(input->stream, &line); number++)
        if (!read_line(&reader, line))
            builder_warn(builder, WARNING_ERROR, 1,
                         "malformed lines were skipped (first: line %zu)", number);
    add_tree(&reader);
    buffer_free(&reader.tree);
    builder->trace->facts.has_no_clock |= !reader.is_timed;
    builder_warn(builder, WARNING_ERROR, reader.awaited > 0,
                 "the file is cut off within a snapshot");
    builder_warn(builder, WARNING_NOTE, !reader.has_peak,
                 "no snapshot is marked as the peak: the largest that has a tree is shown");
    builder_warn(
        builder, WARNING_NOTE, !reader.is_timed,
        "the axis is not time, but instructions or bytes, each of which counts as a nanosecond "
        "in selections and SQL: record with --time-unit=ms");
    return true;
}

const Format massif_format = { .name = "massif", .detect = detect, .read = read_massif };

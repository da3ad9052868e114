/* The text that callgrind, cachegrind and Xdebug write: costs by line, and the costs of calls. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/common/call_graph.h"
#include "formats/format.h"

enum { MOST_POSITIONS = 4, MOST_EVENTS = 256 };

typedef enum { OBJECTS, FILES, FUNCTIONS } NameTable;

typedef struct {
    uint32_t metric;
    int64_t scale;
} EventColumn;

/* Whose the lines are that follow. */
typedef struct {
    StringId object, name;
} Owner;

typedef struct {
    Builder *builder;
    CallGraph graph;
    Map names;     /* by (number, table) */
    Map functions; /* by (object, name) */
    COLUMN(EventColumn) columns;
    size_t position_count, line_position; /* the latter may be past them */
    int64_t positions[MOST_POSITIONS];

    Owner owner, callee;
    StringId function_file, file;
    bool has_callee_object, is_call; /* the next line of costs is a call's */
    bool is_xdebug;
    bool awaits_sum; /* the writer is one that puts that below the costs */
    size_t line_number, cost_lines;
    StringId command;
    int64_t pid, tid;
} Reader;

static size_t key_size(Text line)
{
    size_t size = 0;
    while (size < line.size &&
           ((line.at[size] >= 'a' && line.at[size] <= 'z') || line.at[size] == '_'))
        size++;
    return size < line.size && (line.at[size] == ':' || line.at[size] == '=') ? size : 0;
}

static Match detect(Text head)
{
    enum { LINES_JUDGED = 64 };
    for (int i = 0; i < LINES_JUDGED && head.size; i++) {
        const Text line = text_trim(text_split(&head, '\n'));
        if (text_starts(line, "events:") || text_is(line, "# callgrind format"))
            return MATCH_SURE;
        if (i && line.size && line.at[0] != '#' && !key_size(line)) /* the first may be a title */
            break;
    }
    return MATCH_NO;
}

static void complain(Reader *self)
{
    builder_warn(self->builder, WARNING_ERROR, 1, "malformed lines were skipped (first: line %zu)",
                 self->line_number);
}

/* ---- The header ---- */

static EventColumn column_named(Reader *self, Text name)
{
    static const struct {
        const char *name, *ours;
        Unit unit;
        int64_t scale;
    } xdebug[] = {
        { "Time_(10ns)", "time", UNIT_NANOSECONDS, 10 },
        { "Time", "time", UNIT_NANOSECONDS, 1000 },
        { "Memory_(bytes)", "memory", UNIT_BYTES, 1 },
        { "Memory", "memory", UNIT_BYTES, 1 },
    };
    for (size_t i = 0; i < COUNT_OF(xdebug); i++)
        if (text_is(name, xdebug[i].name) && (self->is_xdebug || text_ends(name, ")")))
            return (EventColumn){ call_graph_metric(&self->graph, text_of(xdebug[i].ours),
                                                    xdebug[i].unit),
                                  xdebug[i].scale };
    const Unit unit = text_drop_suffix(&name, "_(ns)")           ? UNIT_NANOSECONDS
                      : text_drop_suffix(&name, "_(bytes)")      ? UNIT_BYTES
                      : text_drop_suffix(&name, "_(billionths)") ? UNIT_BILLIONTHS
                                                                 : UNIT_COUNT;
    return (EventColumn){ call_graph_metric(&self->graph, name, unit), 1 };
}

static void read_events(Reader *self, Text names)
{
    self->columns.count = 0;
    for (Text name; (name = text_word(&names)).size;) {
        if (self->columns.count == MOST_EVENTS || self->graph.metrics.count == MOST_EVENTS) {
            complain(self);
            return;
        }
        column_push(&self->columns, column_named(self, name));
    }
}

static void read_positions(Reader *self, Text names)
{
    self->position_count = 0;
    self->line_position = MOST_POSITIONS;
    for (Text name; self->position_count < MOST_POSITIONS && (name = text_word(&names)).size;
         self->position_count++)
        if (text_is(name, "line"))
            self->line_position = self->position_count;
}

static void read_header(Reader *self, Text key, Text value)
{
    if (text_is(key, "events"))
        read_events(self, value);
    else if (text_is(key, "positions"))
        read_positions(self, value);
    else if (text_is(key, "cmd"))
        self->command = builder_string(self->builder, value);
    else if (text_is(key, "pid") && !text_to_int(value, &self->pid))
        self->pid = NO_NUMBER;
    else if (text_is(key, "thread") && !text_to_int(value, &self->tid))
        self->tid = NO_NUMBER;
    else if (text_is(key, "creator") && !self->cost_lines)
        builder_setting(self->builder, "recorder", value);

    self->is_xdebug |= text_is(key, "creator") && text_starts(value, "xdebug");
    if (text_is(key, "creator"))
        self->awaits_sum =
            self->is_xdebug || text_starts(value, "callgrind-") || text_is(value, "tracepane");
    else if (text_is(key, "desc") && text_starts(value, "I1 cache")) /* cachegrind's */
        self->awaits_sum = true;
    else if (text_is_among(key, "totals summary") && self->cost_lines)
        self->awaits_sum = false;
}

/* ---- Names ---- */

static StringId known_name(Builder *builder, Text name)
{
    return text_is(name, "???") ? 0 : builder_string(builder, name);
}

/* "(7) name" defines a number, and "(7)" uses it. */
static StringId read_name(Reader *self, NameTable table, Text text)
{
    const size_t close = text_starts(text, "(") ? text_find_char(text, ')') : TEXT_NOT_FOUND;
    int64_t number;
    if (close == TEXT_NOT_FOUND || !text_to_int(text_from(text_head(text, close), 1), &number))
        return known_name(self->builder, text);
    const Text name = text_trim(text_from(text, close + 1));
    if (name.size)
        map_put(&self->names, (uint64_t)number, table, known_name(self->builder, name));
    const StringId known = map_get(&self->names, (uint64_t)number, table);
    builder_warn(self->builder, WARNING_ERROR, known == NO_ID,
                 "names are used but never defined (first: line %zu)", self->line_number);
    return known == NO_ID ? builder_string(self->builder, text) : known;
}

static void read_setting(Reader *self, Text key, Text value)
{
    if (text_is(key, "calls")) {
        self->is_call = true;
    } else if (text_is(key, "cfn")) {
        self->callee.name = read_name(self, FUNCTIONS, value);
    } else if (text_is(key, "cob")) {
        self->callee.object = read_name(self, OBJECTS, value);
        self->has_callee_object = true;
    } else if (text_is(key, "fn")) {
        self->owner.name = read_name(self, FUNCTIONS, value);
        self->file = self->function_file;
    } else if (text_is(key, "ob")) {
        self->owner.object = read_name(self, OBJECTS, value);
    } else if (text_is(key, "fl")) {
        self->file = self->function_file = read_name(self, FILES, value);
    } else if (text_is_among(key, "fi fe")) {
        self->file = read_name(self, FILES, value);
    } else if (text_is_among(key, "cfi cfl jfi")) {
        read_name(self, FILES, value);
    } else if (text_is(key, "jfn")) {
        read_name(self, FUNCTIONS, value);
    } else if (!text_is_among(key, "jump jcnd")) {
        complain(self);
    }
}

/* ---- Costs ---- */

static bool read_number(Text word, int64_t *number)
{
    uint64_t bits;
    if (!text_starts(word, "0x"))
        return text_to_int(word, number);
    const bool is_number = text_to_hex(word, &bits);
    *number = is_number ? (int64_t)bits : 0;
    return is_number;
}

static bool read_position(Text word, int64_t *position)
{
    const int sign = text_starts(word, "+") - text_starts(word, "-");
    int64_t number;
    if (text_is(word, "*"))
        return true;
    if (!read_number(text_from(word, sign != 0), &number))
        return false;
    *position = sign ? wrapping_add(*position, saturating_multiply(number, sign)) : number;
    return true;
}

static uint32_t function_of(Reader *self, Owner owner)
{
    return map_intern(&self->functions, owner.name, owner.object, self->functions.used);
}

static uint32_t current_cost(Reader *self)
{
    Builder *builder = self->builder;
    const bool has_lines = self->file && self->line_position < MOST_POSITIONS &&
                           !text_is(builder_text(builder, self->file), "php:internal");
    const int64_t line = has_lines ? self->positions[self->line_position] : 0;
    const Location place = {
        .object = self->owner.object
                      ? builder_object(builder, (Object){ .path = self->owner.object })
                      : 0,
        .name = self->owner.name,
        .file = self->file,
        .line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0,
        .flags = LOCATION_RESOLVED,
    };
    if (!self->has_callee_object)
        self->callee.object = self->owner.object;
    const GraphCost cost = { function_of(self, self->owner),
                             self->is_call ? function_of(self, self->callee) : NO_ID,
                             builder_location(builder, &place) };
    return call_graph_cost(&self->graph, cost);
}

static bool read_costs(Reader *self, Text line)
{
    for (size_t i = 0; i < self->position_count; i++)
        if (!read_position(text_word(&line), &self->positions[i]))
            return false;
    int64_t values[MOST_EVENTS];
    size_t count = 0;
    for (Text word; (word = text_word(&line)).size; count++)
        if (count == self->columns.count || !read_number(word, &values[count]))
            return false;
    const uint32_t cost = count ? current_cost(self) : NO_ID;
    for (size_t i = 0; i < count; i++)
        if (values[i])
            call_graph_add(&self->graph, cost, self->columns.at[i].metric,
                           saturating_multiply(values[i], self->columns.at[i].scale));
    self->cost_lines += count > 0;
    return true;
}

static void read_line(Reader *self, Text line)
{
    const size_t size = key_size(line);
    const Text key = text_head(line, size), value = text_trim(text_from(line, size + 1));
    if (size) {
        (line.at[size] == ':' ? read_header : read_setting)(self, key, value);
        return;
    }
    if (!read_costs(self, line))
        complain(self);
    self->has_callee_object &= !self->is_call;
    self->is_call = false;
}

static ThreadId make_thread(const Reader *self, HostId host)
{
    Builder *builder = self->builder;
    const ProcessId id = builder_new_process(builder, host, self->pid);
    Text command = builder_text(builder, self->command);
    const StringId name = builder_string(builder, text_base_name(text_word(&command)));
    builder->trace->processes.at[id].command = self->command;
    builder->trace->processes.at[id].name = name;
    const ThreadId thread = builder_new_thread(builder, id, self->tid);
    builder->trace->threads.at[thread].name = name;
    return thread;
}

static bool read_callgrind(Input *input, Error *error)
{
    Reader reader = { .builder = input->builder,
                      .graph.builder = input->builder,
                      .position_count = 1,
                      .pid = NO_NUMBER,
                      .tid = NO_NUMBER };
    for (Text line; !progress_cancelled(input->progress) && stream_line(input->stream, &line);) {
        reader.line_number++;
        line = text_trim(line);
        if (line.size && line.at[0] != '#')
            read_line(&reader, line);
    }
    builder_warn(input->builder, WARNING_ERROR, reader.awaits_sum,
                 "the file is cut off before its sum: the costs of some functions are missing");
    call_graph_finish(&reader.graph, make_thread(&reader, input->host));
    map_free(&reader.names);
    map_free(&reader.functions);
    column_free(&reader.columns);
    return reader.cost_lines ||
           fail(error, "this callgrind file has no costs; it is written when the program ends");
}

const Format callgrind_format = { .name = "callgrind", .detect = detect, .read = read_callgrind };

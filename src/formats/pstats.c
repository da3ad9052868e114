/* What Python's cProfile and profile write: one dictionary, in the encoding of `marshal`.
 *
 *     (file, line, name): (primitive calls, calls, tottime, cumtime, {caller: call})
 *
 * A call is (calls, primitive calls, tottime, cumtime), or from `profile` only a count. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/common/call_graph.h"
#include "formats/format.h"

enum { REMEMBERED = 0x80, LONGEST_TUPLE = 4 };

typedef enum { VALUE_OTHER, VALUE_NUMBER, VALUE_TEXT, VALUE_TUPLE } ValueKind;

typedef struct {
    ValueKind kind;
    uint32_t first, count; /* a tuple's, in Reader.items */
    double number;
    Text text;
} Value;

typedef COLUMN(Value) Values;

typedef struct {
    Cursor bytes;
    Values items, remembered, interned;
    CallGraph graph;
    uint32_t time, calls; /* metrics */
    Map functions;        /* by location */
    IdColumn locations;   /* by function */
} Reader;

/* ---- marshal ---- */

/* Returns the type. An object gets its place among the remembered before its contents do. */
static char take_type(Reader *self, size_t *place)
{
    const uint8_t byte = cursor_u8(&self->bytes);
    *place = byte & REMEMBERED ? self->remembered.count : SIZE_MAX;
    if (byte & REMEMBERED)
        column_push(&self->remembered, (Value){ 0 });
    return (char)(byte & ~REMEMBERED);
}

static double take_long(Cursor *bytes)
{
    const int32_t count = (int32_t)cursor_u32(bytes);
    Cursor digits =
        cursor_part(bytes, count < 0 ? 0 - (uint32_t)count : (uint32_t)count, sizeof(uint16_t));
    double number = 0, scale = 1;
    while (cursor_left(&digits)) {
        number += scale * cursor_u16(&digits);
        scale *= 1 << 15;
    }
    return count < 0 ? -number : number;
}

static Value take_earlier(Reader *self, const Values *list)
{
    const uint32_t index = cursor_u32(&self->bytes);
    self->bytes.failed |= index >= list->count;
    return index < list->count ? list->at[index] : (Value){ 0 };
}

static Value take_plain(Reader *self, char type)
{
    Cursor *bytes = &self->bytes;
    switch (type) {
    case 'i': return (Value){ VALUE_NUMBER, .number = (int32_t)cursor_u32(bytes) };
    case 'I': return (Value){ VALUE_NUMBER, .number = (double)(int64_t)cursor_u64(bytes) };
    case 'l': return (Value){ VALUE_NUMBER, .number = take_long(bytes) };
    case 'g': {
        const union {
            uint64_t bits;
            double real;
        } number = { cursor_u64(bytes) };
        return (Value){ VALUE_NUMBER, .number = number.real };
    }
    case 'u':
    case 't':
    case 'a':
    case 'A':
    case 's': return (Value){ VALUE_TEXT, .text = cursor_bytes(bytes, cursor_u32(bytes)) };
    case 'z':
    case 'Z': return (Value){ VALUE_TEXT, .text = cursor_bytes(bytes, cursor_u8(bytes)) };
    case 'r': return take_earlier(self, &self->remembered);
    case 'R': return take_earlier(self, &self->interned);
    default: bytes->failed = true; return (Value){ 0 };
    }
}

static Value remember(Reader *self, char type, size_t place, Value value)
{
    if (place != SIZE_MAX)
        self->remembered.at[place] = value;
    if (type == 't')
        column_push(&self->interned, value);
    return value;
}

static bool is_tuple(char type)
{
    return type == '(' || type == ')';
}

static uint32_t take_count(Reader *self, char type)
{
    return type == '(' ? cursor_u32(&self->bytes) : cursor_u8(&self->bytes);
}

/* Gives a tuple of the next few values, none of which may be a new tuple. */
static Value take_items(Reader *self, uint32_t count)
{
    const Value tuple = { VALUE_TUPLE, (uint32_t)self->items.count, .count = count };
    self->bytes.failed |= count > LONGEST_TUPLE;
    for (uint32_t i = 0; i < count && !self->bytes.failed; i++) {
        size_t place;
        const char type = take_type(self, &place);
        const Value item = remember(self, type, place, take_plain(self, type));
        column_push(&self->items, item);
    }
    return self->bytes.failed ? (Value){ 0 } : tuple;
}

static Value take_value(Reader *self)
{
    size_t place;
    const char type = take_type(self, &place);
    return remember(self, type, place,
                    is_tuple(type) ? take_items(self, take_count(self, type))
                                   : take_plain(self, type));
}

static bool take_dictionary(Reader *self)
{
    size_t place;
    self->bytes.failed |= take_type(self, &place) != '{';
    return !self->bytes.failed;
}

/* Whether a dictionary goes on. */
static bool has_entry(Reader *self)
{
    Cursor ahead = self->bytes;
    if (cursor_u8(&ahead) != '0')
        return !self->bytes.failed;
    self->bytes = ahead;
    return false;
}

static Value item_of(const Reader *self, Value tuple, uint32_t index)
{
    return tuple.kind == VALUE_TUPLE && index < tuple.count ? self->items.at[tuple.first + index]
                                                            : (Value){ 0 };
}

/* ---- The profile ---- */

enum { KEY_FILE, KEY_LINE, KEY_NAME, KEY_ITEMS };
enum { ALL_CALLS = 1, OWN_TIME, WHOLE_TIME, FIGURES };

static Value take_key(Reader *self)
{
    const Value key = take_value(self);
    self->bytes.failed |= key.count != KEY_ITEMS ||
                          item_of(self, key, KEY_FILE).kind != VALUE_TEXT ||
                          item_of(self, key, KEY_LINE).kind != VALUE_NUMBER ||
                          item_of(self, key, KEY_NAME).kind != VALUE_TEXT;
    return key;
}

static uint32_t function_of(Reader *self, Value key)
{
    Builder *builder = self->graph.builder;
    const Text file = item_of(self, key, KEY_FILE).text;
    const int64_t line = round_to_int(item_of(self, key, KEY_LINE).number);
    Location location = { .name = builder_string(builder, item_of(self, key, KEY_NAME).text) };
    if (text_is(file, "~")) {
        location.object = builder_object(
            builder, (Object){ .name = builder_string(builder, TEXT("[built-in]")) });
    } else {
        location.file = builder_string(builder, file);
        location.first_line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
    }
    const LocationId id = builder_location(builder, &location);
    const uint32_t function = map_intern(&self->functions, id, 0, self->locations.count);
    if (function == self->locations.count)
        column_push(&self->locations, id);
    return function;
}

static void add_cost(Reader *self, uint32_t function, uint32_t callee, uint32_t metric,
                     double value)
{
    const GraphCost cost = { function, callee, self->locations.at[function] };
    call_graph_add(&self->graph, call_graph_cost(&self->graph, cost), metric, round_to_int(value));
}

static void read_entry(Reader *self)
{
    const Value key = take_key(self);
    size_t place;
    const char type = take_type(self, &place);
    self->bytes.failed |= !is_tuple(type) || take_count(self, type) != FIGURES + 1;
    const Value figures = take_items(self, FIGURES);
    if (!take_dictionary(self))
        return;
    const uint32_t function = function_of(self, key);
    const double calls = item_of(self, figures, ALL_CALLS).number;
    add_cost(self, function, NO_ID, self->time, item_of(self, figures, OWN_TIME).number * BILLION);
    add_cost(self, function, NO_ID, self->calls, calls);
    while (has_entry(self)) {
        const Value caller = take_key(self), call = take_value(self);
        const double time = call.kind == VALUE_TUPLE ? item_of(self, call, WHOLE_TIME).number
                                                     : item_of(self, figures, WHOLE_TIME).number *
                                                           call.number / MAX(calls, 1);
        if (!self->bytes.failed)
            add_cost(self, function_of(self, caller), function, self->time, time * BILLION);
    }
}

static void reader_free(Reader *self)
{
    column_free(&self->items);
    column_free(&self->remembered);
    column_free(&self->interned);
    map_free(&self->functions);
    column_free(&self->locations);
}

/* There is no magic number, but little else begins as a dictionary with such a key. */
static Match detect(Text head)
{
    Reader reader = { .bytes = cursor_on(head, false) };
    if (take_dictionary(&reader))
        take_key(&reader);
    reader_free(&reader);
    return reader.bytes.failed ? MATCH_NO : MATCH_SURE;
}

static bool read_pstats(Input *input, Error *error)
{
    Buffer file = { 0 };
    const bool is_read = stream_read_all(input->stream, UINT32_MAX, &file, error);
    Reader reader = { .bytes = cursor_on(buffer_text(&file), false),
                      .graph.builder = input->builder };
    reader.time = call_graph_metric(&reader.graph, TEXT("time"), UNIT_NANOSECONDS);
    reader.calls = call_graph_metric(&reader.graph, TEXT("calls"), UNIT_COUNT);
    input->builder->trace->metrics.at[reader.graph.metrics.at[reader.calls]].flags |=
        METRIC_DERIVED;
    if (is_read && take_dictionary(&reader))
        while (has_entry(&reader))
            read_entry(&reader);
    builder_warn(input->builder, WARNING_ERROR, reader.bytes.failed,
                 "the profile is cut off or damaged: the functions after that are missing");
    const bool has_any = reader.locations.count > 0;
    call_graph_finish(&reader.graph, builder_new_thread(input->builder, NO_ID, NO_NUMBER));
    reader_free(&reader);
    buffer_free(&file);
    return is_read &&
           (has_any || fail(error, "this Python profile ends before its first function"));
}

const Format pstats_format = { .name = "pstats", .detect = detect, .read = read_pstats };

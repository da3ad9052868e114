/* Reading a trace event by its shape gives what reading it in full does. */
#include "base/alloc.h"
#include "formats/chrome/glance.h"
#include "formats/chrome/shapes.h"
#include "support/unit.h"

/* A # stands for a value that is mostly a number, and a $ for one that is mostly a string. */
static const char *const templates[] = {
    ",\n{\"ph\":\"X\",\"cat\":$,\"name\":$,\"pid\":#,\"tid\":#,\"ts\":#,\"dur\":#}",
    ",\n{\"ph\":\"X\",\"cat\":$,\"name\":$,\"pid\":#,\"tid\":#,\"ts\":#,\"dur\":#,\"args\":{\"a\":#"
    "}}",
    "\n{\"id\":#,\"name\":$,\"pid\":#,\"ts\":#,\"dur\":#,\"ph\":1,\"args\":{\"hhash\":$,\"fhash\":$"
    ","
    "\"ret\":#,\"cmd_hash\":#}}",
    "\n{\"pid\":\"#\",\"ts\":\"#\",\"dur\":\"#\",\"ph\":\"X\",\"args\":{\"hhash\":#,\"hostname\":$,"
    "\"fname\":$}}",
    ",\n  {\n    \"ph\": \"X\", \"name\": $, \"tid\": #,\n    \"ts\": # , \"dur\": #,\n    "
    "\"args\": "
    "{\n      \"A key that is longer than any lead\": [[#, #], [], {\"b\": $}]\n    }\n  }",
    ",{\"args\":{\"data\":{\"url\":$}},\"dur\":#,\"name\":$,\"ph\":\"X\",\"tdur\":#,\"ts\":#,"
    "\"tts\":#}",
    ",{\"args\":{\"value\":#},\"id\":$,\"name\":$,\"ph\":\"C\",\"ts\":#}",
    ",{\"args\":{\"data\":#},\"name\":$,\"ph\":\"I\",\"s\":$,\"ts\":#}",
    ",{\"ph\":\"C\",\"name\":$,\"ts\":#,\"args\":{\"dft_cnt\":#,\"hhash\":$}}",
    ",{\"ph\":\"M\",\"name\":$,\"pid\":#,\"args\":{\"name\":$}}",
    "][{\"ph\":\"b\",\"id2\":{\"local\":$},\"scope\":$,\"ts\":#,\"args\":#}",
    ",{\"ph\":\"f\",\"id\":#,\"bp\":$,\"cat\":$,\"ts\":#,\"other\":#}",
    ",{\"ph\":\"B\",\"ts\":#,\"bind_id\":#,\"flow_in\":#,\"ts\":#}",
    ",{\"ph\":\"O\",\"args\":{\"snapshot\":#}}",
    ",{\"ph\":\"E\",\"ts\":#,\"args\":{}}",
};

static const char *const odd_values[] = {
    "-1",
    "-0",
    "007",
    "1.",
    "1.5",
    "2.25",
    "0.125",
    "3.0625",
    "1e3",
    "-2.5E-1",
    ".5",
    "-",
    "",
    " 4",
    "4\t",
    "NaN",
    "null",
    "true",
    "[]",
    "[1]",
    "{}",
    "{\"a\":1}",
    "\"\"",
    "\"12\"",
    "\"1.5\"",
    "\"e\"",
    "\"p\"",
    "\"a\\\"b\"",
    "\"\\u0041\"",
    "\"a\\\\\"",
    "\"CpuProfile\"",
    "\"x",
    "9223372036854775",
    "9223372036854776",
    "9223372036854775.808",
    "4611686018427388",
    "18446744073709551615",
};

static void add_value(Buffer *text, char kind, uint64_t *seed)
{
    if (!random_below(seed, 12)) {
        buffer_add(text, text_of(odd_values[random_below(seed, COUNT_OF(odd_values))]));
        return;
    }
    const uint64_t longest = kind == '#' ? 21 : random_below(seed, 20) ? 40 : 600;
    const uint64_t size = 1 + random_below(seed, random_below(seed, 2) ? 2 : longest);
    const uint64_t variety = random_below(seed, 2) ? 2 : 10;
    buffer_add(text, text_of(kind == '$' ? "\"" : ""));
    for (uint64_t i = 0; i < size; i++)
        buffer_add_char(text, (char)((kind == '#' ? '0' : 'a') + random_below(seed, variety)));
    buffer_add(text, text_of(kind == '$' ? "\"" : ""));
}

static void add_event(Buffer *text, uint64_t *seed)
{
    static const char damage[] = "\"\\{}[],: 0x";
    const size_t start = text->count;
    for (const char *at = templates[random_below(seed, COUNT_OF(templates))]; *at; at++)
        if (*at == '#' || *at == '$')
            add_value(text, *at, seed);
        else
            buffer_add_char(text, *at);
    const size_t place = start + 4 + random_below(seed, text->count - start - 4);
    if (!random_below(seed, 30))
        buffer_cut(text, place);
    else if (!random_below(seed, 30) && memchr(text->at + start, '{', place - start))
        text->at[place] = damage[random_below(seed, sizeof damage)];
}

static void assert_same_event(const ChromeEvent *a, const ChromeEvent *b)
{
    assert_true(a->phase == b->phase && a->flags == b->flags && a->id == b->id);
    assert_true(a->ts == b->ts && a->dur == b->dur && a->pid == b->pid && a->tid == b->tid);
    assert_true(a->thread_ts == b->thread_ts && a->thread_dur == b->thread_dur);
    assert_true(a->name == b->name && a->category == b->category && a->host == b->host);
    assert_true(a->flow_id == b->flow_id && a->references == b->references);
    if (a->phase == PHASE_METADATA || a->phase == PHASE_SAMPLE)
        assert_true(text_equal(a->raw_args, b->raw_args));
}

#define BYTES(column) ((Text){ (const char *)(column).at, (column).count * sizeof *(column).at })

static void assert_same_batch(const Batch *a, const Batch *b)
{
    assert_true(text_equal(BYTES(a->args), BYTES(b->args)));
    assert_true(text_equal(BYTES(a->references), BYTES(b->references)));
    assert_true(a->rows.count == b->rows.count && a->events.count == b->events.count);
    assert_int_equal(a->unsupported, b->unsupported);
    for (size_t i = 0; i < a->events.count; i++)
        assert_same_event(&a->events.at[i], &b->events.at[i]);
    if (a->rows.count) {
        const ChromeEvent one = chrome_batch_row_event(a, a->rows.at),
                          other = chrome_batch_row_event(b, b->rows.at);
        assert_same_event(&one, &other);
    }
}

typedef struct {
    EventReader reader;
    Shapes *shapes;
    Batch in_full, by_shape;
} Readers;

/* Whether the event's shape was known. The text lies on the heap with just the padding that is
 * promised, so that a sanitizer sees any read beyond that. */
static bool read_both_ways(Readers *readers, Text event)
{
    char *copy = alloc_zeroed(SHAPES_MARGIN + event.size + SHAPES_PADDING, 1);
    event.at = memcpy(copy + SHAPES_MARGIN, event.at, event.size);
    const Text text = { copy, SHAPES_MARGIN + event.size };
    chrome_batch_clear(&readers->in_full);
    chrome_batch_clear(&readers->by_shape);
    const size_t end =
        shapes_read(readers->shapes, text, SHAPES_MARGIN, SHAPES_MARGIN + 1, &readers->by_shape);
    const size_t brace = text_find_char(event, '{');
    Json json = json_on(text_from(event, brace == TEXT_NOT_FOUND ? brace : brace + 1));
    const bool is_taken = event_read(&readers->reader, &json, &readers->in_full) == EVENT_TAKEN;
    if (end > SHAPES_MARGIN) {
        assert_true(is_taken && json.at == copy + end);
        assert_same_batch(&readers->in_full, &readers->by_shape);
    } else {
        assert_same_batch(&readers->by_shape, &(Batch){ 0 });
        if (is_taken)
            shapes_learn(readers->shapes, text_head(event, (size_t)(json.at - event.at)));
    }
    free(copy);
    return end > SHAPES_MARGIN;
}

/* How many of the events had a known shape. */
static size_t read_events(bool dftracer, void (*add)(Buffer *, uint64_t *), size_t count)
{
    StringPool *strings = string_pool_new();
    Readers readers = { .reader = event_reader_start(strings, dftracer) };
    readers.shapes = shapes_new(&readers.reader);
    Buffer text = { 0 };
    uint64_t seed = 1 + dftracer;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_cut(&text, 0);
        add(&text, &seed);
        known += read_both_ways(&readers, buffer_text(&text));
    }
    buffer_free(&text);
    chrome_batch_free(&readers.in_full);
    chrome_batch_free(&readers.by_shape);
    shapes_free(readers.shapes);
    event_reader_free(&readers.reader);
    string_pool_free(strings);
    return known;
}

TEST(shapes_agree_with_the_reader_on_odd_and_damaged_events)
{
    enum { EVENTS = 60000 };
    assert_true(read_events(false, add_event, EVENTS) > EVENTS / 4);
    assert_true(read_events(true, add_event, EVENTS) > EVENTS / 4);
}

/* Each shape comes 40 times, and some have more values or hashes than a shape can hold. */
static void add_passing_event(Buffer *text, uint64_t *seed)
{
    const unsigned shape = (unsigned)((*seed)++ / 40);
    buffer_printf(text, ",{\"ph\":\"X\",\"ts\":1,\"dur\":2,\"args\":{\"key%u\":[0", shape / 8);
    for (unsigned i = 0; i < (shape % 50 ? shape * 37 % 120 : 1100); i++)
        buffer_printf(text, ",%u", i);
    buffer_add_char(text, ']');
    for (unsigned i = 0; i < shape % 11; i++)
        buffer_printf(text, ",\"f%u_hash\":\"h\"", i);
    buffer_add(text, TEXT("}}"));
}

TEST(new_shapes_are_learnt_after_the_tree_has_filled)
{
    const size_t early = read_events(true, add_passing_event, 15000);
    assert_true(read_events(true, add_passing_event, 20000) > early + 1000);
}

/* The other tests reach it only on a processor without wider registers. */
TEST(the_portable_comparison_finds_each_difference)
{
    const char bytes[GLANCE_SIZE] = "a text that is long enough";
    for (unsigned i = 0; i < GLANCE_SIZE; i++) {
        char other[GLANCE_SIZE];
        memcpy(other, bytes, sizeof other);
        other[i] = (char)(other[i] ^ 1 << i % 8);
        assert_int_equal(glance_compare(bytes, other), ~(1u << i));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_agree_with_the_reader_on_odd_and_damaged_events),
        cmocka_unit_test(new_shapes_are_learnt_after_the_tree_has_filled),
        cmocka_unit_test(the_portable_comparison_finds_each_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The short cuts of the Perfetto reader agree with the plain ways, on damaged input too. */
#include "base/wire.h"
#include "formats/ftrace/atrace.h"
#include "support/unit.h"

static size_t make_marker(uint64_t *seed, char *bytes)
{
    static const char odd[] = "BEC|||0123456789/:\n\n\t\0 x\xB0\xB9\xCA\xFF";
    size_t size = 0;
    bytes[size++] = random_below(seed, 2) ? 'B' : 'E';
    bytes[size++] = '|';
    for (uint64_t digits = random_below(seed, 11); digits--;)
        bytes[size++] = (char)('0' + random_below(seed, 10));
    for (uint64_t letters = random_below(seed, 4), i = 0; i < letters; i++)
        bytes[size++] = "|ab"[i];
    if (random_below(seed, 2))
        bytes[size++] = '\n';
    for (size_t i = 0; i < size + MARKER_REACH; i++)
        if (i >= size || !random_below(seed, 12))
            bytes[i] = odd[random_below(seed, sizeof odd - 1)];
    return size;
}

TEST(a_skimmed_marker_is_the_decoded_one)
{
    StringPool *pool = string_pool_new();
    StringCache *strings = string_cache_new(pool);
    EventList events = { 0 };
    unsigned skimmed = 0;
    for (uint64_t round = 0, seed = 1; round < 200000; round++, events.count = 0) {
        char bytes[32];
        const Text marker = { bytes, make_marker(&seed, bytes) };
        SliceMarker slice;
        if (!atrace_skim(marker, &slice))
            continue;
        skimmed++;
        assert_int_equal(atrace_decode(marker, 1, 2, strings, &events), MARKER_READ);
        assert_int_equal(events.count, 1);
        assert_int_equal(events.at->kind, slice.is_end ? EVENT_MARK_END : EVENT_MARK_BEGIN);
        assert_int_equal(events.at->pid, slice.pid);
        assert_int_equal(events.at->name,
                         slice.is_end ? 0 : string_cache_intern(strings, slice.name));
    }
    assert_true(HOST_IS_BIG_ENDIAN || skimmed > 50000);
    column_free(&events);
    string_cache_free(strings);
    string_pool_free(pool);
}

static Cursor make_message(uint64_t *seed, char *bytes, size_t room)
{
    static const char usual[] = "\x08\x08\x12\x12\x10\x00\x01\x02\x7F\x80\x81\xFF";
    const size_t size = random_below(seed, room + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = random_below(seed, 8) ? usual[random_below(seed, sizeof usual - 1)]
                                         : (char)random_below(seed, 256);
    return wire_message((Text){ bytes, size });
}

static void assert_same_place(const Cursor *a, const Cursor *b)
{
    assert_ptr_equal(a->at, b->at);
    assert_int_equal(a->failed, b->failed);
}

TEST(short_varints_are_varints)
{
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        char bytes[12];
        Cursor quick = make_message(&seed, bytes, sizeof bytes), plain = quick;
        assert_int_equal(wire_varint(&quick), cursor_varint(&plain));
        assert_same_place(&quick, &plain);
    }
}

TEST(expecting_fields_changes_nothing)
{
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        char bytes[24];
        Cursor quick = make_message(&seed, bytes, sizeof bytes), plain = quick;
        for (WireField a, b; wire_take(&quick, 1, WIRE_VARINT, &a) ||
                             wire_take(&quick, 2, WIRE_BYTES, &a) || wire_next(&quick, &a);) {
            b = (WireField){ 0 };
            assert_true(wire_next(&plain, &b));
            assert_true(a.number == b.number && a.type == b.type && a.value == b.value);
            assert_true(a.bytes.at == b.bytes.at && a.bytes.size == b.bytes.size);
        }
        assert_false(wire_next(&plain, &(WireField){ 0 }));
        assert_same_place(&quick, &plain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_skimmed_marker_is_the_decoded_one),
        cmocka_unit_test(short_varints_are_varints),
        cmocka_unit_test(expecting_fields_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

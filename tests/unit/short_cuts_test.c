/* The short cuts of the Perfetto reader agree with the plain ways, on damaged input too. */
#include "formats/perfetto/short_cuts.h"

#include "base/varint.h"
#include "formats/ftrace/atrace.h"
#include "formats/perfetto/bundle.h"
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

/* ---- Whole packets and events. One that is decoded alone has no room for a short cut. ---- */

enum { MESSAGES = 3000 };

static void put_number(Buffer *message, uint32_t number, WireType type, uint64_t value)
{
    uint8_t bytes[2 * LONGEST_VARINT];
    const uint8_t *end = put_varint(put_varint(bytes, number << 3 | type), value);
    buffer_add(message, (Text){ (const char *)bytes, (size_t)(end - bytes) });
}

static void put_random(Buffer *message, uint32_t number, uint64_t *seed)
{
    const uint64_t bits = random_below(seed, UINT32_MAX) << 32 | random_below(seed, UINT32_MAX);
    put_number(message, number, WIRE_VARINT, bits >> random_below(seed, 64));
}

/* Nests `inner`, sometimes damaged, and frees it. */
static void put_message(Buffer *message, uint32_t number, Buffer *inner, uint64_t *seed)
{
    if (inner->count && !random_below(seed, 20))
        inner->at[random_below(seed, inner->count)] = (char)random_below(seed, 256);
    if (inner->count && !random_below(seed, 50))
        inner->count--;
    put_number(message, number, WIRE_BYTES, inner->count);
    buffer_add(message, buffer_text(inner));
    buffer_free(inner);
}

static void put_packet(Buffer *file, uint64_t *seed)
{
    static const uint32_t numbers[] = { PACKET_TIMESTAMP,       PACKET_SEQUENCE,
                                        PACKET_FLAGS,           PACKET_CLOCK,
                                        PACKET_TRUSTED_UID,     PACKET_TRUSTED_PID,
                                        PACKET_PREVIOUS_DROPPED };
    Buffer packet = { 0 }, event = { 0 };
    put_number(&event, FIELD_TYPE, WIRE_VARINT, random_below(seed, 5));
    if (random_below(seed, 2))
        put_random(&event, random_below(seed, 2) ? FIELD_NAME_IID : FIELD_TRACK, seed);
    for (uint64_t i = 0, count = 1 + random_below(seed, 5), at = random_below(seed, count);
         i < count; i++) {
        if (i == at)
            put_message(&packet, PACKET_TRACK_EVENT, &event, seed);
        else
            put_random(&packet, numbers[random_below(seed, COUNT_OF(numbers))], seed);
    }
    put_message(file, 1, &packet, seed);
}

static void assert_same_packet(const Packet *a, const Packet *b)
{
    assert_true(a->timestamp == b->timestamp && a->sequence == b->sequence && a->clock == b->clock);
    assert_true(a->payload == b->payload && a->flags == b->flags);
    assert_true(text_equal((Text){ a->bytes, a->size }, (Text){ b->bytes, b->size }));
    assert_true(a->gist.type == b->gist.type && a->gist.name_iid == b->gist.name_iid);
    assert_true(a->gist.field_count == b->gist.field_count && a->gist.has_more == b->gist.has_more);
}

TEST(packets_together_are_as_each_alone)
{
    StringPool *pool = string_pool_new();
    StringCache *strings = string_cache_new(pool);
    Piece together = { 0 }, alone = { 0 };
    for (uint64_t i = 0, seed = 1; i < MESSAGES; i++)
        put_packet(&together.bytes, &seed);
    piece_decode(&together, strings);
    size_t count = 0, malformed = 0;
    for (uint64_t i = 0, seed = 1; i < MESSAGES; i++, buffer_cut(&alone.bytes, 0)) {
        put_packet(&alone.bytes, &seed);
        piece_decode(&alone, strings);
        malformed += alone.malformed;
        assert_true(count + alone.packets.count <= together.packets.count);
        if (alone.packets.count)
            assert_same_packet(alone.packets.at, &together.packets.at[count++]);
    }
    assert_int_equal(count, together.packets.count);
    assert_int_equal(malformed, together.malformed);
    assert_in_range(malformed, 10, MESSAGES / 10);
    piece_free(&together);
    piece_free(&alone);
    string_cache_free(strings);
    string_pool_free(pool);
}

static void put_print(Buffer *bundle, uint64_t *seed)
{
    Buffer event = { 0 }, print = { 0 }, text = { 0 };
    char marker[32];
    buffer_add(&text, (Text){ marker, make_marker(seed, marker) });
    if (!random_below(seed, 4))
        put_random(&print, PRINT_ADDRESS, seed);
    put_message(&print, PRINT_TEXT, &text, seed);
    put_random(&event, FTRACE_TIME, seed);
    put_random(&event, FTRACE_TID, seed);
    if (!random_below(seed, 4))
        put_random(&event, FTRACE_FLAGS, seed);
    put_message(&event, FTRACE_PRINT, &print, seed);
    put_message(bundle, BUNDLE_EVENT, &event, seed);
}

/* Signs of life depend on the events before. */
static void drop_signs_of_life(EventList *events)
{
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++)
        if (events->at[i].kind != EVENT_SIGN_OF_LIFE)
            events->at[kept++] = events->at[i];
    events->count = kept;
}

TEST(markers_together_are_as_each_alone)
{
    StringPool *pool = string_pool_new();
    StringCache *strings = string_cache_new(pool);
    Piece together = { 0 }, alone = { 0 };
    int64_t latest = 0;
    for (uint64_t i = 0, seed = 1; i < MESSAGES; i++, buffer_cut(&alone.bytes, 0)) {
        put_print(&alone.bytes, &seed);
        bundle_decode(&alone, buffer_text(&alone.bytes), strings);
        latest = MAX(latest, column_last(&alone.bundles)->latest);
        buffer_add(&together.bytes, buffer_text(&alone.bytes));
    }
    bundle_decode(&together, buffer_text(&together.bytes), strings);
    drop_signs_of_life(&together.events);
    drop_signs_of_life(&alone.events);
    assert_in_range(alone.events.count, MESSAGES / 4, MESSAGES);
    assert_int_equal(together.events.count, alone.events.count);
    assert_memory_equal(together.events.at, alone.events.at,
                        alone.events.count * sizeof(SystemEvent));
    assert_memory_equal(&together.tally, &alone.tally, sizeof alone.tally);
    assert_int_equal(together.bundles.at->latest, latest);
    piece_free(&together);
    piece_free(&alone);
    string_cache_free(strings);
    string_pool_free(pool);
}

TEST(a_head_is_the_bit_fields)
{
    const SystemEvent event = { .head = event_head(45, true, EVENT_PLACES - 2) };
    assert_true(event.kind == 45 && event.flag && event.place == EVENT_PLACES - 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_skimmed_marker_is_the_decoded_one),
        cmocka_unit_test(short_varints_are_varints),
        cmocka_unit_test(expecting_fields_changes_nothing),
        cmocka_unit_test(packets_together_are_as_each_alone),
        cmocka_unit_test(markers_together_are_as_each_alone),
        cmocka_unit_test(a_head_is_the_bit_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

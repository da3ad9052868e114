/* Cuts the data sections of a perf.data file into records. */
#include "formats/perf/records.h"

#include "base/alloc.h"

enum {
    READ_SIZE = 128 << 10, /* small enough to stay in the processor's cache */
    BREVITY_AFTER_SKIP = 5,
    LARGEST_RECORD = 256 << 20,
    TRACING_RECORD_SIZE = 16,
};

static size_t window_left(const PerfWindow *window)
{
    return window->bytes.count - window->at;
}

static Cursor window_cursor(const PerfWindow *window, bool big_endian)
{
    const Text all = { (const char *)window->bytes.at, window->bytes.count };
    return cursor_on(text_from(all, window->at), big_endian);
}

/* Drops what was consumed, and gives the place for `size` more bytes. */
static uint8_t *window_room(PerfWindow *window, size_t size)
{
    const size_t left = window_left(window);
    if (window->at)
        memmove(window->bytes.at, window->bytes.at + window->at, left);
    window->bytes.count = left;
    window->at = 0;
    column_reserve(&window->bytes, left + size);
    return window->bytes.at + left;
}

static const PerfExtent *current_part(const PerfRecords *records)
{
    return &records->parts->at[records->part];
}

static uint64_t part_left(const PerfRecords *records)
{
    return current_part(records)->size - records->consumed;
}

/* Whether the next `size` stored bytes exist; if so they are in the window. */
static bool need(PerfRecords *records, uint64_t size)
{
    const size_t held = window_left(&records->plain);
    if (size <= held)
        return true;
    if (size > part_left(records) || size > LARGEST_RECORD)
        return false;
    const PerfExtent *part = current_part(records);
    const size_t usual = (size_t)READ_SIZE >> records->brevity;
    const size_t wanted = (size_t)MIN(MAX(size, usual), part_left(records)) - held;
    records->brevity -= records->brevity > 0;
    uint8_t *room = window_room(&records->plain, wanted);
    records->plain.bytes.count +=
        stream_read_at(part->stream, part->offset + records->consumed + held, room, wanted);
    return size <= window_left(&records->plain);
}

static void consume(PerfRecords *records, uint64_t size)
{
    records->plain.at += (size_t)MIN(size, window_left(&records->plain));
    records->consumed += size;
    records->passed += size;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static uint64_t payload_size(const PerfRecord *record)
{
    Cursor body = record->body;
    if (record->type == RECORD_AUXTRACE)
        return cursor_u64(&body);
    if (record->type == RECORD_TRACING_DATA && record->whole.size <= TRACING_RECORD_SIZE)
        return (cursor_u32(&body) + UINT64_C(7)) & ~UINT64_C(7);
    return 0;
}

static bool peek_stored(PerfRecords *records, PerfRecord *record)
{
    Cursor bytes = window_cursor(&records->plain, records->big_endian);
    return perf_record_take(&bytes, record);
}

static bool next_stored(PerfRecords *records, PerfRecord *record)
{
    while (!peek_stored(records, record)) {
        if (!need(records, RECORD_HEADER_SIZE))
            return false;
        const size_t size =
            perf_record_header(window_cursor(&records->plain, records->big_endian), record);
        if (size < RECORD_HEADER_SIZE || !need(records, size))
            return false;
    }
    const size_t size = record->whole.size;
    const uint64_t payload = payload_size(record);
    if (payload > part_left(records) - size)
        return false;
    if (record->type == RECORD_TRACING_DATA) {
        if (!need(records, size + payload) || !peek_stored(records, record))
            return false;
        record->body.end += payload;
    }
    const PerfExtent *part = current_part(records);
    records->stored = (PerfExtent){ part->stream, part->offset + records->consumed, size };
    consume(records, size + payload);
    return true;
}

static void give_up(PerfRecords *records, uint64_t size)
{
    if (!records->unread)
        records->unread_from = current_part(records)->offset + records->consumed;
    records->unread += size;
}

/* Each file of a directory has a compressed stream of its own. */
static void end_part(PerfRecords *records)
{
    give_up(records, part_left(records) + window_left(&records->inflated));
    records->plain.at = records->plain.bytes.count;
    records->inflated.at = records->inflated.bytes.count;
    if (records->codec)
        codec_free(records->codec);
    records->codec = NULL;
    records->consumed = 0;
    records->part++;
}

static void begin_compressed(PerfRecords *records, const PerfRecord *record)
{
    records->repacked = true;
    if (records->codec_error.message[0])
        return;
    if (!records->codec && !(records->codec = codec_new(CODEC_ZSTD, &records->codec_error)))
        return;
    Cursor body = record->body;
    const uint64_t claimed = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : UINT64_MAX;
    records->compressed = cursor_bytes(&body, MIN(claimed, cursor_left(&body)));
    records->codec_has_more = true;
}

static void stop_inflating(PerfRecords *records)
{
    if (!records->codec_error.message[0])
        fail(&records->codec_error, "the compressed data is damaged");
    records->inflated.at = records->inflated.bytes.count;
    records->codec_has_more = false;
}

static bool next_inflated(PerfRecords *records, PerfRecord *record)
{
    PerfWindow *window = &records->inflated;
    for (;;) {
        Cursor bytes = window_cursor(window, records->big_endian);
        if (perf_record_take(&bytes, record)) {
            window->at += record->whole.size;
            return true;
        }
        const size_t size = perf_record_header(bytes, record);
        if (window_left(window) >= RECORD_HEADER_SIZE &&
            (size < RECORD_HEADER_SIZE || size > LARGEST_RECORD))
            stop_inflating(records);
        if (!records->codec_has_more)
            return false;

        size_t written = 0;
        char *room = (char *)window_room(window, READ_SIZE);
        const size_t before = records->compressed.size;
        const CodecStatus status =
            codec_run(records->codec, &records->compressed, room, READ_SIZE, &written);
        records->expanded += written;
        records->refused = !codec_check_ratio(CODEC_ZSTD, records->passed, records->expanded,
                                              &records->codec_error);
        if (status == CODEC_DAMAGED || records->refused) {
            stop_inflating(records);
            return false;
        }
        window->bytes.count += written;
        records->codec_has_more = written || records->compressed.size < before;
    }
}

static bool next_whole_or_split(PerfRecords *records, PerfRecord *record)
{
    while (records->part < records->parts->count) {
        if (records->codec && next_inflated(records, record))
            return true;
        if (records->refused)
            return false;
        if (!next_stored(records, record))
            end_part(records);
        else if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
            begin_compressed(records, record);
        else
            return true;
    }
    return false;
}

bool perf_records_next(PerfRecords *records, PerfRecord *record)
{
    records->joined.count = 0;
    while (next_whole_or_split(records, record)) {
        if (record->type != RECORD_SPLIT && record->type != RECORD_SPLIT_END)
            return true;
        records->repacked = true;
        if (record->type == RECORD_SPLIT) {
            if (records->joined.count < LARGEST_RECORD)
                buffer_add(&records->joined, text_from(record->whole, RECORD_HEADER_SIZE));
            continue;
        }
        Cursor joined = cursor_on(buffer_text(&records->joined), records->big_endian);
        if (perf_record_take(&joined, record))
            return true;
        give_up(records, records->joined.count);
        records->joined.count = 0;
    }
    return false;
}

PerfExtent perf_records_rest(const PerfRecords *records)
{
    if (records->repacked || records->part >= records->parts->count)
        return (PerfExtent){ 0 };
    const PerfExtent *part = current_part(records);
    return (PerfExtent){ part->stream, part->offset + records->consumed, part_left(records) };
}

/* One skip is likely to be followed by another, before which little needs to be read. */
void perf_records_skip(PerfRecords *records, uint64_t size)
{
    consume(records, size);
    records->brevity = BREVITY_AFTER_SKIP;
}

void perf_records_free(PerfRecords *records)
{
    if (records->codec)
        codec_free(records->codec);
    column_free(&records->plain.bytes);
    column_free(&records->inflated.bytes);
    buffer_free(&records->joined);
}

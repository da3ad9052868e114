/* Finds the events, the data and the feature sections of a perf.data file. */
#include "formats/perf/header.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "formats/perf/tracepoints.h"

enum { WORD = 8, FEATURE_WORDS = FEATURE_COUNT / 64 };

typedef struct {
    uint64_t offset, size;
} Section;

/* Reads sections, and no more bytes in all than the file has, however they overlap. */
typedef struct {
    const Stream *stream;
    bool big_endian;
    uint64_t allowance;
} SectionReader;

static Section take_section(Cursor *cursor)
{
    const uint64_t offset = cursor_u64(cursor);
    return (Section){ offset, cursor_u64(cursor) };
}

/* The cursor has already failed if the section is not all in the file. */
static Cursor read_section(SectionReader *reader, Section section, ByteColumn *bytes)
{
    const uint64_t file_size = stream_size(reader->stream);
    size_t size = 0;
    if (section.offset <= file_size && section.size <= file_size - section.offset &&
        section.size <= reader->allowance) {
        reader->allowance -= section.size;
        column_reserve(bytes, (size_t)section.size);
        size = stream_read_at(reader->stream, section.offset, bytes->at, (size_t)section.size);
    }
    Cursor cursor = cursor_on((Text){ (const char *)bytes->at, size }, reader->big_endian);
    cursor.failed = size != section.size;
    return cursor;
}

static void read_events(PerfHeader *header, SectionReader *reader, Section section,
                        uint64_t entry_size)
{
    ByteColumn entry_bytes = { 0 }, id_bytes = { 0 };
    Cursor entries = read_section(reader, section, &entry_bytes);
    while (entry_size >= SMALLEST_ATTR_SIZE + SECTION_SIZE && cursor_left(&entries) >= entry_size) {
        const Cursor attr = cursor_part(&entries, entry_size - SECTION_SIZE, 1);
        perf_events_add(&header->events, attr,
                        read_section(reader, take_section(&entries), &id_bytes));
    }
    column_free(&entry_bytes);
    column_free(&id_bytes);
}

/* The mask is an array of longs, so a 32-bit big-endian machine swaps the halves of each word.
 * Every recorder names its host, which shows whether that happened. */
static void read_feature_mask(Cursor *cursor, bool big_endian, uint64_t mask[FEATURE_WORDS])
{
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        mask[i] = cursor_u64(cursor);
    if (big_endian && !(mask[0] >> FEATURE_HOST & 1) && mask[0] >> (32 + FEATURE_HOST) & 1)
        for (size_t i = 0; i < FEATURE_WORDS; i++)
            mask[i] = mask[i] << 32 | mask[i] >> 32;
}

static void read_features(PerfHeader *header, SectionReader *reader,
                          const uint64_t mask[FEATURE_WORDS])
{
    ByteColumn bytes = { 0 };
    Section entry = { header->data.offset + header->data.size, SECTION_SIZE };
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(mask[feature / 64] >> feature % 64 & 1))
            continue;
        Cursor place = read_section(reader, entry, &bytes);
        entry.offset += SECTION_SIZE;
        if (!perf_header_wants(feature))
            continue;
        const Cursor section = read_section(reader, take_section(&place), &bytes);
        const bool whole =
            !place.failed && !section.failed && perf_header_feature(header, feature, section);
        builder_warn(header->builder, WARNING_ERROR, !whole,
                     "sections after the samples are damaged or cut off (the first is number %u): "
                     "names and build ids may be missing",
                     feature);
    }
    column_free(&bytes);
}

static void locate_data(PerfHeader *header, Section data)
{
    const uint64_t file_size = stream_size(header->data.stream);
    header->data.offset = MIN(data.offset, file_size);
    const uint64_t held = file_size - header->data.offset;
    header->is_incomplete = data.size == 0 || data.size > held;
    header->data.size = header->is_incomplete ? held : data.size;
    if (data.size == 0)
        builder_warn(header->builder, WARNING_ERROR, 1,
                     "the recorder did not finish this file (it was killed, or still runs): "
                     "the last samples and the build ids are missing");
    else if (data.size > held)
        builder_warn(header->builder, WARNING_ERROR, 1,
                     "the file is cut off after %" PRIu64 " of %" PRIu64 " bytes of records", held,
                     data.size);
}

static bool read_file_header(PerfHeader *header, Cursor fields, Error *error)
{
    const uint64_t entry_size = cursor_u64(&fields);
    const Section attrs = take_section(&fields);
    const Section data = take_section(&fields);
    take_section(&fields);
    uint64_t mask[FEATURE_WORDS];
    read_feature_mask(&fields, header->big_endian, mask);
    if (fields.failed)
        return fail(error, "the perf.data header is cut off");
    header->is_simpleperf = mask[FEATURE_SIMPLEPERF / 64] != 0;
    header->is_directory = mask[0] >> FEATURE_DIRECTORY & 1;

    const Stream *stream = header->data.stream;
    SectionReader reader = { stream, header->big_endian, stream_size(stream) };
    read_events(header, &reader, attrs, entry_size);
    if (!header->events.list.count)
        return fail(error, "the list of events in this perf.data file is damaged or cut off");
    locate_data(header, data);
    if (!header->is_incomplete)
        read_features(header, &reader, mask);
    return true;
}

bool perf_header_read(PerfHeader *header, const Stream *stream, Error *error)
{
    char bytes[FILE_HEADER_SIZE];
    const Text start = { bytes, stream_read_at(stream, 0, bytes, sizeof bytes) };
    header->big_endian = text_starts(start, PERF_MAGIC_BIG_ENDIAN);
    header->data.stream = stream;

    Cursor fields = cursor_on(text_from(start, strlen(PERF_MAGIC)), header->big_endian);
    if (cursor_u64(&fields) != PIPE_HEADER_SIZE)
        return read_file_header(header, fields, error);
    header->data.offset = PIPE_HEADER_SIZE;
    header->data.size = stream_size(stream) - PIPE_HEADER_SIZE;
    return true;
}

static void add_piped_event(PerfHeader *header, Cursor body)
{
    Cursor start = body;
    cursor_skip(&start, sizeof(uint32_t));
    const uint32_t size = cursor_u32(&start);
    const Cursor attr = cursor_part(&body, MAX(size, SMALLEST_ATTR_SIZE), 1);
    if (!attr.failed)
        perf_events_add(&header->events, attr, body);
}

static void name_by_config(PerfHeader *header, Cursor body)
{
    const uint64_t config = cursor_u64(&body);
    map_put(&header->event_names, config, NO_ID,
            builder_string(header->builder, cursor_string(&body)));
}

static void update_event(PerfHeader *header, Cursor body)
{
    const uint64_t what = cursor_u64(&body);
    PerfEvent *event = perf_events_by_id(&header->events, cursor_u64(&body));
    if (event && what == UPDATE_NAME)
        event->name = builder_string(header->builder, cursor_string(&body));
}

static void add_event_ids(PerfHeader *header, Cursor body)
{
    Cursor pairs = cursor_part(&body, cursor_u64(&body), 2 * WORD);
    while (cursor_left(&pairs)) {
        const uint64_t index = cursor_u64(&pairs);
        const uint64_t id = cursor_u64(&pairs);
        if (index < header->events.list.count)
            map_put(&header->events.by_id, id, 0, (uint32_t)index);
    }
}

void perf_header_record(PerfHeader *header, const PerfRecord *record)
{
    Cursor body = record->body;
    header->is_simpleperf |=
        record->type > RECORD_SIMPLEPERF && record->type <= RECORD_SIMPLEPERF_TRACING_DATA;
    switch (record->type) {
    case RECORD_ATTR: add_piped_event(header, body); break;
    case RECORD_EVENT_TYPE: name_by_config(header, body); break;
    case RECORD_EVENT_UPDATE: update_event(header, body); break;
    case RECORD_EVENT_IDS: add_event_ids(header, body); break;
    case RECORD_BUILD_ID: perf_header_build_id(header, record); break;
    case RECORD_TRACING_DATA:
    case RECORD_SIMPLEPERF_TRACING_DATA:
        perf_header_feature(header, FEATURE_TRACING_DATA, body);
        break;
    case RECORD_KALLSYMS:
        simpleperf_files_kallsyms(&header->files, cursor_bytes(&body, cursor_u32(&body)),
                                  header->builder);
        break;
    case RECORD_FEATURE: {
        const uint64_t feature = cursor_u64(&body);
        perf_header_feature(header, feature, body);
        break;
    }
    default: break;
    }
}

/* simpleperf lists names by type and config, without modes; old perf, by config alone. The
 * config of a tracing device holds its options. */
static void name_event(const PerfHeader *header, PerfEvent *event)
{
    StringId by_type = map_get(&header->event_names, event->config, event->type);
    if (by_type == NO_ID && event->type >= EVENT_FIRST_DEVICE)
        by_type = map_get(&header->event_names, 0, event->type);
    const StringId by_config = map_get(&header->event_names, event->config, NO_ID);
    Buffer name = { 0 };
    if (by_type != NO_ID) {
        buffer_add(&name, builder_text(header->builder, by_type));
        if (event->type != EVENT_TRACEPOINT)
            perf_event_add_modes(event, &name);
    } else if (by_config != NO_ID && event->type > EVENT_SOFTWARE) {
        buffer_add(&name, builder_text(header->builder, by_config));
    } else {
        perf_event_standard_name(event, header->is_simpleperf, &name);
    }
    event->name = builder_string(header->builder, buffer_text(&name));
    buffer_free(&name);
}

void perf_header_finish(PerfHeader *header)
{
    PerfEvents *events = &header->events;
    perf_tracepoints_apply(buffer_text(&header->tracing_data), events, header->builder);
    for (size_t i = 0; i < events->list.count; i++)
        if (!events->list.at[i].name)
            name_event(header, &events->list.at[i]);
    perf_events_declare(events, header->builder);
    simpleperf_files_finish(&header->files, header->builder);
}

void perf_header_free(PerfHeader *header)
{
    perf_events_free(&header->events);
    map_free(&header->build_ids);
    map_free(&header->event_names);
    buffer_free(&header->tracing_data);
    simpleperf_files_free(&header->files);
}

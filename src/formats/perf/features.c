/* The feature sections of a perf.data file. */
#include <inttypes.h>

#include "formats/perf/header.h"

typedef void FeatureReader(PerfHeader *header, Cursor *section);

static Text take_string(Cursor *section)
{
    Cursor padded = cursor_part(section, cursor_u32(section), 1);
    return cursor_string(&padded);
}

static Text take_setting(PerfHeader *header, Cursor *section, const char *key)
{
    const Text value = cursor_left(section) ? take_string(section) : TEXT("");
    builder_setting(header->builder, key, value);
    return value;
}

static void read_host(PerfHeader *header, Cursor *section)
{
    header->host = builder_string(header->builder, take_setting(header, section, "host"));
}

static void read_release(PerfHeader *header, Cursor *section)
{
    header->release = builder_string(header->builder, take_setting(header, section, "kernel"));
}

static void read_version(PerfHeader *header, Cursor *section)
{
    const Text version = take_setting(header, section, "recorder version");
    header->is_tracepane = text_starts(version, "tracepane");
}

static void read_cpu(PerfHeader *header, Cursor *section)
{
    take_setting(header, section, "processor");
}

static void read_arch(PerfHeader *header, Cursor *section)
{
    const Text name = take_setting(header, section, "architecture");
    if (text_is(name, "x86_64"))
        header->arch = ARCH_X86_64;
    else if (text_is(name, "aarch64") || text_is(name, "arm64"))
        header->arch = ARCH_ARM64;
    else if (text_starts(name, "arm"))
        header->arch = ARCH_ARM;
    else if (text_ends(name, "86"))
        header->arch = ARCH_X86;
}

static void read_cpu_count(PerfHeader *header, Cursor *section)
{
    cursor_skip(section, sizeof(uint32_t));
    Buffer online = { 0 };
    buffer_printf(&online, "%" PRIu32, cursor_u32(section));
    builder_setting(header->builder, "CPUs", buffer_text(&online));
    buffer_free(&online);
}

static void read_command(PerfHeader *header, Cursor *section)
{
    Buffer line = { 0 };
    for (uint32_t count = cursor_u32(section); count && !section->failed; count--) {
        const Text word = take_string(section);
        if (line.count)
            buffer_add_char(&line, ' ');
        else
            header->is_simpleperf |= text_ends(word, "simpleperf");
        buffer_add(&line, word);
    }
    builder_setting(header->builder, "command", buffer_text(&line));
    buffer_free(&line);
}

static void read_event_names(PerfHeader *header, Cursor *section)
{
    const uint32_t count = cursor_u32(section);
    const uint32_t attr_size = cursor_u32(section);
    for (uint32_t i = 0; i < count && !section->failed; i++) {
        cursor_skip(section, attr_size);
        const uint32_t id_count = cursor_u32(section);
        const Text name = take_string(section);
        Cursor ids = cursor_part(section, id_count, sizeof(uint64_t));
        uint32_t index = id_count ? map_get(&header->events.by_id, cursor_u64(&ids), 0) : NO_ID;
        index = index == NO_ID ? i : index;
        if (index < header->events.list.count && !section->failed)
            header->events.list.at[index].name = builder_string(header->builder, name);
    }
}

StringId perf_build_id(Builder *builder, Text bytes)
{
    Buffer digits = { 0 };
    buffer_add_hex(&digits, text_head(bytes, PERF_BUILD_ID_SIZE));
    const StringId id = builder_string(builder, buffer_text(&digits));
    buffer_free(&digits);
    return id;
}

void perf_header_build_id(PerfHeader *header, const PerfRecord *record)
{
    static const char padding[4] = { 0 };
    Cursor body = record->body;
    cursor_skip(&body, sizeof(int32_t));
    Text id = cursor_bytes(&body, PERF_BUILD_ID_SIZE);
    const size_t size = cursor_u8(&body);
    cursor_skip(&body, sizeof padding - 1);
    const Text path = cursor_string(&body);
    if (record->misc & MISC_BUILD_ID_SIZE)
        id = text_head(id, size);
    else
        while (id.size && memcmp(id.at + id.size - sizeof padding, padding, sizeof padding) == 0)
            id.size -= sizeof padding;

    const StringId hex = perf_build_id(header->builder, id);
    map_put(&header->build_ids, builder_string(header->builder, path), 0, hex);
    if ((record->misc & MISC_MODE_MASK) == MISC_KERNEL &&
        (text_starts(path, KERNEL_MAP_NAME) || text_starts(text_base_name(path), "vmlinu")))
        header->kernel_build_id = hex;
}

static void read_build_ids(PerfHeader *header, Cursor *section)
{
    PerfRecord record;
    while (perf_record_take(section, &record))
        perf_header_build_id(header, &record);
    section->failed = cursor_left(section) >= RECORD_HEADER_SIZE;
}

static void keep_tracing_data(PerfHeader *header, Cursor *section)
{
    buffer_cut(&header->tracing_data, 0);
    buffer_add(&header->tracing_data, cursor_bytes(section, cursor_left(section)));
}

/* Lines of "name,type,config". */
static void read_event_types(PerfHeader *header, Text lines)
{
    while (lines.size) {
        Text line = text_split(&lines, '\n');
        const Text name = text_split(&line, ',');
        int64_t type, config;
        if (text_to_int(text_split(&line, ','), &type) && text_to_int(line, &config))
            map_put(&header->event_names, (uint64_t)config, (uint32_t)type,
                    builder_string(header->builder, name));
    }
}

static void read_meta(PerfHeader *header, Cursor *section)
{
    while (cursor_left(section)) {
        const Text key = cursor_string(section);
        const Text value = cursor_string(section);
        if (text_is(key, "event_type_info")) {
            read_event_types(header, value);
        } else {
            const StringId terminated = builder_string(header->builder, key);
            builder_setting(header->builder, builder_text(header->builder, terminated).at, value);
        }
    }
}

static void read_files(PerfHeader *header, Cursor *section)
{
    simpleperf_files_read(&header->files, section, header->builder);
}

static void read_files2(PerfHeader *header, Cursor *section)
{
    simpleperf_files_read_protobuf(&header->files, section, header->builder);
}

static FeatureReader *const readers[FEATURE_COUNT] = {
    [FEATURE_TRACING_DATA] = keep_tracing_data,
    [FEATURE_BUILD_IDS] = read_build_ids,
    [FEATURE_HOST] = read_host,
    [FEATURE_RELEASE] = read_release,
    [FEATURE_VERSION] = read_version,
    [FEATURE_ARCH] = read_arch,
    [FEATURE_CPU_COUNT] = read_cpu_count,
    [FEATURE_CPU] = read_cpu,
    [FEATURE_COMMAND] = read_command,
    [FEATURE_EVENT_NAMES] = read_event_names,
    [FEATURE_FILES] = read_files,
    [FEATURE_META] = read_meta,
    [FEATURE_FILES2] = read_files2,
};

bool perf_header_wants(uint64_t feature)
{
    return feature < FEATURE_COUNT && readers[feature];
}

bool perf_header_feature(PerfHeader *header, uint64_t feature, Cursor section)
{
    if (perf_header_wants(feature))
        readers[feature](header, &section);
    return !section.failed;
}

/* The sections that describe a recording: its machine, its events and the build ids of its code. */
#include <sys/utsname.h>

#include "record/emit.h"
#include "record/writer.h"
#include "symbols/build_id.h"

/* Sections must be begun in the order of their numbers. */
typedef struct {
    uint64_t mask;
    IntColumn starts;
    Buffer bytes;
} Sections;

static Buffer *begin_section(Sections *sections, unsigned feature)
{
    sections->mask |= UINT64_C(1) << feature;
    column_push(&sections->starts, (int64_t)sections->bytes.count);
    return &sections->bytes;
}

static void emit_string(Buffer *out, const char *string)
{
    const Text text = text_of(string);
    emit_u32(out, (uint32_t)emit_string_size(text));
    emit_padded(out, text, emit_string_size(text));
}

/* Empties `id`. */
static void emit_build_id(Buffer *out, uint16_t mode, Text path, Buffer *id)
{
    if (id->count && id->count <= PERF_BUILD_ID_SIZE) {
        const size_t start = emit_begin(out, 0, mode | MISC_BUILD_ID_SIZE);
        emit_u32(out, UINT32_MAX);
        emit_padded(out, buffer_text(id), PERF_BUILD_ID_SIZE);
        emit_padded(out, (Text){ &(char){ (char)id->count }, 1 }, sizeof(uint32_t));
        emit_padded(out, path, emit_string_size(path));
        emit_end(out, start);
    }
    buffer_cut(id, 0);
}

static void emit_build_ids(const PerfWriter *writer, Buffer *out)
{
    Buffer id = { 0 };
    build_id_of_kernel(&id);
    emit_build_id(out, MISC_KERNEL, TEXT(KERNEL_MAP_NAME), &id);
    build_id_of_vdso(&id);
    emit_build_id(out, MISC_USER, TEXT("[vdso]"), &id);
    MappedFile file;
    for (size_t i = 0; binaries_get(writer->binaries, i, &file); i++) {
        buffer_add(&id, file.build_id);
        emit_build_id(out, MISC_USER, file.path, &id);
    }
    buffer_free(&id);
}

static void emit_command(const PerfWriter *writer, Buffer *out)
{
    uint32_t count = 0;
    while (writer->command && writer->command[count])
        count++;
    emit_u32(out, count);
    for (uint32_t i = 0; i < count; i++)
        emit_string(out, writer->command[i]);
}

static void emit_event_names(const PerfWriter *writer, Buffer *out)
{
    emit_u32(out, (uint32_t)writer->stored.count);
    emit_u32(out, sizeof(struct perf_event_attr));
    for (size_t i = 0; i < writer->stored.count; i++) {
        const OpenEvent *event = writer->stored.at[i].event;
        const Text ids = buffer_text(&writer->stored.at[i].ids);
        buffer_add(out, (Text){ (const char *)&event->attr, sizeof event->attr });
        emit_u32(out, (uint32_t)(ids.size / sizeof(uint64_t)));
        emit_string(out, event->name);
        buffer_add(out, ids);
    }
}

static void emit_compression(const PerfWriter *writer, Buffer *out)
{
    enum { VERSION = 0, ZSTD = 1, LARGEST_RECORD = 64 << 10 };
    emit_u32(out, VERSION);
    emit_u32(out, ZSTD);
    emit_u32(out, COMPRESSOR_LEVEL);
    emit_u32(out, (uint32_t)(writer->plain_size / writer->size));
    /* perf's buffer for a slice and the start of a record that the slice before left over. */
    emit_u32(out, 2 * (COMPRESSED_SLICE + LARGEST_RECORD));
}

static void describe(const PerfWriter *writer, Sections *sections)
{
    struct utsname system = { 0 };
    uname(&system);
    emit_build_ids(writer, begin_section(sections, FEATURE_BUILD_IDS));
    emit_string(begin_section(sections, FEATURE_HOST), system.nodename);
    emit_string(begin_section(sections, FEATURE_RELEASE), system.release);
    emit_string(begin_section(sections, FEATURE_VERSION), "tracepane " PACKAGE_VERSION);
    emit_string(begin_section(sections, FEATURE_ARCH), system.machine);
    const NumberList *cpus = &writer->events->cpus;
    emit_u32(begin_section(sections, FEATURE_CPU_COUNT), (uint32_t)*column_last(cpus) + 1);
    emit_u32(&sections->bytes, (uint32_t)cpus->count);
    emit_command(writer, begin_section(sections, FEATURE_COMMAND));
    emit_event_names(writer, begin_section(sections, FEATURE_EVENT_NAMES));
    if (writer->compressor)
        emit_compression(writer, begin_section(sections, FEATURE_COMPRESSION));
}

uint64_t perf_writer_features(const PerfWriter *writer, Buffer *out)
{
    Sections sections = { 0 };
    describe(writer, &sections);
    const size_t count = sections.starts.count;
    column_push(&sections.starts, (int64_t)sections.bytes.count);
    for (size_t i = 0; i < count; i++) {
        emit_u64(out, writer->size + count * SECTION_SIZE + (uint64_t)sections.starts.at[i]);
        emit_u64(out, (uint64_t)(sections.starts.at[i + 1] - sections.starts.at[i]));
    }
    buffer_add(out, buffer_text(&sections.bytes));
    column_free(&sections.starts);
    buffer_free(&sections.bytes);
    return sections.mask;
}

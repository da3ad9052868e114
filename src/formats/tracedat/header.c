/* Version 6 has its parts in a fixed order. Version 7 has the same parts in sections, which are
 * walked and not looked up: their list comes last, and is the first thing that a cut loses. */
#include "formats/tracedat/header.h"

#include "model/process_tree.h"

enum {
    OPTION_DONE = 0, /* as the id of a section: a list of options */
    OPTION_DATE = 1,
    OPTION_BUFFER = 3,
    OPTION_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPU_COUNT = 8,
    OPTION_VERSION = 9,
    OPTION_TICKS = 14,
    PART_HEADERS = 16,
    PART_OWN_FORMATS,
    PART_FORMATS,
    PART_SYMBOLS,
    PART_PRINTK,
    PART_THREAD_NAMES,
    PART_LATENCY_TEXT,
};

enum { LONGEST_NAME = 256, LARGEST_PART = 1 << 30, LEAST_PAGE = 256, LARGEST_PAGE = 1 << 24 };
enum { LABEL_SIZE = 10, SECTION_HEADER_SIZE = 16, SECTION_IS_PACKED = 1 };

/* The file from some offset on, or an unpacked section. */
typedef struct {
    DatFile *file;
    const Buffer *section; /* or NULL */
    uint64_t offset;
    bool failed;
    Buffer taken;
} Source;

Cursor dat_file_bytes(const DatFile *file, uint64_t offset, uint64_t size, Buffer *bytes)
{
    const uint64_t total = stream_size(file->stream);
    size = offset < total ? MIN(size, total - offset) : 0;
    column_reserve(bytes, size + 1);
    bytes->count = size ? stream_read_at(file->stream, offset, bytes->at, size) : 0;
    return cursor_on(buffer_text(bytes), file->page.is_big_endian);
}

bool dat_file_load(const DatFile *file, FileSpan span, Buffer *bytes)
{
    if (!span.is_packed) {
        dat_file_bytes(file, span.offset, span.size, bytes);
        return bytes->count == span.size;
    }
    Buffer stored = { 0 };
    Error ignored;
    Cursor sizes = dat_file_bytes(file, span.offset, span.size, &stored);
    const uint32_t packed = cursor_u32(&sizes), plain = cursor_u32(&sizes);
    buffer_cut(bytes, 0);
    const bool is_whole =
        codec_decode(file->codec, cursor_bytes(&sizes, MIN(packed, cursor_left(&sizes))),
                     MIN(plain, LARGEST_PART), bytes, &ignored);
    buffer_free(&stored);
    return is_whole;
}

/* Valid until the next call. */
static Cursor take(Source *source, uint64_t size)
{
    size = source->failed ? 0 : size;
    const Cursor bytes =
        source->section
            ? cursor_on(text_head(text_from(buffer_text(source->section), source->offset), size),
                        source->file->page.is_big_endian)
            : dat_file_bytes(source->file, source->offset, size, &source->taken);
    source->failed |= cursor_left(&bytes) < size;
    source->offset += cursor_left(&bytes);
    return bytes;
}

static uint64_t take_number(Source *source, uint32_t size)
{
    Cursor bytes = take(source, size);
    return (uint64_t)layout_take_number(&bytes, size, false);
}

static Text take_block(Source *source, uint32_t size_of_size)
{
    Cursor bytes = take(source, take_number(source, size_of_size));
    return cursor_bytes(&bytes, cursor_left(&bytes));
}

static Text take_string(Source *source)
{
    const uint64_t start = source->offset;
    if (source->failed)
        return TEXT("");
    Cursor bytes = take(source, LONGEST_NAME);
    const Text string = cursor_string(&bytes);
    source->failed = start + string.size == source->offset;
    source->offset = start + string.size + 1;
    return string;
}

/* ---- Parts ---- */

static void read_headers(Source *source)
{
    take_string(source);
    const Text format = take_block(source, 8);
    source->file->page.commit = tracepoint_field(format, "commit");
    source->file->page.data_offset = tracepoint_field(format, "data").offset;
    take_string(source);
    take_block(source, 8);
}

static void read_formats(Source *source)
{
    for (uint64_t count = take_number(source, 4); count && !source->failed; count--)
        event_layouts_add(&source->file->layouts, take_block(source, 8));
}

static void read_systems(Source *source)
{
    for (uint64_t count = take_number(source, 4); count && !source->failed; count--) {
        take_string(source);
        read_formats(source);
    }
}

static void read_thread_names(Source *source)
{
    DatFile *file = source->file;
    for (Text lines = take_block(source, 8); lines.size;) {
        Text line = text_split(&lines, '\n');
        int64_t tid;
        if (text_to_int(text_split(&line, ' '), &tid) && !text_is(line, "<...>"))
            map_put(&file->thread_names, (uint32_t)tid, 0, builder_string(file->builder, line));
    }
}

static FileSpan skip_block(Source *source)
{
    const uint64_t start = source->offset, size = take_number(source, 4);
    source->offset += size;
    return (FileSpan){ start, size + 4, false };
}

/* ---- Options ---- */

static void add_cpu(DatFile *file, CpuPages pages)
{
    if (pages.page_size < LEAST_PAGE || pages.page_size > LARGEST_PAGE ||
        (pages.cpu > MAX_CPU && pages.cpu != NO_ID))
        file->is_cut = true;
    else if (pages.span.size)
        column_push(&file->cpus, pages);
}

/* From a name, or from tracefs's list, which has the chosen one in brackets. */
static void note_clock(DatFile *file, Text clock)
{
    if (text_find_char(clock, '[') != TEXT_NOT_FOUND)
        text_split(&clock, '[');
    clock = text_trim(text_split(&clock, ']'));
    builder_setting(file->builder, "clock", clock);
    file->counts_ticks |= text_is_among(clock, "x86-tsc counter uptime ppc-tb");
}

static void read_buffer(DatFile *file, Cursor option)
{
    Source section = { .file = file, .offset = cursor_u64(&option) };
    take_number(&section, 2);
    const bool is_packed = take_number(&section, 2) & SECTION_IS_PACKED;
    buffer_free(&section.taken);
    cursor_string(&option);
    note_clock(file, cursor_string(&option));
    const uint32_t page_size = cursor_u32(&option);
    for (uint32_t count = cursor_u32(&option); count && !option.failed; count--) {
        CpuPages pages = { .cpu = cursor_u32(&option), .page_size = page_size };
        pages.span.offset = cursor_u64(&option);
        pages.span.size = cursor_u64(&option);
        pages.span.is_packed = is_packed;
        add_cpu(file, pages);
    }
}

static int64_t offset_in(Text text)
{
    uint64_t bits;
    int64_t number;
    return text_starts(text, "0x") && text_to_hex(text, &bits) ? (int64_t)bits
           : text_to_int(text, &number)                        ? number
                                                               : 0;
}

static void note_cpu_count(DatFile *file, uint32_t count)
{
    char *text = alloc_printf("%u", count);
    builder_setting(file->builder, SETTING_CPUS, text_of(text));
    free(text);
}

static void read_option(DatFile *file, uint64_t id, Cursor option)
{
    switch (id) {
    case OPTION_DATE:
    case OPTION_OFFSET:
        file->time_offset =
            (int64_t)((uint64_t)file->time_offset +
                      (uint64_t)offset_in(cursor_string(&option)) * (id == OPTION_DATE ? 1000 : 1));
        break;
    case OPTION_CLOCK: note_clock(file, cursor_string(&option)); break;
    case OPTION_UNAME: builder_setting(file->builder, "system", cursor_string(&option)); break;
    case OPTION_VERSION: builder_setting(file->builder, "trace-cmd", cursor_string(&option)); break;
    case OPTION_TICKS:
        file->tick_multiplier = cursor_u32(&option);
        file->tick_shift = cursor_u32(&option) % 64;
        break;
    default: break;
    }
}

/* ---- Version 6 ---- */

static bool take_label(Source *source, const char *label)
{
    Source ahead = { .file = source->file, .offset = source->offset };
    const bool is_there = text_starts(take_string(&ahead), label);
    buffer_free(&ahead.taken);
    source->offset += is_there ? LABEL_SIZE : 0;
    return is_there;
}

static void read_cpu_table(Source *source, uint32_t count)
{
    source->failed |= !take_label(source, "flyrecord");
    for (uint32_t cpu = 0; cpu < count && !source->failed; cpu++) {
        CpuPages pages = { .cpu = cpu, .page_size = source->file->page_size };
        pages.span.offset = take_number(source, 8);
        pages.span.size = take_number(source, 8);
        add_cpu(source->file, pages);
    }
}

/* Returns whether the events are text. */
static bool read_version_6(Source *source)
{
    DatFile *file = source->file;
    read_headers(source);
    read_formats(source);
    read_systems(source);
    file->symbols = skip_block(source);
    skip_block(source);
    read_thread_names(source);
    const uint64_t declared = take_number(source, 4);
    const uint32_t cpu_count = (uint32_t)MIN(declared, MAX_CPU);
    note_cpu_count(file, cpu_count);
    IntColumn instances = { 0 };
    if (take_label(source, "options")) {
        for (uint64_t id; (id = take_number(source, 2)) != OPTION_DONE;) {
            Cursor option = cursor_on(take_block(source, 4), file->page.is_big_endian);
            if (id == OPTION_BUFFER)
                column_push(&instances, (int64_t)cursor_u64(&option));
            else
                read_option(file, id, option);
        }
    }
    const bool is_text = take_label(source, "latency");
    read_cpu_table(source, cpu_count);
    for (size_t i = 0; i < instances.count && !source->failed; i++) {
        source->failed = (uint64_t)instances.at[i] < source->offset;
        source->offset = (uint64_t)instances.at[i];
        read_cpu_table(source, cpu_count);
    }
    column_free(&instances);
    return is_text;
}

/* ---- Version 7 ---- */

/* Returns whether it is the last such list. */
static bool read_options(Source *source)
{
    DatFile *file = source->file;
    while (!source->failed) {
        const uint64_t id = take_number(source, 2);
        Cursor option = cursor_on(take_block(source, 4), file->page.is_big_endian);
        if (id == OPTION_DONE)
            return !source->failed && !cursor_u64(&option);
        if (id == OPTION_BUFFER)
            read_buffer(file, option);
        else if (id == OPTION_CPU_COUNT)
            note_cpu_count(file, cursor_u32(&option));
        else
            read_option(file, id, option);
    }
    return false;
}

/* Returns whether it is the last list of options. */
static bool read_section(DatFile *file, uint64_t id, FileSpan span)
{
    static void (*const readers[])(Source *) = {
        [PART_HEADERS] = read_headers,
        [PART_OWN_FORMATS] = read_formats,
        [PART_FORMATS] = read_systems,
        [PART_THREAD_NAMES] = read_thread_names,
    };
    if (id != OPTION_DONE && (id >= COUNT_OF(readers) || !readers[id]))
        return false;
    Buffer bytes = { 0 };
    file->is_cut |= !dat_file_load(file, span, &bytes);
    Source section = { .file = file, .section = &bytes };
    const bool is_last = id == OPTION_DONE && read_options(&section);
    if (id != OPTION_DONE)
        readers[id](&section);
    buffer_free(&bytes);
    return is_last;
}

/* Pages that no option lists start where the next page would. */
static void add_unlisted(DatFile *file, FileSpan span)
{
    const uint64_t start = span.offset;
    for (size_t i = 0; i < file->cpus.count; i++)
        if (file->cpus.at[i].span.offset - start < span.size)
            return;
    if (!file->page_size)
        return;
    span.offset += (file->page_size - start % file->page_size) % file->page_size;
    span.size -= MIN(span.size, span.offset - start);
    add_cpu(file, (CpuPages){ span, NO_ID, file->page_size });
}

/* Returns whether the events are text. */
static bool read_version_7(Source *source)
{
    DatFile *file = source->file;
    const uint64_t size = stream_size(file->stream);
    FileSpan first_pages = { 0 };
    bool is_text = false, is_whole = false;
    while (source->offset + SECTION_HEADER_SIZE <= size && !source->failed) {
        const uint64_t id = take_number(source, 2), flags = take_number(source, 2);
        take_number(source, 4);
        const uint64_t declared = take_number(source, 8), left = size - source->offset;
        /* The size is filled in once the section has been written. */
        const FileSpan span = { source->offset, declared ? MIN(declared, left) : left,
                                flags & SECTION_IS_PACKED };
        is_text |= id == PART_LATENCY_TEXT;
        file->symbols = id == PART_SYMBOLS ? span : file->symbols;
        first_pages = id == OPTION_BUFFER && !first_pages.size ? span : first_pages;
        is_whole |= read_section(file, id, span);
        source->offset += id == OPTION_BUFFER ? span.size : MIN(declared, left);
    }
    if (!is_whole) {
        file->is_cut = true;
        add_unlisted(file, first_pages);
    }
    return is_text;
}

static bool read_compression(Source *source, Error *error)
{
    const Text name = take_string(source);
    if (!source->failed && !text_is_among(name, "none zstd zlib"))
        return fail(error, "this trace.dat has an unknown compression; rewrite it with `trace-cmd "
                           "convert --compression none`");
    source->file->codec = text_is(name, "zstd") ? CODEC_ZSTD : CODEC_ZLIB;
    Codec *codec = codec_new(source->file->codec, error);
    if (!codec)
        return false;
    codec_free(codec);
    take_string(source);
    take_number(source, 8);
    return true;
}

/* ---- The whole ---- */

static bool read_all(Source *source, Error *error)
{
    DatFile *file = source->file;
    const Text version = take_string(source);
    const bool has_sections = text_is(version, "7");
    if (!source->failed && !has_sections && !text_is(version, "6"))
        return fail(error, "this trace.dat is not of version 6 or 7; rewrite it with `trace-cmd "
                           "convert --file-version 7`");
    file->page.is_big_endian = take_number(source, 1);
    take_number(source, 1);
    file->page_size = (uint32_t)take_number(source, 4);
    if (has_sections && !read_compression(source, error))
        return false;
    if (has_sections ? read_version_7(source) : read_version_6(source))
        return fail(error, "this trace.dat holds the text of a latency tracer; pipe `trace-cmd "
                           "report` to `tracepane -`");
    file->is_cut |= source->failed;
    if (file->is_cut && (!file->cpus.count || !file->page.commit.size))
        return fail(error, "this trace.dat is cut off or damaged before its events begin");
    return true;
}

bool dat_file_read(DatFile *file, Error *error)
{
    Source source = { .file = file, .offset = strlen(TRACING_MAGIC) };
    const bool is_read = read_all(&source, error);
    buffer_free(&source.taken);
    return is_read;
}

void dat_file_free(DatFile *file)
{
    event_layouts_free(&file->layouts);
    map_free(&file->thread_names);
    column_free(&file->cpus);
}

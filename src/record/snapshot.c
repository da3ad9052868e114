/* Makes COMM and MMAP records from /proc. */
#include "record/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/emit.h"
#include "record/host.h"
#include "record/mapped_file.h"
#include "symbols/build_id.h"

static void end_record(Buffer *records, size_t start, Text name, pid_t pid, pid_t tid)
{
    name = text_head(name, PATH_MAX);
    emit_padded(records, name, emit_string_size(name));
    emit_origin(records, pid, tid);
    emit_end(records, start);
}

static size_t begin_record(Buffer *records, uint32_t type, uint16_t misc, pid_t pid, pid_t tid)
{
    const size_t start = emit_begin(records, type, misc);
    emit_u32(records, (uint32_t)pid);
    emit_u32(records, (uint32_t)tid);
    return start;
}

static uint64_t hex(Text text)
{
    uint64_t value;
    return text_to_hex(text, &value) ? value : 0;
}

static uint64_t decimal(Text text)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++)
        value = value * 10 + (uint64_t)(text.at[i] - '0');
    return value;
}

static void emit_build_id(Buffer *records, Text build_id)
{
    emit_padded(records, (Text){ &(char){ (char)build_id.size }, 1 }, sizeof(uint32_t));
    emit_padded(records, build_id, PERF_BUILD_ID_SIZE);
}

/* A path alone tells neither which container's file it is, nor which version. */
static void read_build_id(MapRecord map, Buffer *id)
{
    char *path = alloc_printf("%.*s", TEXT_ARG(map.path));
    map.path = text_of(path);
    const int fd = map.inode ? mapped_file_open(&map, id) : -1;
    if (fd >= 0)
        close(fd);
    if (id->count > PERF_BUILD_ID_SIZE)
        buffer_cut(id, 0);
    free(path);
}

/* A line such as "7f01-7f09 r-xp 00026000 fe:00 1234   /lib/libc.so.6". */
static void add_map(Buffer *records, pid_t pid, Text line, bool with_tables)
{
    Text range = text_word(&line);
    const Text permissions = text_word(&line);
    const bool is_code = text_find_char(permissions, 'x') != TEXT_NOT_FOUND;
    if (!is_code && !(with_tables && text_is(permissions, "r--p")))
        return;
    MapRecord map = { .pid = pid, .start = hex(text_split(&range, '-')) };
    map.size = hex(range) - map.start;
    map.offset = hex(text_word(&line));
    Text device = text_word(&line);
    map.inode = decimal(text_word(&line));
    map.path = text_trim(line);
    Buffer id = { 0 };
    read_build_id(map, &id);
    const size_t start = begin_record(records, RECORD_MMAP2,
                                      MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
                                          (id.count ? MISC_MMAP_BUILD_ID : 0),
                                      pid, pid);
    emit_u64(records, map.start);
    emit_u64(records, map.size);
    emit_u64(records, map.offset);
    if (id.count) {
        emit_build_id(records, buffer_text(&id));
        text_drop_suffix(&map.path, " (deleted)");
    } else {
        emit_u32(records, (uint32_t)hex(text_split(&device, ':')));
        emit_u32(records, (uint32_t)hex(device));
        emit_u64(records, map.inode);
        emit_u64(records, 0);
    }
    emit_u32(records, PROT_READ | (is_code ? PROT_EXEC : 0));
    emit_u32(records, MAP_PRIVATE);
    end_record(records, start, map.path.size ? map.path : TEXT("//anon"), pid, pid);
    buffer_free(&id);
}

static bool add_process(Buffer *records, pid_t pid, bool with_tables)
{
    Buffer file = { 0 };
    NumberList threads = host_threads(pid);
    for (size_t i = 0; i < threads.count; i++) {
        const pid_t tid = threads.at[i];
        Text name = host_read(&file, "/proc/%d/task/%d/comm", pid, tid);
        const size_t start = begin_record(records, RECORD_COMM, 0, pid, tid);
        end_record(records, start, text_split(&name, '\n'), pid, tid);
    }
    /* A main thread that has ended before the others shows no maps. */
    Text maps = { 0 };
    for (size_t i = 0; i < threads.count && !maps.size; i++)
        maps = host_read(&file, "/proc/%d/task/%d/maps", pid, threads.at[i]);
    const bool exists = maps.size > 0;
    while (maps.size)
        add_map(records, pid, text_split(&maps, '\n'), with_tables);
    column_free(&threads);
    buffer_free(&file);
    return exists;
}

static bool snapshot_code(Buffer *records, pid_t pid)
{
    return add_process(records, pid, false);
}

static bool snapshot_code_and_tables(Buffer *records, pid_t pid)
{
    return add_process(records, pid, true);
}

/* To unwind, perf needs the maps that hold a binary's start and its unwind tables. */
SnapshotFunction *snapshot_for(const RecordSettings *settings)
{
    return settings->call_graph == CALL_GRAPH_DWARF ? snapshot_code_and_tables : snapshot_code;
}

/* With the build id in its map, the kernel is known even if the file is never finished. */
static void add_kernel_map(Buffer *records, uint64_t first, uint64_t size, uint64_t offset,
                           Text name, Text build_id)
{
    const bool has_id = build_id.size && build_id.size <= PERF_BUILD_ID_SIZE;
    const size_t start = begin_record(records, has_id ? RECORD_MMAP2 : RECORD_MMAP,
                                      MISC_KERNEL | (has_id ? MISC_MMAP_BUILD_ID : 0), -1, 0);
    emit_u64(records, first);
    emit_u64(records, size);
    emit_u64(records, offset);
    if (has_id) {
        emit_build_id(records, build_id);
        emit_u32(records, PROT_READ | PROT_EXEC);
        emit_u32(records, MAP_PRIVATE);
    }
    end_record(records, start, name, -1, 0);
}

/* The symbol is among the first of a list that takes the kernel long to print whole. The address is
 * 0 if it is hidden. */
static uint64_t kernel_start(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    uint64_t address = 0;
    for (char bytes[512]; symbols && fgets(bytes, sizeof bytes, symbols);) {
        Text line = text_trim(text_of(bytes));
        if (text_ends(line, " _stext")) {
            address = hex(text_word(&line));
            break;
        }
    }
    if (symbols)
        fclose(symbols);
    return address;
}

void snapshot_kernel(Buffer *records)
{
    const uint64_t first = kernel_start();
    Buffer id = { 0 };
    build_id_of_kernel(&id);
    add_kernel_map(records, first, UINT64_MAX - first, first, TEXT(KERNEL_MAP_NAME "_stext"),
                   buffer_text(&id));
    buffer_free(&id);

    Buffer file = { 0 }, name = { 0 };
    for (Text modules = host_read(&file, "/proc/modules"); modules.size;) {
        enum { WORDS_BEFORE_ADDRESS = 3 };
        Text line = text_split(&modules, '\n');
        const Text module = text_word(&line);
        const uint64_t size = decimal(text_word(&line));
        for (unsigned i = 0; i < WORDS_BEFORE_ADDRESS; i++)
            text_word(&line);
        const uint64_t address = hex(text_word(&line));
        buffer_cut(&name, 0);
        buffer_printf(&name, "[%.*s]", TEXT_ARG(module));
        if (address)
            add_kernel_map(records, address, size, 0, buffer_text(&name), TEXT(""));
    }
    buffer_free(&file);
    buffer_free(&name);
}

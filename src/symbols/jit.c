/* Reads perf maps ("START SIZE NAME" a line) and jitdump files. */
#include "symbols/jit.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cursor.h"

#define JIT_FILE_LIMIT ((size_t)2 << 30)

enum { CODE_LOAD = 0, CODE_MOVE = 1, CODE_DEBUG_INFO = 2, RECORD_HEADER_SIZE = 16 };

/* A map has no times, so where a later line covers the start of an earlier one, the later counts.
 */
static void yield_to_later_lines(SymbolTable *table)
{
    Symbol *symbols = table->symbols.at;
    IdColumn order = ranges_order(symbols, table->symbols.count, sizeof *symbols);
    const Symbol *cover = NULL;
    for (size_t i = 0; i < order.count; i++) {
        Symbol *symbol = &symbols[order.at[i]];
        if (cover && cover > symbol && cover->end > symbol->start)
            symbol->start = MIN(cover->end, symbol->end);
        else
            cover = symbol;
    }
    size_t kept = 0;
    for (size_t i = 0; i < order.count; i++)
        if (symbols[i].start < symbols[i].end)
            symbols[kept++] = symbols[i];
    table->symbols.count = kept;
    column_free(&order);
}

static void read_map(Text map, SymbolTable *table)
{
    while (map.size) {
        Text line = text_split(&map, '\n');
        uint64_t start, size;
        if (text_to_hex(text_word(&line), &start) && text_to_hex(text_word(&line), &size) && size &&
            text_trim(line).size)
            column_push(&table->symbols, (Symbol){ start, start + size, .name = text_trim(line) });
    }
    yield_to_later_lines(table);
}

/* ---- Lines ---- */

typedef struct {
    uint64_t address;
    JitLine place;
} LineEntry;

typedef struct {
    bool is_v8;
    uint64_t excess; /* in the addresses of entries */
    COLUMN(LineEntry) entries;
} LineReader;

/* V8 signs the header's padding. It adds the size of an ELF header to the address of each line,
 * since perf inject would put one before the code. */
static LineReader line_reader(Cursor header)
{
    cursor_skip(&header, 12); /* magic, version, size */
    const uint32_t machine = cursor_u32(&header);
    if (cursor_u32(&header) != 0xDEADBEEF)
        return (LineReader){ 0 };
    const bool is_32_bit = machine == EM_386 || machine == EM_ARM || machine == EM_MIPS;
    return (LineReader){ true, .excess = is_32_bit ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr) };
}

/* Of a name such as "JS:*tick /app/a.js:1:13". */
static Text v8_script(Text name)
{
    for (int numbers = 0; numbers < 2; numbers++)
        name = text_head(name, text_find_last(name, ':'));
    const size_t path = text_find(name, " /");
    const size_t blank = path == TEXT_NOT_FOUND ? text_find_last(name, ' ') : path;
    return blank == TEXT_NOT_FOUND ? TEXT("") : text_from(name, blank + 1);
}

/* Node 20 frees a script's name before it writes it, so that the allocator's links, zeros among
 * them, stand in place of its start. */
static bool skip_spoilt_name(Cursor *entries, Text script)
{
    enum { SPOILT = 16 };
    const Text name = cursor_bytes(entries, script.size);
    return text_equal(text_from(name, SPOILT), text_from(script, SPOILT)) && !cursor_u8(entries);
}

/* False unless the entries lie in the code and fill their record. `script` is NULL, or is expected
 * in place of each file's name. */
static bool read_entries(LineReader *reader, Cursor record, const Symbol *symbol,
                         const char *script)
{
    enum { ALIGNMENT = 8 };
    const char *file = script;
    reader->entries.count = 0;
    for (uint64_t left = cursor_u64(&record); left && !record.failed; left--) {
        const uint64_t address = cursor_u64(&record) - reader->excess;
        const uint32_t line = cursor_u32(&record);
        cursor_skip(&record, 4); /* discriminator */
        if (address < symbol->start || address > symbol->end)
            return false;
        if (!script) {
            const Text name = cursor_string(&record);
            if (name.at + name.size == (const char *)record.end)
                return false;
            file = text_is(name, "\xFF") ? file : name.at;
        } else if (!skip_spoilt_name(&record, text_of(script))) {
            return false;
        }
        column_push(&reader->entries, (LineEntry){ address, { file, line } });
    }
    return !record.failed && (!reader->is_v8 || cursor_left(&record) < ALIGNMENT);
}

/* Each entry holds from its address to the next one's, and the last to the end of the code. */
static void add_lines(JitCode *jit, LineReader *reader, Cursor record, const Symbol *symbol,
                      uint64_t alias)
{
    if (cursor_u64(&record) != symbol->start)
        return;
    if (!read_entries(reader, record, symbol, NULL) &&
        !(reader->is_v8 &&
          read_entries(reader, record, symbol, arena_text(&jit->scripts, v8_script(symbol->name)))))
        return;
    for (size_t i = 0; i < reader->entries.count; i++) {
        const LineEntry *entry = &reader->entries.at[i];
        const uint64_t end = i + 1 < reader->entries.count ? entry[1].address : symbol->end;
        ranges_add(&jit->line_ranges, alias + (entry->address - symbol->start),
                   alias + (end - symbol->start), (uint32_t)jit->lines.count);
        column_push(&jit->lines, entry->place);
    }
}

/* ---- Files ---- */

static uint64_t next_alias(const JitCode *jit)
{
    const JitLoad *last = jit->loads.count ? column_last(&jit->loads) : NULL;
    return last ? last->alias + (last->end - last->start) : JIT_FIRST_ALIAS;
}

static void add_load(JitCode *jit, SymbolTable *table, Symbol symbol, Text code, uint64_t time)
{
    const uint64_t alias = next_alias(jit);
    column_push(&jit->loads, (JitLoad){ symbol.start, symbol.end, alias, alias, time });
    column_push(&table->symbols, symbol);
    column_push(&table->symbols, (Symbol){ alias, next_alias(jit), .name = symbol.name });
    column_push(&jit->code, code);
    column_push(&jit->code, code);
}

static void read_dump(JitCode *jit, bool big_endian, SymbolTable *table)
{
    enum { ARCH_TIMESTAMP = 1 };
    Cursor file = cursor_on(buffer_text(&jit->bytes), big_endian), header = file;
    Cursor lines = cursor_on(TEXT(""), false); /* they precede their code */
    LineReader reader = line_reader(header);
    Map by_index = { 0 };
    cursor_skip(&header, 8); /* magic, version */
    cursor_skip(&file, cursor_u32(&header));
    cursor_skip(&header, 20); /* machine, padding, pid, time */
    jit->has_times = !(cursor_u64(&header) & ARCH_TIMESTAMP);
    while (cursor_left(&file)) {
        const uint32_t type = cursor_u32(&file), size = cursor_u32(&file);
        const uint64_t time = cursor_u64(&file);
        Cursor record = cursor_part(&file, (uint64_t)size - RECORD_HEADER_SIZE, 1);
        if (type == CODE_DEBUG_INFO)
            lines = record;
        if (type != CODE_LOAD && type != CODE_MOVE)
            continue;
        cursor_skip(&record, type == CODE_LOAD ? 16 : 24); /* pid, tid, vma, old address */
        const uint64_t start = cursor_u64(&record), code_size = cursor_u64(&record);
        const uint64_t index = cursor_u64(&record);
        const uint32_t moved = map_get(&by_index, index, 0), added = (uint32_t)jit->code.count;
        if (type == CODE_MOVE && moved == NO_ID)
            continue;
        const Text name =
            type == CODE_LOAD ? cursor_string(&record) : table->symbols.at[moved].name;
        const Text code =
            type == CODE_LOAD ? cursor_bytes(&record, code_size) : jit->code.at[moved];
        if (record.failed || !name.size || !code.size || start >= JIT_FIRST_ALIAS)
            continue;
        map_put(&by_index, index, 0, added);
        const Symbol symbol = { start, start + code.size, .name = name };
        add_lines(jit, &reader, lines, &symbol, next_alias(jit));
        add_load(jit, table, symbol, code, time);
        if (type == CODE_MOVE)
            column_last(&jit->loads)->lines = jit->loads.at[moved / 2].lines;
        cursor_fail(&lines);
    }
    map_free(&by_index);
    column_free(&reader.entries);
    ranges_seal(&jit->line_ranges);
}

/* A process may go on writing after the recording, but its file cannot have been made after it. */
static bool is_from_later_process(const char *path, int64_t recorded_at)
{
    struct statx status;
    return recorded_at && statx(AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 &&
           status.stx_mask & STATX_BTIME && status.stx_btime.tv_sec > recorded_at;
}

/* Frees `path`. */
static void try_file(JitCode *jit, char *path, int64_t recorded_at)
{
    Error error;
    if (jit->path) {
        free(path);
        return;
    }
    buffer_cut(&jit->bytes, 0);
    if (is_from_later_process(path, recorded_at)) {
        fail(&error, "made after the recording, by another process of that pid");
    } else if (file_read(path, JIT_FILE_LIMIT, &jit->bytes, &error)) {
        jit->path = path;
        return;
    }
    buffer_printf(&jit->searched, "%s: %s\n", path, error.message);
    free(path);
}

static void try_everywhere(JitCode *jit, const Locator *locator, const char *path)
{
    for (size_t i = 0; i < locator->options->roots.count; i++) {
        const char *root = locator->options->roots.at[i];
        try_file(jit, alloc_printf("%s%s", root, path), 0);
        try_file(jit, alloc_printf("%s/%s", root, text_base_name(text_of(path)).at), 0);
    }
    try_file(jit, alloc_string(path), locator->recorded_at);
}

int64_t jit_inner_pid(uint64_t pid)
{
    enum { STATUS_LIMIT = 1 << 20 };
    char *path = alloc_printf("/proc/%" PRIu64 "/status", pid);
    Buffer status = { 0 };
    Error ignored;
    int64_t inner = 0;
    if (file_read(path, STATUS_LIMIT, &status, &ignored)) {
        Text rest = text_from(buffer_text(&status), text_find(buffer_text(&status), "\nNSpid:"));
        text_split(&rest, ':');
        for (Text pids = text_split(&rest, '\n'); pids.size;)
            text_to_int(text_word(&pids), &inner);
    }
    buffer_free(&status);
    free(path);
    return inner;
}

/* A process in a container has a /tmp of its own, and names its map after the pid that it sees. */
static void try_container(JitCode *jit, const Locator *locator, uint64_t pid, const char *dump)
{
    const int64_t inner = jit->path || !locator->recorded_here ? 0 : jit_inner_pid(pid);
    if (!inner)
        return;
    if (dump[0])
        try_file(jit, alloc_printf("/proc/%" PRIu64 "/root%s", pid, dump), locator->recorded_at);
    try_file(jit, alloc_printf("/proc/%" PRIu64 "/root/tmp/perf-%" PRId64 ".map", pid, inner),
             locator->recorded_at);
}

void jit_open(JitCode *jit, const Locator *locator, uint64_t pid, const char *dump,
              SymbolTable *table)
{
    char *map = alloc_printf("/tmp/perf-%" PRIu64 ".map", pid);
    if (dump[0])
        try_everywhere(jit, locator, dump);
    try_everywhere(jit, locator, map);
    try_container(jit, locator, pid, dump);
    free(map);
    const Text bytes = jit->path ? buffer_text(&jit->bytes) : TEXT("");
    if (text_starts(bytes, "DTiJ") || text_starts(bytes, "JiTD"))
        read_dump(jit, bytes.at[0] == 'J', table);
    else
        read_map(bytes, table);
    symbol_table_seal(table, ALIAS_LATEST);
}

/* NULL if there is no symbol, or only one from a map. */
static const JitLoad *load_of(const JitCode *jit, const SymbolTable *table, const Symbol *symbol)
{
    return symbol && jit->loads.count ? &jit->loads.at[(symbol - table->symbols.at) / 2] : NULL;
}

uint64_t jit_address(const JitCode *jit, const SymbolTable *table, size_t load, uint64_t address)
{
    const JitLoad *wanted = &jit->loads.at[load];
    const bool found = load_of(jit, table, symbol_table_find(table, address)) == wanted;
    return found ? address : wanted->alias + (address - wanted->start);
}

JitLine jit_line(const JitCode *jit, const SymbolTable *table, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(table, address);
    const JitLoad *load = load_of(jit, table, symbol);
    const Range *range =
        load ? ranges_find(&jit->line_ranges, load->lines + (address - symbol->start)) : NULL;
    return range ? jit->lines.at[range->value] : (JitLine){ 0 };
}

void jit_close(JitCode *jit)
{
    free(jit->path);
    buffer_free(&jit->bytes);
    buffer_free(&jit->searched);
    column_free(&jit->code);
    column_free(&jit->lines);
    column_free(&jit->line_ranges);
    column_free(&jit->loads);
    arena_free(&jit->scripts);
}

/* V8's objects differ between versions, and may have moved since the sample. So each field that
 * could be the table is tried, and counts only if it begins where the log says the function does.
 */
#include "record/runtimes/node/bytecode.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/sort.h"
#include "record/runtimes/page_copies.h"
#include "symbols/exports.h"

enum { WORD = 8, POINTER_TAG = 1, LENGTH_FIELD = 1, FIELDS = 6, MOST_TRIES = 8 };
enum { LARGEST_TABLE = 1 << 20 };

uint32_t bytecode_header_size(const char *path)
{
    static const char *const names[] = { "v8dbg_class_BytecodeArray__data__uintptr_t" };
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) != ELF_OPENED)
        return 0;
    Export found;
    exports_find(file, names, 1, &found);
    Cursor value = cursor_on(elf_file_bytes_at(file, found.address), HOST_IS_BIG_ENDIAN);
    const uint32_t size = found.address ? cursor_u32(&value) : 0;
    elf_file_close(file);
    return size;
}

/* UINT32_MAX unless the word is a small integer. */
static uint32_t small_integer(uint64_t word)
{
    return (uint32_t)word ? UINT32_MAX : (uint32_t)(word >> 32);
}

static uint64_t take_signed(Cursor *table)
{
    const uint64_t bits = cursor_varint(table);
    return bits >> 1 ^ (0 - (bits & 1));
}

/* An entry is two steps: in the bytecode, which has `length` bytes, and in the script. The first
 * has flags in its low bits: one, and since Node 25 two. */
static bool read_table(const CodeLog *log, Code *code, Cursor table, unsigned flags,
                       uint32_t length)
{
    enum { POSITION_BITS = 30 };
    uint64_t offset = 0, position = 0;
    for (code->bytecode.count = 0; cursor_left(&table);) {
        offset += cursor_varint(&table) >> flags;
        position += take_signed(&table);
        const uint32_t units = (uint32_t)(position >> 1 & ((1 << POSITION_BITS) - 1)) - 1;
        const SourcePlace place =
            scripts_place_at(log->scripts, log->tail.pid, code->function.script, units);
        if (table.failed || offset > length || !place.line ||
            (!code->bytecode.count && place.line != code->function.start.line))
            return false;
        column_push(&code->bytecode, (CodePosition){ (uint32_t)offset, NO_ID, place });
    }
    return code->bytecode.count;
}

static bool try_field(const CodeLog *log, Code *code, uint64_t pointer, uint32_t length)
{
    const uint64_t object = pointer - POINTER_TAG;
    const uint32_t size = small_integer(remote_word(log->tail.pid, object + WORD));
    if (object % WORD || !size || size > LARGEST_TABLE)
        return false;
    char *bytes = ALLOC(char, size);
    const Cursor table = cursor_on((Text){ bytes, size }, false);
    const bool is_read =
        remote_read(log->tail.pid, object + 2 * (uint64_t)WORD, bytes, size) &&
        (read_table(log, code, table, 1, length) || read_table(log, code, table, 2, length));
    free(bytes);
    code->bytecode.count = is_read ? code->bytecode.count : 0;
    return is_read;
}

static void find_table(const CodeLog *log, Code *code, uint64_t array)
{
    uint64_t fields[FIELDS];
    if (!scripts_place_at(log->scripts, log->tail.pid, code->function.script, 0).line ||
        !remote_read(log->tail.pid, array - POINTER_TAG, fields, sizeof fields))
        return;
    const uint32_t length = small_integer(fields[LENGTH_FIELD]);
    for (size_t i = LENGTH_FIELD + 1; i < FIELDS && !try_field(log, code, fields[i], length); i++)
        continue;
}

/* The table counts from the function's entry, which is one before the first bytecode. The frame
 * counts from the tagged pointer. */
SourcePlace bytecode_place(const CodeLog *log, Code *code, BytecodeSlots slots)
{
    const uint32_t counted = small_integer(slots.offset);
    if (!log->bytecode_header || counted == UINT32_MAX || counted + 2 < log->bytecode_header ||
        slots.array % WORD != POINTER_TAG)
        return (SourcePlace){ 0 };
    if (!code->bytecode.count && code->tries < MOST_TRIES) {
        code->tries++;
        find_table(log, code, slots.array);
    }
    const uint32_t offset = counted + 2 - log->bytecode_header;
    size_t low = 0;
    BISECT(low, code->bytecode.count, code->bytecode.at[low].offset <= offset);
    return low ? code->bytecode.at[low - 1].place : (SourcePlace){ 0 };
}

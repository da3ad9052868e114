#include "record/runtimes/node/code_log.h"

#include <elf.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/sort.h"
#include "record/host.h"

#define SAME_SCRIPT "\xFF"

enum { CODE_LOAD = 0, DEBUG_INFO = 2, RECORD_HEAD = 16, LARGEST_RECORD = 1 << 28 };
enum { ENTRY_HEAD = 16, ENTRY_EXCESS = sizeof(Elf64_Ehdr) /* see symbols/jit.c */ };

bool code_log_is_named(Text path)
{
    text_drop_suffix(&path, " (deleted)");
    return text_starts(text_base_name(path), "jit-") && text_ends(path, ".dump");
}

bool code_log_is_of_v8(Text header)
{
    Cursor cursor = cursor_on(header, HOST_IS_BIG_ENDIAN);
    cursor_skip(&cursor, 16); /* magic, version, size, machine */
    return cursor_u32(&cursor) == 0xDEADBEEF;
}

/* ---- Names ---- */

/* The others stand for an operator, a property or a call, and so are the work of a script's line.
 */
static bool is_of_library(Text builtin)
{
    static const char *const starts[] = { "Array", "BigInt", "FindOrdered", "Json",   "Map",
                                          "Math",  "Number", "Object",      "RegExp", "Set",
                                          "Sort",  "String", "TypedArray",  "Weak" };
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(builtin, starts[i]))
            return true;
    return false;
}

static bool take_last_number(Text *text, uint32_t *number)
{
    const size_t colon = text_find_last(*text, ':');
    int64_t value;
    if (colon == TEXT_NOT_FOUND || !text_to_int(text_from(*text, colon + 1), &value))
        return false;
    *number = (uint32_t)value;
    text->size = colon;
    return true;
}

/* Of "get size /my app/a.js:3:12", where either part may be empty or have blanks. Before Node 20
 * there is no column. */
static ScriptFunction read_function(Scripts *scripts, Text text)
{
    SourcePlace start = { 0 };
    if (!take_last_number(&text, &start.column))
        return (ScriptFunction){ scripts_name(scripts, text), NO_ID, start };
    if (!take_last_number(&text, &start.line))
        start = (SourcePlace){ start.column, 1 };
    size_t blank = MIN(text_find(text, " /"), text_find(text, " file:"));
    blank = blank == TEXT_NOT_FOUND ? text_find_last(text, ' ') : blank;
    return scripts_add_function(scripts, text_from(text, blank + 1),
                                text_head(text, blank == TEXT_NOT_FOUND ? 0 : blank), start);
}

/* A name is a kind, a colon, marks for the compiler, and the function. */
static void describe(Code *code, Scripts *scripts, Text name)
{
    Text rest = name;
    const Text tag = text_split(&rest, ':');
    if (text_is_among(tag, "BytecodeHandler Handler") ||
        (text_is_among(tag, "Builtin Stub") && !is_of_library(rest))) {
        code->kind = CODE_GLUE;
    } else if (text_is_among(tag, "JS Eval Script Function LazyCompile InterpretedFunction")) {
        code->is_interpreted = text_starts(rest, "~");
        for (; rest.size && strchr("~^+*'", *rest.at); rest = text_from(rest, 1))
            code->may_inline |= *rest.at == '*' || *rest.at == '+';
        code->kind = CODE_OF_SCRIPT;
        code->function = read_function(scripts, rest);
    } else {
        code->kind = CODE_OF_ENGINE;
        code->function = scripts_engine_function(scripts, text_is(tag, "Builtin") ? rest : name);
    }
}

/* ---- Lines ---- */

static bool begins_entry(Cursor entries, const Code *code)
{
    const uint64_t address = cursor_u64(&entries) - ENTRY_EXCESS;
    return !entries.failed && address >= code->start && address <= code->end;
}

/* The name of an entry's script may have zeros in it (see scripts_find), so it ends only where the
 * next entry begins. That of the last is followed by padding. */
static Text take_script_name(Cursor *entries, const Code *code, bool is_last)
{
    Text name = { (const char *)entries->at, 0 };
    if (is_last) {
        name = cursor_bytes(entries, cursor_left(entries));
        while (name.size && !name.at[name.size - 1])
            name.size--;
        return name;
    }
    while (cursor_left(entries) && (cursor_u8(entries) || !begins_entry(*entries, code)))
        name.size++;
    return name;
}

static void read_positions(Code *code, Scripts *scripts, Cursor entries, size_t count)
{
    Text known = { 0 };
    ScriptId script = code->function.script;
    for (; code->count < count && begins_entry(entries, code); code->count++) {
        CodePosition *position = &code->positions[code->count];
        position->offset = (uint32_t)(cursor_u64(&entries) - ENTRY_EXCESS - code->start);
        position->place.line = cursor_u32(&entries);
        position->place.column = cursor_u32(&entries);
        const Text name = take_script_name(&entries, code, code->count + 1 == count);
        if (code->may_inline && !text_equal(name, known) && !text_is(name, SAME_SCRIPT))
            script = scripts_find(scripts, known = name, code->function.script);
        position->script = script;
    }
}

/* ---- The table ---- */

static size_t first_ending_after(const CodeLog *log, uint64_t address)
{
    size_t low = 0;
    BISECT(low, log->by_address.count, log->by_address.at[low]->end <= address);
    return low;
}

static void free_code(Code *code)
{
    column_free(&code->bytecode);
    free(code);
}

/* What it overlaps was collected. */
static void insert(CodeLog *log, Code *code)
{
    const size_t first = first_ending_after(log, code->start), count = log->by_address.count;
    size_t end = first;
    while (end < count && log->by_address.at[end]->start < code->end)
        free_code(log->by_address.at[end++]);
    column_resize(&log->by_address, count + 1);
    Code **all = log->by_address.at;
    memmove(all + first + 1, all + end, (count - end) * sizeof(Code *));
    all[first] = code;
    log->by_address.count = first + 1 + (count - end);
}

static void add_code(CodeLog *log, uint64_t start, uint64_t size, Text name)
{
    if (start + size <= start)
        return;
    Cursor lines = cursor_on(buffer_text(&log->lines), HOST_IS_BIG_ENDIAN);
    const uint64_t claimed = cursor_u64(&lines) == start ? cursor_u64(&lines) : 0;
    const size_t count = (size_t)MIN(claimed, cursor_left(&lines) / ENTRY_HEAD);
    Code *code = alloc_zeroed(1, sizeof *code + count * sizeof *code->positions);
    describe(code, log->scripts, name);
    code->start = start;
    code->end = start + size;
    read_positions(code, log->scripts, lines, count);
    insert(log, code);
}

static Code *find_logged(const CodeLog *log, uint64_t address)
{
    const size_t index = first_ending_after(log, address);
    Code *code = index < log->by_address.count ? log->by_address.at[index] : NULL;
    return code && code->start <= address ? code : NULL;
}

Code *code_log_find(const CodeLog *log, uint64_t address)
{
    Code *code = find_logged(log, address);
    for (size_t i = 0; !code && i < log->copies.count; i++) {
        const EngineCopy *here = &log->copies.at[i];
        const uint64_t offset = address - here->start + here->offset;
        for (size_t k = 0; !code && address - here->start < here->size && k < log->copies.count;
             k++) {
            const EngineCopy *other = &log->copies.at[k];
            if (k != i && offset - other->offset < other->size)
                code = find_logged(log, offset - other->offset + other->start);
        }
    }
    return code;
}

const CodePosition *code_position(const Code *code, uint64_t address)
{
    size_t low = 0;
    BISECT(low, code->count, code->positions[low].offset <= address - code->start);
    return low ? &code->positions[low - 1] : NULL;
}

/* ---- Files ---- */

typedef enum { STEP_TAKEN, STEP_NEEDS_BYTES, STEP_NOT_YET } Step;

static Step take_line(CodeLog *log, Text bytes)
{
    const size_t end = text_find_char(bytes, '\n');
    if (end == TEXT_NOT_FOUND)
        return STEP_NEEDS_BYTES;
    Text line = text_head(bytes, end);
    uint64_t start, size;
    if (text_to_hex(text_word(&line), &start) && text_to_hex(text_word(&line), &size))
        add_code(log, start, size, text_trim(line));
    log->used += end + 1;
    return STEP_TAKEN;
}

static Step take_header(CodeLog *log, Text bytes)
{
    if (bytes.size < JITDUMP_HEADER_SIZE)
        return STEP_NEEDS_BYTES;
    log->has_header = true;
    log->is_spoilt = !code_log_is_of_v8(bytes);
    log->used += JITDUMP_HEADER_SIZE;
    return STEP_TAKEN;
}

static Step take_record(CodeLog *log, Text bytes, int64_t until)
{
    Cursor record = cursor_on(bytes, HOST_IS_BIG_ENDIAN);
    const uint32_t type = cursor_u32(&record), size = cursor_u32(&record);
    const int64_t time = (int64_t)cursor_u64(&record);
    log->is_spoilt = !record.failed && (size < RECORD_HEAD || size > LARGEST_RECORD);
    record = cursor_part(&record, size - RECORD_HEAD, 1);
    if (record.failed)
        return STEP_NEEDS_BYTES;
    if (time > until)
        return STEP_NOT_YET;
    if (type == DEBUG_INFO) {
        buffer_cut(&log->lines, 0);
        buffer_add(&log->lines, cursor_bytes(&record, cursor_left(&record)));
    } else if (type == CODE_LOAD) {
        cursor_skip(&record, 16); /* pid, tid, vma */
        const uint64_t start = cursor_u64(&record), code_size = cursor_u64(&record);
        cursor_skip(&record, 8); /* index */
        add_code(log, start, code_size, cursor_string(&record));
        buffer_cut(&log->lines, 0);
    }
    log->used += size;
    return STEP_TAKEN;
}

static bool read_more(CodeLog *log, int64_t time)
{
    if (time <= log->read_at && log->read_at)
        return false;
    if (log->used) {
        memmove(log->bytes.at, log->bytes.at + log->used, log->bytes.count - log->used);
        buffer_cut(&log->bytes, log->bytes.count - log->used);
        log->used = 0;
    }
    const int64_t now = host_now();
    const bool has_more = log_tail_read(&log->tail, &log->bytes);
    log->read_at = has_more ? log->read_at : now;
    return has_more;
}

void code_log_advance(CodeLog *log, int64_t time)
{
    while (!log->is_spoilt) {
        const Text bytes = text_from(buffer_text(&log->bytes), log->used);
        const Step step = log->is_map       ? take_line(log, bytes)
                          : log->has_header ? take_record(log, bytes, time)
                                            : take_header(log, bytes);
        if (step == STEP_NOT_YET || (step == STEP_NEEDS_BYTES && !read_more(log, time)))
            return;
    }
}

void code_log_close(CodeLog *log)
{
    if (log->tail.fd >= 0)
        close(log->tail.fd);
    for (size_t i = 0; i < log->by_address.count; i++)
        free_code(log->by_address.at[i]);
    column_free(&log->by_address);
    column_free(&log->copies);
    buffer_free(&log->bytes);
    buffer_free(&log->lines);
}

#include "record/blocking.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "formats/common/wait_calls.h"
#include "formats/perf/notes/waits.h"
#include "record/host.h"
#include "record/note.h"

/* Besides those that wait for the disk. */
static const char *const UNINTERRUPTIBLE[] = {
    "mutex_lock",
    "mutex_lock_killable",
    "__mutex_lock_slowpath",
    "down",
    "down_read",
    "down_read_killable",
    "down_write",
    "down_write_killable",
    "percpu_rwsem_wait",
    "wait_for_completion",
    "wait_for_completion_killable",
    "wait_for_completion_state",
    "wait_for_completion_timeout",
    "schedule_timeout_uninterruptible",
    "synchronize_rcu_expedited",
};

typedef struct {
    uint64_t address;
    Text name;
} KernelSymbol;

static KernelSymbol take_symbol(Text *symbols)
{
    Text line = text_split(symbols, '\n');
    const uint64_t address = strtoull(line.at, NULL, 16);
    text_word(&line);
    text_word(&line);
    return (KernelSymbol){ address, text_word(&line) };
}

static bool is_uninterruptible(Text name)
{
    for (size_t i = 0; i < COUNT_OF(UNINTERRUPTIBLE); i++)
        if (text_is(name, UNINTERRUPTIBLE[i]))
            return true;
    return false;
}

static int by_start(const void *left, const void *right)
{
    const uint64_t a = ((const BlockingFunction *)left)->start,
                   b = ((const BlockingFunction *)right)->start;
    return (a > b) - (a < b);
}

/* The last that starts before the address, or NULL. */
static BlockingFunction *function_before(const BlockingFunctions *functions, uint64_t address)
{
    size_t low = 0, high = functions->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (functions->at[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &functions->at[low - 1] : NULL;
}

/* A function ends where any other symbol begins, and those of modules are in no order. */
static BlockingFunctions find_among(Text symbols)
{
    BlockingFunctions functions = { 0 };
    COLUMN(uint64_t) starts = { 0 };
    Map calls = wait_calls_new();
    while (symbols.size) {
        const KernelSymbol symbol = take_symbol(&symbols);
        column_push(&starts, symbol.address);
        if (!symbol.address || text_starts(symbol.name, "__pfx_"))
            continue;
        BlockingFunction function = {
            .start = symbol.address,
            .end = UINT64_MAX,
            .is_for_disk = wait_calls_find(&calls, symbol.name) == AWAITS_DISK,
        };
        if (function.is_for_disk || is_uninterruptible(symbol.name)) {
            snprintf(function.name, sizeof function.name, "%.*s", TEXT_ARG(symbol.name));
            column_push(&functions, function);
        }
    }
    if (functions.count)
        qsort(functions.at, functions.count, sizeof *functions.at, by_start);
    for (size_t i = 0; i < starts.count; i++) {
        BlockingFunction *function = function_before(&functions, starts.at[i]);
        if (function)
            function->end = MIN(function->end, starts.at[i]);
    }
    map_free(&calls);
    column_free(&starts);
    return functions;
}

/* ---- In the cache ---- */

/* The addresses hold until the next boot, or until the modules change. */
static uint64_t key_of_kernel(void)
{
    Buffer facts = { 0 }, modules = { 0 };
    host_read(&facts, "/proc/sys/kernel/random/boot_id");
    buffer_add(&facts, TEXT(PACKAGE_VERSION));
    for (Text lines = host_read(&modules, "/proc/modules"); lines.size;) {
        Text line = text_split(&lines, '\n');
        buffer_add(&facts, text_word(&line));
        buffer_add(&facts, text_from(line, text_find(line, " 0x")));
    }
    const uint64_t key = text_hash(buffer_text(&facts));
    buffer_free(&facts);
    buffer_free(&modules);
    return key;
}

/* The file is the key, and then the functions as they are in memory. */
static BlockingFunctions recall(const char *path, uint64_t key)
{
    enum { LARGEST_FILE = 1 << 20 };
    BlockingFunctions functions = { 0 };
    Buffer file = { 0 };
    Error ignored;
    if (file_read(path, LARGEST_FILE, &file, &ignored) &&
        file.count % sizeof *functions.at == sizeof key && memcmp(file.at, &key, sizeof key) == 0) {
        for (size_t at = sizeof key; at < file.count; at += sizeof *functions.at) {
            BlockingFunction function;
            memcpy(&function, file.at + at, sizeof function);
            function.name[sizeof function.name - 1] = '\0';
            column_push(&functions, function);
        }
    }
    buffer_free(&file);
    return functions;
}

static void remember(const char *path, uint64_t key, const BlockingFunctions *functions)
{
    Draft draft;
    Error ignored;
    if (draft_open(&draft, path, S_IRUSR | S_IWUSR, &ignored)) {
        fwrite(&key, sizeof key, 1, draft.file);
        fwrite(functions->at, sizeof *functions->at, functions->count, draft.file);
        draft_commit(&draft, &ignored);
    }
}

static BlockingFunctions ask_kernel(void)
{
    Buffer symbols = { 0 };
    const BlockingFunctions functions = find_among(host_read(&symbols, "/proc/kallsyms"));
    buffer_free(&symbols);
    return functions;
}

BlockingFunctions blocking_functions_find(const char *cache_directory)
{
    if (!cache_directory)
        return ask_kernel();
    char *path = alloc_printf("%s/blocking-functions" CACHE_SUFFIX, cache_directory);
    const uint64_t key = key_of_kernel();
    BlockingFunctions functions = recall(path, key);
    if (!functions.count) {
        functions = ask_kernel();
        Error ignored;
        if (functions.count && file_make_directories(cache_directory, &ignored))
            remember(path, key, &functions);
    }
    free(path);
    return functions;
}

/* ---- In a sample ---- */

/* A return address may lie just past its function. */
const BlockingFunction *blocking_function_in(const BlockingFunctions *functions, Cursor chain)
{
    const BlockingFunction *found = NULL;
    while (cursor_left(&chain)) {
        const uint64_t address = cursor_u64(&chain);
        const BlockingFunction *function = function_before(functions, address);
        if (address >= CONTEXT_FIRST || !function || address > function->end)
            continue;
        if (function->is_for_disk)
            return function;
        found = found ? found : function;
    }
    return found;
}

void blocking_emit(const BlockingFunction *function, int32_t pid, int32_t tid, int64_t time,
                   Buffer *out)
{
    const size_t size = strlen(function->name);
    char body[2 + sizeof function->name] = { function->is_for_disk, (char)size };
    memcpy(body + 2, function->name, size + 1);
    emit_note(out, (NoteHead){ pid, tid, time, NOTE_WAITS, WAIT_NOTE_BLOCKED }, TEXT(""),
              (Text){ body, 2 + size });
}

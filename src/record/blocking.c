#include "record/blocking.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "formats/common/wait_calls.h"
#include "formats/perf/notes/waits.h"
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
BlockingFunctions blocking_functions_find(Text symbols)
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

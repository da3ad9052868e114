/* Hands the threads that the recorder found waiting to those that weigh waits. */
#include "formats/perf/notes/stacks.h"

#include <stdio.h>

#include "base/alloc.h"
#include "formats/common/system_calls.h"
#include "formats/common/wait_calls.h"
#include "formats/perf/notes.h"

bool whereabouts_read(Whereabouts *where, Cursor body)
{
    where->state = (char)cursor_u32(&body);
    where->is_denied = cursor_u32(&body) & WHEREABOUTS_DENIED;
    where->call = (int64_t)cursor_u64(&body);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        where->arguments[i] = cursor_u64(&body);
    const Text channel = cursor_string(&body);
    snprintf(where->channel, sizeof where->channel, "%.*s", TEXT_ARG(channel));
    return !body.failed;
}

typedef struct {
    Map waits;
    SystemCall by_number[SYSTEM_CALL_NUMBERS];
} Calls;

/* Each file system blocks in functions of its own, but all do so in the same system calls. */
static bool is_for_disk(const Whereabouts *where, const Calls *calls)
{
    const Awaited awaited = wait_calls_find(&calls->waits, text_of(where->channel));
    return awaited ? awaited == AWAITS_DISK
                   : (uint64_t)where->call < SYSTEM_CALL_NUMBERS &&
                         calls->by_number[where->call].io != IO_OTHER;
}

static TaskState state_of(const Whereabouts *where, const Calls *calls)
{
    switch (where->state) {
    case 'R': return TASK_RUNNABLE;
    case 'T': return TASK_STOPPED;
    case 't': return TASK_TRACED;
    case 'D':
        return is_for_disk(where, calls) ? TASK_UNINTERRUPTIBLE | TASK_IO_KNOWN | TASK_IO_WAIT
                                         : TASK_UNINTERRUPTIBLE;
    default: return TASK_SLEEPING;
    }
}

void read_stack_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    uint64_t denied = 0;
    Calls *calls = ALLOC(Calls, 1);
    calls->waits = wait_calls_new();
    system_calls_number(notes->builder->trace->facts.arch, calls->by_number);
    for (size_t i = 0; i < count; i++) {
        Whereabouts where;
        if (!whereabouts_read(&where, perf_notes_body(notes, &list[i])))
            continue;
        denied += where.is_denied;
        waits_add_found(notes->waits, list[i].time, list[i].thread, list[i].stack,
                        state_of(&where, calls));
    }
    map_free(&calls->waits);
    free(calls);
    if (denied)
        builder_warn_text(notes->builder, WARNING_NOTE, denied,
                          TEXT("waits have no stacks because the process could not be read: record "
                               "with sudo, or set kernel.yama.ptrace_scope to 0"));
}

#include "formats/perf/notes/system_calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "formats/common/call_slices.h"

typedef struct {
    CallSlices *slices;
    SystemCall kinds[SYSTEM_CALL_NUMBERS], unknown, foreign;
    StringId names[SYSTEM_CALL_NUMBERS]; /* of those that have come */
    const Note *losses, *end;            /* the notes that are yet to be searched for one */
} Reading;

static const SystemCall *kind_of(const Reading *reading, int64_t number)
{
    return (uint64_t)number < SYSTEM_CALL_NUMBERS ? &reading->kinds[number] : &reading->unknown;
}

static StringId name_of(Reading *reading, Builder *builder, const CallEntry *call)
{
    if (call->kind->name.size) {
        StringId *name = &reading->names[call->number];
        return *name = *name ? *name : builder_string(builder, call->kind->name);
    }
    char name[32];
    snprintf(name, sizeof name, "syscall_%" PRId64, call->number);
    return builder_string(builder, text_of(name));
}

static void enter(Reading *reading, JournalReader *entry, Caller caller)
{
    CallEntry call = { .number = journal_number(entry) };
    const int64_t flags = journal_number(entry);
    for (unsigned i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        call.arguments[i] = flags & CALL_ARGUMENT << i ? journal_number(entry) : -1;
    call.kind = flags & CALL_32_BIT ? &reading->foreign : kind_of(reading, call.number);
    call.name = name_of(reading, entry->notes->builder, &call);
    call.thread =
        perf_machine_thread(entry->notes->machine, caller.pid, caller.tid, journal_moment(entry));
    call.is_found = flags & CALL_FOUND;
    if (flags & CALL_32_BIT)
        builder_warn(entry->notes->builder, WARNING_NOTE, 1,
                     "system calls of 32-bit programs have numbers for names, and no files");
    call_slices_enter(reading->slices, caller, &call, entry->time);
}

static int64_t start_of_look(JournalReader *entry)
{
    const int64_t length = journal_number(entry);
    return entry->time - MIN(MAX(length, 0), entry->time);
}

static void observe(Reading *reading, JournalReader *entry, Caller caller)
{
    Descriptor seen = { .since = start_of_look(entry) };
    seen.fd = (int32_t)journal_number(entry);
    const int64_t answer = journal_number(entry);
    seen.closes_on_exec = answer == ANSWER_NO || answer == ANSWER_YES ? (uint8_t)answer : 0;
    call_slices_observe(reading->slices, caller, seen, journal_text(entry), entry->time);
}

static void read_entry(Reading *reading, JournalReader *entry)
{
    const Caller caller = { entry->pid, entry->tid };
    CallSlices *slices = reading->slices;
    if (entry->type == CALL_ENTER) {
        enter(reading, entry, caller);
    } else if (entry->type == CALL_SEEN) {
        observe(reading, entry, caller);
    } else if (entry->type == CALL_LISTED) {
        call_slices_listed(slices, caller, start_of_look(entry));
    } else if (entry->type == CALL_EXIT) {
        call_slices_exit(slices, caller, entry->time);
    } else {
        const int64_t first = journal_number(entry), second = journal_number(entry);
        if (entry->type == CALL_LEAVE)
            call_slices_leave(slices, caller, kind_of(reading, first), first, second, entry->time);
        else if (entry->type == CALL_PATH)
            call_slices_path(slices, caller, first, (TracedPath){ journal_text(entry), second });
        else if (entry->type == CALL_FORK)
            call_slices_fork(slices, caller, (Caller){ (int32_t)first, (int32_t)second },
                             entry->time);
    }
}

static void apply_losses(Reading *reading, const PerfNotes *notes, int64_t before)
{
    for (; reading->losses < reading->end && reading->losses->time < before; reading->losses++) {
        Cursor body = perf_notes_body(notes, reading->losses);
        if (reading->losses->variant == CALLS_LOST) {
            const uint64_t until = cursor_u64(&body);
            call_slices_lose(reading->slices, (int64_t)MIN(until, (uint64_t)TIME_LIMIT));
        }
    }
}

static Arch arch_of(const PerfNotes *notes, const Note *list, size_t count)
{
    for (const Note *note = list; note < list + count; note++) {
        Cursor body = perf_notes_body(notes, note);
        const uint64_t machine = note->variant == CALLS_MACHINE ? cursor_u64(&body) : 0;
        if (machine == MACHINE_X86_64 || machine == MACHINE_ARM64)
            return machine == MACHINE_ARM64 ? ARCH_ARM64 : ARCH_X86_64;
    }
    return notes->machine->header->arch;
}

void read_system_call_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    const Arch arch = arch_of(notes, list, count);
    Reading *reading = ALLOC(Reading, 1);
    reading->slices = call_slices_new(notes->builder, arch);
    system_calls_number(arch, reading->kinds);
    reading->unknown = reading->foreign = system_call_unknown();
    reading->foreign.effect = EFFECT_MAY_CHANGE;
    reading->losses = list;
    reading->end = list + count;
    int64_t latest = 0;
    for (const Note *note = list; note < list + count; note++) {
        JournalReader entry = journal_open(notes, note);
        while (note->variant == CALLS_JOURNAL && journal_next(&entry)) {
            latest = entry.time = MAX(entry.time, latest);
            apply_losses(reading, notes, entry.time);
            read_entry(reading, &entry);
        }
    }
    apply_losses(reading, notes, INT64_MAX);
    call_slices_finish(reading->slices);
    free(reading);
}

/* Turns the notes on locks into Trace.lock_waits, and names each lock by its variable. */
#include "formats/perf/notes/locks.h"

#include "base/alloc.h"
#include "formats/perf/notes.h"
#include "symbols/variables.h"

/* No binary has more data than this between its code and a variable. */
static const uint64_t FARTHEST_VARIABLE = UINT64_C(1) << 32;

typedef struct {
    const PerfMachine *machine;
    Builder *builder;
    Variables *variables;
    Map names; /* by address and Space */
} Naming;

/* A binary's variables follow its code, which is mostly all that a recording has mapped of it.
 * Returns the lowest mapping of the nearest file below the address, or NULL. */
static const Mapping *binary_below(const PerfMachine *machine, Space space, uint64_t address,
                                   bool *has_several)
{
    const Mapping *lowest = NULL;
    for (uint64_t at = address; address - at < FARTHEST_VARIABLE;) {
        const SpaceBlock block = spaces_find(&machine->spaces, space, at);
        const Mapping *mapping = block.mapping ? &machine->mappings.at[block.mapping - 1] : NULL;
        if (mapping && mapping->kind == MAPPING_FILE) {
            if (lowest && mapping->path != lowest->path)
                break;
            *has_several |= lowest && mapping != lowest;
            lowest = mapping;
        }
        if (!block.first)
            break;
        at = block.first - 1;
    }
    return lowest;
}

static StringId name_of(Naming *self, const Note *note, uint64_t address)
{
    const Space space = perf_machine_user_space(self->machine, note->pid, note->moment);
    StringId name = map_get(&self->names, address, space);
    if (name != NO_ID)
        return name;
    bool has_several = false;
    const Mapping *mapping = binary_below(self->machine, space, address, &has_several);
    Buffer text = { 0 };
    if (mapping) {
        const DataAddress lock = { builder_text(self->builder, mapping->path).at,
                                   builder_text(self->builder, mapping->build_id).at,
                                   mapping->build_id ? 0 : mapping->inode,
                                   mapping->offset,
                                   address - mapping->start,
                                   !has_several };
        variables_name_lock(self->variables, &lock, &text);
    }
    name = builder_string(self->builder, buffer_text(&text));
    buffer_free(&text);
    map_put(&self->names, address, space, name);
    return name;
}

static bool read_body(Cursor body, LockNote *lock)
{
    if (cursor_left(&body) < sizeof *lock)
        return false;
    lock->address = cursor_u64(&body);
    lock->period = cursor_u64(&body);
    lock->holder = (int32_t)cursor_u32(&body);
    lock->flags = cursor_u32(&body);
    return true;
}

void read_lock_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    Trace *trace = notes->builder->trace;
    Naming naming = { notes->machine, notes->builder,
                      .variables = variables_new(notes->symbols, trace->facts.recorded_at) };
    for (const Note *note = list; note < list + count; note++) {
        LockNote lock;
        if (note->variant > LOCK_THREAD || !read_body(perf_notes_body(notes, note), &lock))
            continue;
        const LockWait wait = {
            .ts = note->time,
            .period = (int64_t)MIN(lock.period, UINT32_MAX),
            .address = (int64_t)(lock.address & INT64_MAX),
            .thread = note->thread,
            .holder = lock.holder > 0
                          ? perf_machine_find_thread(notes->machine, lock.holder, note->moment)
                          : NO_ID,
            .name = note->variant == LOCK_THREAD ? 0 : name_of(&naming, note, lock.address),
            .kind = note->variant,
            .is_abandoned = lock.flags & LOCK_NOTE_ABANDONED,
        };
        column_push(&trace->lock_waits, wait);
    }
    /* A wait lasts at least until it was last seen, which decides on a deadlock. */
    notes->waits->end = MAX(notes->waits->end, list[count - 1].time);
    variables_free(naming.variables);
    map_free(&naming.names);
}

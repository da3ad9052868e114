/* Points load objects at the recorder's copies. */
#include "formats/perf/notes/copies.h"

#include "formats/perf/notes.h"

/* The `copy` of generated code is at first the path of its jitdump. */
static bool is_meant(const Object *object, const Note *note, uint64_t inode, StringId path)
{
    if (object->kind == OBJECT_JIT && note->variant == COPY_OF_PERF_MAP)
        return object->base == (uint32_t)note->pid && !object->copy;
    if (note->variant != COPY_OF_MAPPED_FILE || !path)
        return false;
    return object->kind == OBJECT_JIT
               ? object->copy == path
               : object->kind == OBJECT_FILE && object->path == path && object->inode == inode;
}

void read_copy_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    Trace *trace = notes->builder->trace;
    for (size_t i = 0; i < count; i++) {
        Cursor body = perf_notes_body(notes, &list[i]);
        const uint64_t inode = cursor_u64(&body);
        const StringId path = builder_string(notes->builder, cursor_string(&body));
        const StringId copy = builder_string(notes->builder, cursor_string(&body));
        for (size_t k = 0; copy && k < trace->objects.count; k++)
            if (is_meant(&trace->objects.at[k], &list[i], inode, path))
                trace->objects.at[k].copy = copy;
    }
}

/* builder_absorb: arguments, which hold the ids of strings. As a rule each list is packed again. A
 * saved part has those ids marked, so that its bytes can be copied whole and then patched. */
#include "model/absorb.h"

#include "base/alloc.h"
#include "base/portions.h"
#include "base/varint.h"

static void make_room(Trace *trace, size_t size)
{
    builder_next_id((trace->args.count + size) / ARGS_ALIGNMENT + 1, "arguments");
    cells_make_room(&trace->args.raw, trace->args.count, size, 1);
}

/* ---- Packing again ---- */

typedef struct {
    const Part *part;
    const StoredColumn *column;
    const IdColumn *rows;
    ArgsChunks chunks; /* by portion */
} Packing;

static void pack_portion(void *context, Portion portion)
{
    const Packing *packing = context;
    const Trace *from = packing->part->builder.trace;
    ArgsChunk chunk = { 0 };
    column_reserve(&chunk.ids, portion.end - portion.first);
    for (size_t i = portion.first; i < portion.end; i++) {
        const ArgsId *args =
            stored_cell(from, packing->column, packing->rows ? packing->rows->at[i] : i);
        const size_t start = chunk.packed.count;
        if (*args)
            args_translate(from, *args, packing->part->strings.at, &chunk.packed);
        const bool has_any = chunk.packed.count > start;
        if (has_any)
            args_end(&chunk.packed);
        column_push(&chunk.ids, has_any ? (ArgsId)(start / ARGS_ALIGNMENT + 1) : 0);
    }
    packing->chunks.at[portion.index] = chunk;
}

ArgsChunks args_chunks_of(const Part *part, TraceTable table, const IdColumn *rows, unsigned jobs)
{
    Packing packing = { part, stored_first_of_type(table, HOLDS_ARGS), .rows = rows };
    const size_t count =
        packing.column ? cells_present(stored_column(part->builder.trace, packing.column), rows)
                       : 0;
    if (count) {
        const Portions portions = portions_of(count, 0, jobs);
        column_resize(&packing.chunks, portions.count);
        portions_run(portions, pack_portion, &packing);
    }
    return packing.chunks;
}

void args_chunks_free(ArgsChunks *chunks)
{
    for (size_t i = 0; i < chunks->count; i++) {
        column_free(&chunks->at[i].packed);
        column_free(&chunks->at[i].ids);
    }
    column_free(chunks);
}

typedef struct {
    Trace *trace;
    const StoredColumn *column;
    const ArgsChunks *chunks;
    size_t first_row, first_byte;
} Storing;

static void store_chunk(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Storing *storing = context;
    const ArgsChunk *chunk = storing->chunks->at;
    size_t row = storing->first_row, byte = storing->first_byte;
    for (; chunk < storing->chunks->at + index; chunk++) {
        row += chunk->ids.count;
        byte += chunk->packed.count;
    }
    if (chunk->packed.count)
        memcpy(storing->trace->args.at + byte, chunk->packed.at, chunk->packed.count);
    const ArgsId before = (ArgsId)(byte / ARGS_ALIGNMENT - 1);
    char *cell = stored_cell(storing->trace, storing->column, row);
    for (size_t i = 0, stride = storing->column->stride; i < chunk->ids.count; i++, cell += stride)
        *(ArgsId *)(void *)cell = chunk->ids.at[i] ? before + chunk->ids.at[i] : 0;
}

void absorb_args_of_rows(Absorber *absorber, TraceTable table, const IdColumn *rows, size_t first)
{
    Trace *trace = absorber->into->trace;
    ArgsChunks chunks = { 0 };
    const ArgsChunks *ready = &absorber->part->slice_args;
    if (table != TRACE_SLICES || rows || !ready->count) {
        chunks = args_chunks_of(absorber->part, table, rows, absorber->jobs);
        ready = &chunks;
    }
    Storing storing = { trace, stored_first_of_type(table, HOLDS_ARGS), ready, first,
                        trace->args.count };
    size_t size = 0;
    for (size_t i = 0; i < ready->count; i++)
        size += ready->at[i].packed.count;
    make_room(trace, size);
    workers_run(absorber->jobs, ready->count, store_chunk, &storing);
    args_chunks_free(&chunks);
}

/* ---- Patching ---- */

enum { MARKED_BYTES = 64 };

static void mark_list(Part *part, ArgsId args)
{
    const uint8_t *bytes = part->builder.trace->args.at;
    ArgReader reader = args_open(part->builder.trace, args);
    size_t start = (size_t)args * ARGS_ALIGNMENT;
    for (Arg arg; args_next_packed(&reader, &arg);) {
        const size_t end = (size_t)(reader.bytes.at - bytes), string = end - sizeof(StringId);
        part->marks.at[start / MARKED_BYTES].keys |= UINT64_C(1) << start % MARKED_BYTES;
        if (arg.type == ARG_STRING)
            part->marks.at[string / MARKED_BYTES].strings |= UINT64_C(1) << string % MARKED_BYTES;
        part->is_key.at[arg.key] = true;
        start = end;
    }
}

void part_mark_args(Part *part)
{
    const Trace *trace = part->builder.trace;
    column_resize(&part->marks, (trace->args.count + MARKED_BYTES - 1) / MARKED_BYTES);
    column_resize(&part->is_key, trace_string_count(trace));
    for (TraceTable table = 0; table < TRACE_EVENT_TABLES; table++) {
        const StoredColumn *column = stored_first_of_type(table, HOLDS_ARGS);
        for (size_t row = 0; column && row < stored_column(trace, column)->count; row++)
            mark_list(part, *(const ArgsId *)stored_cell(trace, column, row));
    }
}

static size_t tag_size(StringId key)
{
    uint8_t tag[LONGEST_VARINT];
    return (size_t)(put_varint(tag, args_tag(key, ARG_NULL)) - tag);
}

typedef enum { KEYS_STAY, KEYS_FIT, KEYS_GROW } KeyChange;

static KeyChange change_of_keys(const Part *part)
{
    KeyChange change = KEYS_STAY;
    for (StringId id = 0; id < part->is_key.count && change != KEYS_GROW; id++)
        if (part->is_key.at[id] && part->strings.at[id] != id)
            change = tag_size(part->strings.at[id]) > tag_size(id) ? KEYS_GROW : KEYS_FIT;
    return change;
}

/* The new tag is padded to the size of the old. */
static inline void patch_key(uint8_t *at, const StringId *strings)
{
    uint32_t tag = 0;
    unsigned size = 0;
    do
        tag |= (uint32_t)(at[size] & 0x7F) << 7 * size;
    while (at[size++] & 0x80);
    tag = (uint32_t)args_tag(strings[tag >> ARG_TYPE_BITS], tag & ((1 << ARG_TYPE_BITS) - 1));
    for (; --size; tag >>= 7)
        *at++ = (uint8_t)(tag | 0x80);
    *at = (uint8_t)tag;
}

typedef struct {
    const Part *part;
    uint8_t *to;
    KeyChange keys;
} Patching;

static void copy_bytes(void *context, Portion portion)
{
    const Patching *patching = context;
    const size_t first = MAX(portion.first, ARGS_ALIGNMENT);
    memcpy(patching->to + first, patching->part->builder.trace->args.at + first,
           portion.end - first);
}

/* An id may reach into the next portion, so all bytes are copied first. */
static void patch_ids(void *context, Portion portion)
{
    const Patching *patching = context;
    const StringId *strings = patching->part->strings.at;
    for (size_t first = portion.first; first < portion.end; first += MARKED_BYTES) {
        ArgsMarks marks = patching->part->marks.at[first / MARKED_BYTES];
        uint8_t *bytes = patching->to + first;
        for (; patching->keys == KEYS_FIT && marks.keys; marks.keys &= marks.keys - 1)
            patch_key(bytes + __builtin_ctzll(marks.keys), strings);
        for (StringId id; marks.strings; marks.strings &= marks.strings - 1) {
            memcpy(&id, bytes + __builtin_ctzll(marks.strings), sizeof id);
            memcpy(bytes + __builtin_ctzll(marks.strings), &strings[id], sizeof id);
        }
    }
}

void absorb_marked_args(Absorber *absorber)
{
    const Part *part = absorber->part;
    Trace *trace = absorber->into->trace;
    const KeyChange keys = change_of_keys(part);
    if (absorber->cut || !part->marks.count || keys == KEYS_GROW)
        return;
    /* Both begin with the empty list, which is not copied. */
    const size_t base = trace->args.count - ARGS_ALIGNMENT, size = absorber->from->args.count;
    make_room(trace, size - ARGS_ALIGNMENT);
    Patching patching = { part, trace->args.at + base, keys };
    const Portions portions = portions_of(size, 0, absorber->jobs);
    portions_run(portions, copy_bytes, &patching);
    portions_run(portions, patch_ids, &patching);
    absorber->has_all_args = true;
    absorber->args_before = (ArgsId)(base / ARGS_ALIGNMENT);
}

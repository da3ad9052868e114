/* Interned call stacks, with the symbols that a later packet may give their frames. */
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"

enum { CALLSTACK_FRAME = 2 };
enum {
    FRAME_FUNCTION = 2,
    FRAME_MAPPING,
    FRAME_ADDRESS,
    FRAME_SOURCE_PATH,
    FRAME_LINE,
    FRAME_FIELDS
};
enum { HEXADECIMAL_BUILD_ID = 32, MAX_BUILD_ID = 64, MAX_PATH = 4096, MAX_INLINED = 64 };

typedef struct {
    uint32_t first, count;
} Span;

typedef struct {
    Span frames;   /* in `frame_lists`, root first */
    StackId stack; /* NO_ID until it is played */
} Callstack;

struct Callstacks {
    COLUMN(Location) frames;
    IdColumn frame_lists;
    COLUMN(Callstack) all;
    IntColumn iids;

    Map symbols; /* (address, build id or else path): in `inline_chains` */
    COLUMN(Span) inline_chains;
    COLUMN(Location) lines; /* innermost first */
};

Callstacks *callstacks_new(void)
{
    return ALLOC(Callstacks, 1);
}

void callstacks_free(Callstacks *callstacks)
{
    column_free(&callstacks->frames);
    column_free(&callstacks->frame_lists);
    column_free(&callstacks->all);
    column_free(&callstacks->iids);
    map_free(&callstacks->symbols);
    column_free(&callstacks->inline_chains);
    column_free(&callstacks->lines);
    free(callstacks);
}

/* Most writers give the bytes, and Chrome their hexadecimal digits. */
static StringId intern_build_id(Reader *reader, Text id)
{
    id = text_head(id, MAX_BUILD_ID);
    const bool is_text =
        id.size >= HEXADECIMAL_BUILD_ID &&
        strspn(arena_text(&reader->unpacked, id), "0123456789abcdefABCDEF") == id.size;
    Buffer digits = { 0 };
    if (is_text) {
        for (size_t i = 0; i < id.size; i++)
            buffer_add_char(&digits, (char)(id.at[i] | 0x20));
    } else {
        buffer_add_hex(&digits, id);
    }
    const StringId interned = reader_intern(reader, buffer_text(&digits));
    buffer_free(&digits);
    return interned;
}

static Text interned_text(Reader *reader, const Sequence *sequence, InternedTable table,
                          uint64_t iid)
{
    const StringId id = sequence_string(sequence, table, iid);
    return builder_text(reader->builder, id == NO_ID ? 0 : id);
}

static Object object_of(Reader *reader, const Sequence *sequence, const Perfetto__Mapping *mapping)
{
    Buffer path = { 0 };
    for (size_t i = 0; i < mapping->n_path_string_ids && path.count < MAX_PATH; i++) {
        const Text part =
            interned_text(reader, sequence, INTERNED_PATH, mapping->path_string_ids[i]);
        if (part.size && part.at[0] != '/' && (path.count || part.at[0] != '['))
            buffer_add_char(&path, '/');
        buffer_add(&path, text_head(part, MAX_PATH));
    }
    const Text whole = buffer_text(&path);
    const bool is_kernel = text_is(whole, "/kernel") || text_starts(whole, "[kernel");
    Object object = {
        .path = reader_intern(reader, whole),
        .name = is_kernel ? reader_intern(reader, TEXT("[kernel]")) : 0,
        .build_id = intern_build_id(
            reader, interned_text(reader, sequence, INTERNED_BUILD_ID, mapping->build_id)),
    };
    /* Without a build id, a file of that name on this machine is unlikely to be the same one. */
    object.kind = object.build_id && !is_kernel ? OBJECT_LINKED : OBJECT_NAMED;
    buffer_free(&path);
    return object;
}

static ObjectId read_mapping(Reader *reader, const Sequence *sequence, uint64_t iid)
{
    InternedMessage *entry = sequence_message(sequence, INTERNED_MAPPING, iid);
    if (!entry)
        return 0;
    if (entry->meaning == NO_ID) {
        const Perfetto__Mapping *mapping = reader_unpack(reader, &perfetto__mapping__descriptor,
                                                         sequence_message_bytes(sequence, entry));
        entry->meaning =
            mapping ? builder_object(reader->builder, object_of(reader, sequence, mapping)) : 0;
    }
    return entry->meaning;
}

/* An index in Callstacks.frames, or NO_ID. */
static uint32_t read_frame(Reader *reader, const Sequence *sequence, uint64_t iid)
{
    InternedMessage *entry = sequence_message(sequence, INTERNED_FRAME, iid);
    if (!entry || entry->meaning != NO_ID)
        return entry ? entry->meaning : NO_ID;

    WireField fields[FRAME_FIELDS] = { 0 };
    fields_gather(sequence_message_bytes(sequence, entry), fields, FRAME_FIELDS);
    Location frame = {
        .address = fields[FRAME_ADDRESS].value,
        .object = read_mapping(reader, sequence, fields[FRAME_MAPPING].value),
        .name = reader_interned(reader, sequence, INTERNED_FUNCTION, fields[FRAME_FUNCTION].value),
        .file = reader_interned(reader, sequence, INTERNED_SOURCE_PATH,
                                fields[FRAME_SOURCE_PATH].value),
        .line = (uint32_t)fields[FRAME_LINE].value,
        .flags = fields[FRAME_ADDRESS].number ? LOCATION_ADDRESS : 0,
    };
    const StringId object_name = reader->builder->trace->objects.at[frame.object].name;
    if (text_is(builder_text(reader->builder, object_name), "[kernel]"))
        frame.flags |= LOCATION_KERNEL;
    column_push(&reader->callstacks->frames, frame);
    return entry->meaning = (uint32_t)reader->callstacks->frames.count - 1;
}

uint32_t callstack_read(Reader *reader, const Sequence *sequence, uint64_t iid)
{
    InternedMessage *entry = sequence_message(sequence, INTERNED_CALLSTACK, iid);
    reader->missing_interned += !entry && iid;
    if (!entry || entry->meaning != NO_ID)
        return entry ? entry->meaning : NO_ID;

    Callstacks *callstacks = reader->callstacks;
    callstacks->iids.count = 0;
    Cursor message = wire_message(sequence_message_bytes(sequence, entry));
    for (WireField field; wire_next(&message, &field);)
        if (field.number == CALLSTACK_FRAME)
            fields_add_numbers(&callstacks->iids, &field, WIRE_VARINT);

    Span frames = { .first = (uint32_t)callstacks->frame_lists.count };
    for (size_t i = 0; i < callstacks->iids.count; i++) {
        const uint32_t frame = read_frame(reader, sequence, (uint64_t)callstacks->iids.at[i]);
        if (frame == NO_ID) {
            reader->missing_interned++;
        } else {
            column_push(&callstacks->frame_lists, frame);
            frames.count++;
        }
    }
    column_push(&callstacks->all, (Callstack){ frames, NO_ID });
    return entry->meaning = (uint32_t)callstacks->all.count - 1;
}

void module_symbols_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ModuleSymbols *module =
        reader_unpack(reader, &perfetto__module_symbols__descriptor, payload->bytes);
    if (!module)
        return;
    Callstacks *callstacks = reader->callstacks;
    const StringId build_id = intern_build_id(
        reader, (Text){ (const char *)module->build_id.data, module->build_id.len });
    const StringId key = build_id ? build_id : reader_intern(reader, text_of(module->path));
    for (size_t i = 0; i < module->n_addresses; i++) {
        const Perfetto__ModuleSymbols__Address *address = module->addresses[i];
        const Span chain = { (uint32_t)callstacks->lines.count,
                             (uint32_t)MIN(address->n_lines, MAX_INLINED) };
        if (!chain.count)
            continue;
        map_put(&callstacks->symbols, address->address, key,
                (uint32_t)callstacks->inline_chains.count);
        column_push(&callstacks->inline_chains, chain);
        for (size_t j = 0; j < chain.count; j++)
            column_push(
                &callstacks->lines,
                (Location){
                    .name = reader_intern(reader, text_of(address->lines[j]->function_name)),
                    .file = reader_intern(reader, text_of(address->lines[j]->source_file_name)),
                    .line = address->lines[j]->line_number });
    }
}

static StackId push_frame(Reader *reader, StackId stack, Location frame)
{
    Builder *builder = reader->builder;
    const Callstacks *callstacks = reader->callstacks;
    const Object *object = &builder->trace->objects.at[frame.object];
    const uint32_t found = map_get(&callstacks->symbols, frame.address,
                                   object->build_id ? object->build_id : object->path);
    if (found == NO_ID)
        return builder_stack(builder, stack, builder_location(builder, &frame));

    const Span chain = callstacks->inline_chains.at[found];
    for (uint32_t i = chain.count; i-- > 0; frame.flags |= LOCATION_INLINED) {
        const Location *line = &callstacks->lines.at[chain.first + i];
        frame.name = line->name;
        frame.file = line->file;
        frame.line = line->line;
        stack = builder_stack(builder, stack, builder_location(builder, &frame));
    }
    return stack;
}

StackId callstack_play(Reader *reader, uint32_t index)
{
    if (index == NO_ID)
        return EMPTY_STACK;
    const Callstacks *callstacks = reader->callstacks;
    Callstack *callstack = &callstacks->all.at[index];
    if (callstack->stack == NO_ID) {
        callstack->stack = EMPTY_STACK;
        for (uint32_t i = 0; i < callstack->frames.count; i++) {
            const uint32_t frame = callstacks->frame_lists.at[callstack->frames.first + i];
            callstack->stack = push_frame(reader, callstack->stack, callstacks->frames.at[frame]);
        }
    }
    return callstack->stack;
}

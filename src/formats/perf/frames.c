/* Describes the load objects of a recording, and names the locations that it has symbols for. */
#include "formats/perf/frames.h"

#include "base/alloc.h"

/* ---- Objects ---- */

static const SimpleperfFile *embedded_table(const PerfMachine *machine, const Mapping *mapping)
{
    const SimpleperfFiles *files = &machine->header->files;
    const SimpleperfFile *file = simpleperf_files_find(files, &files->by_path, mapping->path);
    if (!file && mapping->kind == MAPPING_ANONYMOUS)
        file = simpleperf_files_find(files, &files->by_pid, (uint32_t)mapping->pid);
    return file;
}

static bool is_dex(const SimpleperfFile *file)
{
    return file && file->type == EMBEDDED_DEX;
}

static Object kernel_object(const PerfMachine *machine)
{
    Builder *builder = machine->header->builder;
    Object object = {
        .kind = OBJECT_KERNEL,
        .path = builder_string(builder, TEXT(KERNEL_MAP_NAME)),
        .name = builder_string(builder, TEXT("[kernel]")),
        .build_id = machine->header->kernel_build_id,
    };
    const Mapping *whole = machine->kernel ? &machine->mappings.at[machine->kernel - 1] : NULL;
    if (whole && whole->build_id)
        object.build_id = whole->build_id;
    const Text path = builder_text(builder, whole ? whole->path : 0);
    if (whole && whole->offset && text_starts(path, KERNEL_MAP_NAME)) {
        object.anchor = builder_string(builder, text_from(path, strlen(KERNEL_MAP_NAME)));
        object.base = object.anchor ? whole->offset : 0;
    }
    return object;
}

static Object anonymous_object(const PerfMachine *machine, const Mapping *mapping)
{
    Builder *builder = machine->header->builder;
    const SimpleperfFile *table = embedded_table(machine, mapping);
    if (table)
        return (Object){ .kind = OBJECT_NAMED, .path = table->path };
    const StringId dump = map_get(&machine->jit_dumps, (uint32_t)mapping->pid, 0);
    const bool has_name = text_starts(builder_text(builder, mapping->path), "[");
    return (Object){
        .kind = OBJECT_JIT,
        .base = (uint32_t)mapping->pid,
        .path = mapping->path,
        .name = has_name ? mapping->path : builder_string(builder, TEXT("[JIT]")),
        .copy = dump == NO_ID ? 0 : dump,
    };
}

static Object named_object(Builder *builder, const char *name)
{
    return (Object){ .kind = OBJECT_NAMED, .path = builder_string(builder, text_of(name)) };
}

/* The runtime spreads one cache over hundreds of files, named after its kind or at random. */
static Object java_jit_object(Builder *builder, const Mapping *mapping)
{
    const Text path = builder_text(builder, mapping->path);
    if (text_find(path, "_jit_app_cache") != TEXT_NOT_FOUND)
        return named_object(builder, "[JIT app cache]");
    if (text_find(path, "_jit_zygote_cache") != TEXT_NOT_FOUND)
        return named_object(builder, "[JIT zygote cache]");
    return named_object(builder, "[JIT cache]");
}

static Object describe_object(const PerfMachine *machine, const Mapping *mapping)
{
    Builder *builder = machine->header->builder;
    Object object = { .path = mapping->path, .build_id = mapping->build_id };
    switch (mapping->kind) {
    case MAPPING_KERNEL: return kernel_object(machine);
    case MAPPING_ANONYMOUS: return anonymous_object(machine, mapping);
    case MAPPING_JAVA_JIT: return java_jit_object(builder, mapping);
    case MAPPING_BPF: return named_object(builder, "[bpf]");
    case MAPPING_FOREIGN: return (Object){ .kind = OBJECT_NAMED, .path = mapping->path };
    case MAPPING_MODULE:
        object.kind = OBJECT_MODULE;
        object.base = mapping->start;
        break;
    case MAPPING_FILE:
        if (is_dex(embedded_table(machine, mapping)))
            return (Object){ .kind = OBJECT_NAMED, .path = mapping->path };
        object.kind = OBJECT_FILE;
        object.inode = mapping->build_id ? 0 : mapping->inode;
        break;
    }
    return object;
}

static ObjectId object_of(FrameResolver *resolver, MappingId id)
{
    const PerfMachine *machine = resolver->machine;
    if (!resolver->objects.count)
        column_resize(&resolver->objects, machine->mappings.count + 1);
    if (!resolver->objects.at[id])
        resolver->objects.at[id] = builder_object(
            machine->header->builder, describe_object(machine, &machine->mappings.at[id - 1]));
    return resolver->objects.at[id];
}

/* ---- Names that simpleperf recorded ---- */

static StringId embedded_kernel_name(const PerfHeader *header, uint64_t address)
{
    const SimpleperfFiles *files = &header->files;
    const StringId path = builder_string(header->builder, TEXT(KERNEL_MAP_NAME));
    const SimpleperfFile *file = simpleperf_files_find(files, &files->by_path, path);
    return simpleperf_file_symbol(file ? file : &files->kallsyms, address);
}

static StringId embedded_name(const PerfMachine *machine, const Mapping *mapping, uint64_t address)
{
    const SimpleperfFile *file = embedded_table(machine, mapping);
    const uint64_t inside = address - mapping->start;
    if (mapping->kind == MAPPING_KERNEL || mapping->kind == MAPPING_MODULE) {
        StringId name = 0;
        if (file && mapping->kind == MAPPING_MODULE)
            name = simpleperf_file_symbol(
                file, inside - (file->has_offset ? file->first_offset : 0) + file->first_address);
        return name ? name : embedded_kernel_name(machine->header, address);
    }
    if (!file || mapping->kind == MAPPING_JAVA_JIT || file->type == EMBEDDED_SYMBOL_MAP)
        return simpleperf_file_symbol(file, address);
    if (is_dex(file))
        return simpleperf_file_symbol(file, inside + mapping->offset);
    const uint64_t skipped = file->has_offset ? mapping->offset - file->first_offset : 0;
    return simpleperf_file_symbol(file, inside + skipped + file->first_address);
}

/* Compiled code counts as the dex method of the same name, which has no signature. */
static void join_dex_method(const PerfHeader *header, Location *location)
{
    Text name = builder_text(header->builder, location->name);
    if (text_find_char(name, '(') != TEXT_NOT_FOUND) {
        name = text_split(&name, '(');
        name = text_from(name, text_find_last(name, ' ') + 1);
    }
    const StringId method = builder_string(header->builder, name);
    const SimpleperfFiles *files = &header->files;
    const SimpleperfFile *dex = simpleperf_files_find(files, &files->by_method, method);
    if (!method || !dex)
        return;
    const Object object = { .kind = OBJECT_NAMED, .path = dex->path };
    *location = (Location){ .name = method, .object = builder_object(header->builder, object) };
}

static FrameKind kind_of(const PerfMachine *machine, const Mapping *mapping, StringId name)
{
    const Builder *builder = machine->header->builder;
    if (mapping->kind == MAPPING_JAVA_JIT)
        return FRAME_JAVA_JIT;
    if (is_dex(embedded_table(machine, mapping)))
        return FRAME_JAVA;
    if (text_ends(builder_text(builder, name), "jni_trampoline"))
        return FRAME_JNI_BRIDGE;
    const Text file = text_base_name(builder_text(builder, mapping->path));
    return text_is(file, "libart.so") || text_is(file, "libartd.so") ? FRAME_ART : FRAME_NATIVE;
}

/* ---- Locations ---- */

static LocationId add_location(FrameResolver *resolver, const RawFrame *frame, MappingId mapping_id)
{
    const PerfMachine *machine = resolver->machine;
    const PerfHeader *header = machine->header;
    Location location = { .address = frame->address,
                          .flags = (uint16_t)frame->flags | LOCATION_ADDRESS };
    FrameKind kind = FRAME_NATIVE;
    if (mapping_id) {
        const Mapping *mapping = &machine->mappings.at[mapping_id - 1];
        location.object = object_of(resolver, mapping_id);
        if (mapping->kind == MAPPING_FILE)
            location.address += mapping->offset - mapping->start;
        if (mapping->kind == MAPPING_BPF) {
            location.name = mapping->path;
        } else if (header->is_simpleperf) {
            location.name = embedded_name(machine, mapping, frame->address);
            kind = kind_of(machine, mapping, location.name);
        }
        if (kind == FRAME_JAVA_JIT)
            join_dex_method(header, &location);
    }
    const LocationId id = builder_location(header->builder, &location);
    if (kind != FRAME_NATIVE)
        column_put(&resolver->kinds, id, (uint8_t)kind);
    return id;
}

FrameResolver frame_resolver_new(const PerfMachine *machine)
{
    return (FrameResolver){ machine, .by_space = shared_map_new() };
}

static LocationId resolve_by_mapping(FrameResolver *resolver, const RawFrame *frame)
{
    const PerfMachine *machine = resolver->machine;
    const MappingId mapping =
        frame->flags & LOCATION_KERNEL
            ? perf_machine_kernel_mapping(machine, frame->space, frame->address)
            : spaces_find(&machine->spaces, frame->space, frame->address).mapping;
    const uint32_t context = frame_context(mapping, frame->flags);
    LocationId location = map_get(&resolver->by_mapping, frame->address, context);
    if (location == NO_ID) {
        location = add_location(resolver, frame, mapping);
        map_put(&resolver->by_mapping, frame->address, context, location);
    }
    return location;
}

LocationId frame_resolve(FrameResolver *resolver, const RawFrame *frame)
{
    enum { MOST_REMEMBERED = 1 << 20 }; /* each mmap makes a space, so there is no end to them */
    if (frame->space == NAMED_SPACE)
        return (LocationId)frame->address;
    const Map *known = shared_map_own(resolver->by_space);
    const uint32_t context = frame_context(frame->space, frame->flags);
    LocationId location = map_get(known, frame->address, context);
    if (location != NO_ID)
        return location;
    if (known->used >= MOST_REMEMBERED)
        shared_map_clear(resolver->by_space);
    location = resolve_by_mapping(resolver, frame);
    shared_map_add(resolver->by_space, frame->address, context, location);
    return location;
}

void frame_resolver_free(FrameResolver *resolver)
{
    shared_map_free(resolver->by_space);
    map_free(&resolver->by_mapping);
    column_free(&resolver->objects);
    column_free(&resolver->kinds);
}

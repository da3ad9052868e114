/* The part of Symbols that needs debug information: inline chains, lines and source files. */
#include "symbols/symbols_private.h"

#include "base/alloc.h"
#include "base/workers.h"
#include "symbols/names.h"

/* How many locations are resolved before other threads get a turn at the image. */
enum { LOCATIONS_A_TURN = 256 };

typedef struct {
    DebugFrames frames;
    Buffer name;
} Scratch;

static void scratch_free(Scratch *scratch)
{
    column_free(&scratch->frames);
    buffer_free(&scratch->name);
}

/* A location that brings its own source position, or its own inlining, is taken at its word. */
static bool needs_debug_info(const Symbols *symbols, LocationId id)
{
    const Location *location = &symbols->trace->locations.at[id];
    return location_has_code(symbols->trace, location) && !location->file &&
           !(location->flags & LOCATION_INLINED);
}

FileId symbols_file_id(Symbols *symbols, Image *image, const char *path)
{
    if (!path || !path[0])
        return 0;
    FileId id = map_get(&image->files, (uintptr_t)path, 0);
    if (id == NO_ID) {
        id = (FileId)trace_string_count(symbols->trace) +
             string_pool_intern(symbols->paths, text_of(path));
        map_put(&image->files, (uintptr_t)path, 0, id);
    }
    return id;
}

Text symbols_file_path(const Symbols *symbols, FileId file)
{
    const FileId first = (FileId)trace_string_count(symbols->trace);
    return file < first ? trace_text(symbols->trace, file)
                        : string_pool_text(symbols->paths, file - first);
}

/* That of one of the frames in `scratch`, which are those at `address`. */
static FunctionId inlined_function(Symbols *symbols, Image *image, LocationId location,
                                   uint64_t address, size_t index, Scratch *scratch)
{
    const DebugFrame *frame = &scratch->frames.at[index];
    FunctionId id = map_get(&image->functions, frame->origin, 0);
    if (id == NO_ID) {
        buffer_cut(&scratch->name, 0);
        const bool mangled = name_demangle(&scratch->name, text_of(frame->name));
        id = symbols_intern_inlined(
            symbols, image, mangled ? buffer_text(&scratch->name) : text_of(frame->name),
            debug_info_definition(image->debug_info, address, index), location);
        map_put(&image->functions, frame->origin, 0, id);
    }
    return id;
}

static const FrameChain *resolve(Symbols *symbols, Image *image, LocationId location,
                                 Scratch *scratch)
{
    const FrameChain *known = atomic_load(&symbols->chains[location]);
    if (known)
        return known;
    DebugFrames *frames = &scratch->frames;
    uint64_t address = 0;
    frames->count = 0;
    image_debug_info(image);
    if (image_address(image, symbols->trace->locations.at[location].address, &address))
        image_frames(image, address, frames);
    else
        column_push(frames, (DebugFrame){ 0 });

    FrameChain *chain = arena_alloc(&image->kept, sizeof *chain + frames->count * sizeof(Frame));
    chain->count = frames->count;
    for (size_t level = 0; level < chain->count; level++) {
        const size_t index = chain->count - 1 - level;
        const DebugFrame *frame = &frames->at[index];
        const FunctionId function =
            level ? inlined_function(symbols, image, location, address, index, scratch)
                  : symbols->function_of.at[location];
        const FileId file = symbols_file_id(symbols, image, frame->file);
        chain->at[level] = (Frame){ function, file, file ? frame->line : 0, level > 0 };
    }
    atomic_store_explicit(&symbols->chains[location], chain, memory_order_release);
    return chain;
}

static const FrameChain *chain_of(Symbols *symbols, LocationId location)
{
    const FrameChain *chain =
        atomic_load_explicit(&symbols->chains[location], memory_order_acquire);
    if (!chain) {
        Scratch scratch = { 0 };
        Image *image = symbols_lock_image(symbols, symbols->trace->locations.at[location].object);
        chain = resolve(symbols, image, location, &scratch);
        symbols_unlock_image(image);
        scratch_free(&scratch);
    }
    return chain;
}

bool symbols_is_resolved(const Symbols *symbols, LocationId location)
{
    return !needs_debug_info(symbols, location) || atomic_load(&symbols->chains[location]);
}

size_t symbols_frame_count(Symbols *symbols, LocationId location)
{
    return needs_debug_info(symbols, location) ? chain_of(symbols, location)->count : 1;
}

Frame symbols_frame(Symbols *symbols, LocationId id, size_t level)
{
    if (needs_debug_info(symbols, id))
        return chain_of(symbols, id)->at[level];
    const Location *location = &symbols->trace->locations.at[id];
    return (Frame){ symbols->function_of.at[id], location->file, location->line,
                    location->flags & LOCATION_INLINED };
}

/* ---- Many locations at once ---- */

typedef struct {
    Symbols *symbols;
    const Progress *progress;
    COLUMN(IdColumn) by_object;
} Batch;

static void resolve_object(void *context, size_t object, unsigned worker)
{
    (void)worker;
    const Batch *batch = context;
    const IdColumn *locations = &batch->by_object.at[object];
    Scratch scratch = { 0 };
    for (size_t at = 0; at < locations->count && !progress_cancelled(batch->progress);) {
        Image *image = symbols_lock_image(batch->symbols, (ObjectId)object);
        for (const size_t end = MIN(at + LOCATIONS_A_TURN, locations->count); at < end; at++)
            resolve(batch->symbols, image, locations->at[at], &scratch);
        symbols_unlock_image(image);
    }
    scratch_free(&scratch);
}

bool symbols_resolve(Symbols *symbols, const LocationId *locations, size_t count,
                     const Progress *progress)
{
    const Trace *trace = symbols->trace;
    Batch batch = { .symbols = symbols, .progress = progress };
    count = locations ? count : trace->locations.count;
    for (size_t i = 0; i < count; i++) {
        const LocationId id = locations ? locations[i] : (LocationId)i;
        if (!needs_debug_info(symbols, id) || atomic_load(&symbols->chains[id]))
            continue;
        if (!batch.by_object.count)
            column_resize(&batch.by_object, trace->objects.count);
        column_push(&batch.by_object.at[trace->locations.at[id].object], id);
    }
    workers_run(symbols->jobs, batch.by_object.count, resolve_object, &batch);
    for (size_t i = 0; i < batch.by_object.count; i++)
        column_free(&batch.by_object.at[i]);
    column_free(&batch.by_object);
    return !progress_cancelled(progress);
}

/* ---- Single questions ---- */

Frame symbols_definition(Symbols *symbols, FunctionId function)
{
    const Function *record = symbols_function(symbols, function);
    if (record->unknown)
        return (Frame){ .function = function };
    const Location *location = &symbols->trace->locations.at[record->location];
    if (!needs_debug_info(symbols, record->location))
        return (Frame){ function, location->file, location->first_line, false };

    const FrameChain *chain = chain_of(symbols, record->location);
    size_t level = 0;
    while (level + 1 < chain->count && chain->at[level].function != function)
        level++;
    Frame frame = { function, chain->at[level].file, chain->at[level].line, false };
    Image *image = symbols_lock_image(symbols, location->object);
    uint64_t address;
    if (image->debug_info && image_address(image, location->address, &address)) {
        const Definition defined =
            debug_info_definition(image->debug_info, address, chain->count - 1 - level);
        if (defined.file && defined.line)
            frame = (Frame){ function, symbols_file_id(symbols, image, defined.file), defined.line,
                             false };
    }
    symbols_unlock_image(image);
    return frame;
}

Text symbols_unit(Symbols *symbols, FunctionId function)
{
    const LocationId id = symbols_function(symbols, function)->location;
    const Location *location = &symbols->trace->locations.at[id];
    if (!location_has_code(symbols->trace, location))
        return TEXT("");
    Image *image = symbols_lock_image(symbols, location->object);
    const Symbol *symbol = symbols_symbol_at(symbols, image, id);
    const Text unit = symbol ? symbol_table_unit(&image->symbols, symbol) : TEXT("");
    const char *kept = arena_text(&image->kept, unit);
    symbols_unlock_image(image);
    return text_of(kept);
}

bool symbols_hides_caller(Symbols *symbols, LocationId id)
{
    const Location *location = &symbols->trace->locations.at[id];
    if (!(location->flags & LOCATION_LEAF_ONLY) || !location_has_code(symbols->trace, location))
        return false;
    Image *image = symbols_lock_image(symbols, location->object);
    image_open(image);
    uint64_t address;
    const FrameRules *rules = !image->list_path && image_address(image, location->address, &address)
                                  ? cfi_rules(&image->cfi, &image->binary, &image->dwarf, address)
                                  : NULL;
    const bool hides =
        rules && cfi_lacks_frame(rules, elf_file_arch(binary_layout(&image->binary)));
    symbols_unlock_image(image);
    return hides;
}

const SourceText *symbols_source(Symbols *symbols, FileId file, ObjectId object)
{
    const SourceText *known = source_store_known(&symbols->sources, file, object);
    if (known)
        return known;
    const Text path = symbols_file_path(symbols, file);
    SourceOrigin origin = { .key = object };
    Md5 checksum;
    Image *image = symbols_lock_image(symbols, object);
    const ElfFile *layout = binary_layout(&image->binary);
    if (layout) {
        origin.binary = layout->path;
        origin.build_id = layout->build_id;
        /* A copy or a download is as new as the day it was made, so it tells nothing. */
        if (strcmp(layout->path, image->binary.name.path) == 0)
            origin.built_at = layout->status.st_mtim;
    }
    if (image->debug_info && debug_info_checksum(image->debug_info, path, &checksum))
        origin.checksum = &checksum;
    symbols_unlock_image(image);
    return source_store_get(&symbols->sources, file, path, &origin);
}

bool symbols_locate_source(Symbols *symbols, FileId file, const char *path, Error *error)
{
    return source_store_locate(&symbols->sources, symbols_file_path(symbols, file), path, error);
}

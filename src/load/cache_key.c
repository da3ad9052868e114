#include "load/cache_key.h"

#include <inttypes.h>
#include <link.h>

#include "base/alloc.h"
#include "base/file.h"
#include "symbols/binary.h"

enum { TREE_DEPTH = 16 };

static void mix(uint64_t *key, uint64_t value)
{
    const uint64_t both[] = { *key, value };
    *key = text_hash((Text){ (const char *)both, sizeof both });
}

static void mix_string(uint64_t *key, const char *string)
{
    mix(key, text_hash(text_of(string)));
}

static void mix_numbers(uint64_t *key, const IntColumn *numbers)
{
    mix(key, text_hash((Text){ (const char *)numbers->at, numbers->count * sizeof *numbers->at }));
}

/* The program is the first object. Its notes hold the build id, which the linker derives from the
 * code, so any change to a reader or to the layout of a column gives another. */
static int mix_build_id(struct dl_phdr_info *program, size_t size, void *key)
{
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const char *notes = (const char *)(program->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            mix(key, text_hash((Text){ notes, segment->p_memsz }));
    }
    return 1;
}

uint64_t cache_key_of_names(const InputPath *inputs, size_t count)
{
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++) {
        char *absolute = file_real_path(inputs[i].path);
        mix_string(&key, absolute ? absolute : inputs[i].path);
        free(absolute);
    }
    return key;
}

uint64_t cache_key_of_cut(uint64_t key, const LoadCut *cut)
{
    if (cut->active) {
        mix(&key, (uint64_t)cut->from);
        mix(&key, (uint64_t)cut->to);
        mix_numbers(&key, &cut->pids);
        mix_numbers(&key, &cut->tids);
    }
    return key;
}

uint64_t cache_key_of_contents(const InputPath *inputs, size_t count, const LoadOptions *options)
{
    uint64_t key = sizeof(Trace);
    mix_string(&key, PACKAGE_VERSION);
    dl_iterate_phdr(mix_build_id, &key);
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i].stamp)
            return 0;
        mix(&key, inputs[i].stamp);
        mix(&key, inputs[i].named);
    }
    for (size_t i = 0; i < options->symbols.roots.count; i++)
        mix_string(&key, options->symbols.roots.at[i]);
    return key | 1;
}

static bool is_later(struct timespec time, struct timespec other)
{
    return time.tv_sec != other.tv_sec ? time.tv_sec > other.tv_sec : time.tv_nsec > other.tv_nsec;
}

/* A build id and a size say what a file holds, so one copy is as good as another. */
static void mix_elf(uint64_t *key, const ElfFile *file, struct timespec read_at)
{
    mix(key, file != NULL);
    if (!file)
        return;
    mix_string(key, file->build_id);
    mix(key, file->build_id[0] ? (uint64_t)file->status.st_size
                               : input_stamp(file->container ? file->container : file->path, 0));
    if (is_later(file->status.st_ctim, read_at))
        mix(key, (uint64_t)read_at.tv_nsec);
}

/* The search is the unwinder's own, so that no place can be forgotten here. */
static void mix_binary(uint64_t *key, Locator *locator, const Trace *trace, const Object *object,
                       struct timespec read_at)
{
    Binary binary;
    binary_open(&binary, locator,
                (BinaryName){ trace_string(trace, object->path),
                              trace_string(trace, object->build_id),
                              trace_string(trace, object->copy), object->inode });
    if (!binary.code)
        binary_fetch(&binary);
    mix_elf(key, binary.code, read_at);
    mix_elf(key, binary.debug, read_at);
    binary_close(&binary);
}

static void mix_generated_code(uint64_t *key, const Trace *trace, const Object *object)
{
    char *map = alloc_printf("/tmp/perf-%" PRIu64 ".map", object->base);
    mix(key, input_stamp(map, 0));
    mix(key, input_stamp(trace_string(trace, object->copy), 0));
    free(map);
}

uint64_t cache_key_of_objects(const Trace *trace, const SymbolOptions *symbols,
                              struct timespec read_at)
{
    uint64_t key = 0;
    Locator locator;
    locator_init(&locator, symbols, trace->facts.recorded_at, true);
    for (size_t i = 0; i < trace->objects.count; i++) {
        const Object *object = &trace->objects.at[i];
        if (object->kind == OBJECT_FILE)
            mix_binary(&key, &locator, trace, object, read_at);
        else if (object->kind == OBJECT_JIT)
            mix_generated_code(&key, trace, object);
    }
    locator_free(&locator);
    for (size_t i = 0; i < trace->inputs.count; i++)
        if (trace->inputs.at[i].indirect)
            mix(&key, input_stamp(trace_string(trace, trace->inputs.at[i].path), TREE_DEPTH));
    if (!key)
        return 0;
    for (size_t i = 0; i < symbols->roots.count; i++)
        mix(&key, input_stamp(symbols->roots.at[i], TREE_DEPTH));
    return key;
}

/* Chooses the source of symbols by the kind of object, and puts what went wrong into words. */
#include "symbols/image.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "symbols/runtime.h"
#include "symbols/unwind_ranges.h"

static bool has_setting(const Trace *trace, const char *value)
{
    for (size_t i = 0; i < trace->settings.count; i++)
        if (text_is(trace_text(trace, trace->settings.at[i].value), value))
            return true;
    return false;
}

void image_context_init(ImageContext *context, const Trace *trace, const SymbolOptions *options)
{
    struct utsname here;
    const bool recorded_here =
        uname(&here) == 0 && has_setting(trace, here.nodename) && has_setting(trace, here.release);
    *context = (ImageContext){ .trace = trace };
    locator_init(&context->locator, options, trace->facts.recorded_at, recorded_here);
    pthread_mutex_init(&context->kernel_lock, NULL);
}

void image_context_free(ImageContext *context)
{
    pthread_mutex_destroy(&context->kernel_lock);
    kallsyms_close(&context->kallsyms);
    locator_free(&context->locator);
}

Image *image_new(ImageContext *context, const Object *object)
{
    Image *image = ALLOC(Image, 1);
    pthread_mutex_init(&image->lock, NULL);
    image->context = context;
    image->object = object;
    image->dwarf.jobs = context->jobs;
    image->report = (ObjectReport){ OBJECT_NOT_NEEDED, "", "", "" };
    return image;
}

static void close_image(Image *image)
{
    cfi_close(&image->cfi);
    debug_info_free(image->debug_info);
    dwarf_file_close(&image->dwarf);
    symbol_table_free(&image->symbols);
    column_free(&image->unnamed);
    jit_close(&image->jit);
    binary_close(&image->binary);
    map_free(&image->functions);
    map_free(&image->files);
    arena_free(&image->kept);
    pthread_mutex_destroy(&image->lock);
}

void image_free(Image *image)
{
    for (Image *next; image; image = next) {
        next = image->replaced;
        close_image(image);
        free(image);
    }
}

/* ---- Opening ---- */

static const Object *first_kernel(const Trace *trace)
{
    for (size_t i = 0; i < trace->objects.count; i++)
        if (trace->objects.at[i].kind == OBJECT_KERNEL)
            return &trace->objects.at[i];
    return NULL;
}

/* One list is read, for the trace's first kernel. */
static const Kallsyms *kallsyms_for(const Image *image)
{
    static const Kallsyms none;
    ImageContext *context = image->context;
    const Object *kernel = first_kernel(context->trace);
    const StringId build_id = kernel ? kernel->build_id : 0;
    if (image->object->kind == OBJECT_KERNEL && image->object->build_id != build_id)
        return &none;
    pthread_mutex_lock(&context->kernel_lock);
    if (!context->kernel_sought)
        kallsyms_open(&context->kallsyms, &context->locator, trace_text(context->trace, build_id));
    context->kernel_sought = true;
    pthread_mutex_unlock(&context->kernel_lock);
    return &context->kallsyms;
}

/* The kernel lies elsewhere at each boot; the anchor tells by how much. Symbols that cannot be
 * placed are dropped, unless they are a list of run-time addresses to begin with. */
static void place_kernel(Image *image)
{
    const Object *object = image->object;
    const Text name = trace_text(image->context->trace, object->anchor);
    const Symbol *anchor = symbol_table_named(&image->symbols, name);
    image->bias = anchor && object->base ? anchor->start - object->base : 0;
    if (!image->list_path && !(anchor && object->base))
        symbol_table_free(&image->symbols);
}

static void read_kallsyms(Image *image)
{
    const Trace *trace = image->context->trace;
    const Object *object = image->object;
    const Kallsyms *kallsyms = kallsyms_for(image);
    symbol_table_free(&image->symbols);
    buffer_add(&image->binary.searched, buffer_text(&kallsyms->searched));
    if (object->kind == OBJECT_KERNEL)
        kallsyms_read_kernel(kallsyms, &image->symbols);
    else
        image->bias = kallsyms_read_module(kallsyms, trace_text(trace, object->path),
                                           trace_text(trace, object->build_id), object->base,
                                           &image->symbols);
    image->list_path = image->symbols.symbols.count ? kallsyms->path : NULL;
    if (object->kind == OBJECT_KERNEL)
        place_kernel(image);
}

static void read_symbols(Image *image)
{
    const ObjectKind kind = image->object->kind;
    image->list_path = NULL;
    /* A module's file places only its .text, so the kernel's list is the better source. */
    if (kind == OBJECT_MODULE)
        read_kallsyms(image);
    if (image->list_path)
        return;
    binary_read_symbols(&image->binary, &image->symbols);
    if (kind == OBJECT_MODULE)
        image->bias = -image->object->base;
    if (kind == OBJECT_KERNEL)
        place_kernel(image);
    if (kind == OBJECT_KERNEL && !image->symbols.symbols.count)
        read_kallsyms(image);
}

void image_open(Image *image)
{
    const Trace *trace = image->context->trace;
    const Object *object = image->object;
    if (image->opened || object->kind == OBJECT_NAMED)
        return;
    image->opened = true;
    const char *copy = trace_string(trace, object->copy);
    if (object->kind == OBJECT_JIT) {
        jit_open(&image->jit, &image->context->locator, object->base, copy, &image->symbols);
        image->list_path = image->jit.path;
        return;
    }
    binary_open(&image->binary, &image->context->locator,
                (BinaryName){ trace_string(trace, object->path),
                              trace_string(trace, object->build_id), copy, object->inode });
    read_symbols(image);
}

Image *image_replace(Image *image)
{
    Image *fresh = image_new(image->context, image->object);
    fresh->replaced = image;
    image_open(fresh);
    image_judge(fresh, image->report.state == OBJECT_STRIPPED);
    return fresh;
}

bool image_fetch(Image *image)
{
    if (image->list_path || !binary_fetch(&image->binary))
        return false;
    read_symbols(image);
    return true;
}

bool image_address(const Image *image, uint64_t recorded, uint64_t *address)
{
    const ElfFile *layout = binary_layout(&image->binary);
    switch (image->object->kind) {
    case OBJECT_FILE: return layout && elf_file_address(layout, recorded, address);
    case OBJECT_LINKED:
        if (!layout || !layout->segments.count)
            return false;
        *address = recorded + layout->segments.at[0].address;
        return true;
    default: *address = recorded + image->bias; return image->symbols.symbols.count;
    }
}

const Range *image_unnamed_function(Image *image, uint64_t address)
{
    if (!image->binary.code || image->list_path || image->object->kind == OBJECT_MODULE)
        return NULL;
    if (!image->unnamed_read)
        unwind_ranges_read(image->binary.code, &image->unnamed);
    image->unnamed_read = true;
    return ranges_find(&image->unnamed, address);
}

DebugInfo *image_debug_info_at_hand(Image *image)
{
    if (image->debug_info || image->list_path || image->object->kind == OBJECT_MODULE)
        return image->debug_info;
    const ElfFile *file = image->binary.debug;
    Dwarf *dwarf =
        file && file->has_dwarf ? dwarf_file_open(&image->dwarf, &image->binary, file) : NULL;
    if (dwarf)
        image->debug_info = debug_info_new(dwarf, &image->binary, &image->symbols);
    return image->debug_info;
}

DebugInfo *image_debug_info(Image *image)
{
    image_open(image);
    if (!(image->debug_info && image->binary.code) && image->object->kind != OBJECT_MODULE)
        image_fetch(image);
    return image_debug_info_at_hand(image);
}

void image_frames(Image *image, uint64_t address, DebugFrames *frames)
{
    if (image_debug_info(image)) {
        debug_info_frames(image->debug_info, address, frames);
    } else {
        const JitLine place = jit_line(&image->jit, &image->symbols, address);
        frames->count = 0;
        column_push(frames, (DebugFrame){ .file = place.file, .line = place.line });
    }
}

/* ---- Explaining ---- */

/* Frees `message`. */
static const char *keep(Image *image, char *message)
{
    const char *kept = arena_text(&image->kept, text_of(message));
    free(message);
    return kept;
}

static const char *shown_name(const Image *image)
{
    return image->object->name ? trace_string(image->context->trace, image->object->name)
                               : "this code";
}

static ObjectState state_of(const Image *image, bool incomplete)
{
    const Binary *binary = &image->binary;
    if (image->list_path)
        return OBJECT_FOUND;
    if (binary_layout(binary))
        return incomplete && !binary->debug && !binary->mini && binary->code->status.st_ino
                   ? OBJECT_STRIPPED
                   : OBJECT_FOUND;
    return binary->changed ? OBJECT_CHANGED : binary->damaged ? OBJECT_DAMAGED : OBJECT_MISSING;
}

static RuntimeFlags flags_of(const Image *image)
{
    return runtime_flags(image->context->trace, image->object);
}

static char *describe_missing(const Image *image)
{
    const char *name = shown_name(image);
    const Text path = trace_text(image->context->trace, image->object->path);
    if (text_starts(path, "/dev/ashmem/") || text_starts(path, "/memfd:"))
        return alloc_printf("%s was only in memory, so its code has no names", name);
    switch (image->object->kind) {
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        return alloc_printf("no symbols for %s: give the recording machine's list with --kallsyms",
                            name);
    case OBJECT_JIT:
        return alloc_printf("no names for the generated code in %s: have the runtime write a perf "
                            "map%s",
                            name, flags_of(image).for_names);
    default: return alloc_printf("%s was not found: name a folder that has it with --symfs", name);
    }
}

static char *describe(const Image *image, ObjectState state)
{
    const char *name = shown_name(image);
    switch (state) {
    case OBJECT_STRIPPED:
        return alloc_printf("%s is stripped: install its debug package, or use --symfs", name);
    case OBJECT_CHANGED:
        return alloc_printf("%s was rebuilt after this recording, or is another machine's: record "
                            "again, or give the original with --symfs",
                            name);
    case OBJECT_DAMAGED: return alloc_printf("%s is damaged: give a good copy with --symfs", name);
    case OBJECT_MISSING: return describe_missing(image);
    default: return alloc_string("");
    }
}

void image_judge(Image *image, bool incomplete)
{
    const Binary *binary = &image->binary;
    const ElfFile *layout = binary_layout(binary);
    const Buffer *searched = image->jit.searched.count ? &image->jit.searched : &binary->searched;
    const ObjectState state = state_of(image, incomplete);
    image->report = (ObjectReport){
        .state = state,
        .path = image->list_path ? image->list_path
                : layout         ? layout->path
                                 : "",
        .problem = keep(image, describe(image, state)),
        .searched = arena_text(&image->kept, buffer_text(searched)),
    };
}

const char *image_debug_problem(Image *image)
{
    const DebugInfo *info = image->debug_info;
    const char *name = shown_name(image);
    if (image->debug_problem || image->dwarf.problem || !info)
        return image->debug_problem ? image->debug_problem : image->dwarf.problem;
    if (debug_info_is_damaged(info))
        image->debug_problem = keep(
            image,
            alloc_printf("the debug information in %s is damaged: give a good copy with --symfs",
                         image->binary.debug->path));
    else if (debug_info_missing_part(info))
        image->debug_problem =
            keep(image, alloc_printf("%s needs %s, which is missing or from another build", name,
                                     debug_info_missing_part(info)));
    return image->debug_problem;
}

static char *explain_lines(Image *image)
{
    const char *name = shown_name(image);
    const DebugInfo *info = image_debug_info(image);
    const ObjectState state = state_of(image, true);
    if (image->object->kind == OBJECT_NAMED)
        return alloc_printf("the recording has no source lines for %s", name);
    if (state > OBJECT_STRIPPED)
        return describe(image, state);
    if (image->object->kind == OBJECT_JIT)
        return alloc_printf("%s has no lines here: a jitdump can%s", image->list_path,
                            flags_of(image).for_code);
    if (image->object->kind == OBJECT_MODULE)
        return alloc_printf("source lines are not read for kernel modules such as %s", name);
    if (image->list_path)
        return alloc_string("no lines for the kernel: install its debug package, or give vmlinux "
                            "with --symfs");
    if (image_debug_problem(image))
        return alloc_string(image_debug_problem(image));
    if (info)
        return alloc_printf("no line table for this part of %s: build it with -g", name);
    return alloc_printf("no line table in %s: build with -g%s", binary_layout(&image->binary)->path,
                        image->binary.debug ? "" : ", or install its debug package");
}

const char *image_why_no_lines(Image *image)
{
    if (!image->why_no_lines)
        image->why_no_lines = keep(image, explain_lines(image));
    return image->why_no_lines;
}

bool image_why_no_code(const Image *image, Error *error)
{
    const char *name = shown_name(image);
    const ObjectState state = state_of(image, true);
    if (image->object->kind == OBJECT_JIT)
        return fail(error, "generated code is kept only in a jitdump%s", flags_of(image).for_code);
    if (image->object->kind == OBJECT_MODULE && image->list_path)
        return fail(error, "no code for the kernel module %s", name);
    if (image->list_path)
        return fail(error, "no code for %s: give vmlinux with --symfs", name);
    if (state > OBJECT_STRIPPED) {
        char *problem = describe(image, state);
        fail(error, "%s", problem);
        free(problem);
        return false;
    }
    if (!image->binary.code)
        return fail(error, "only the debug file of %s was found: give the binary with --symfs",
                    name);
    return fail(error, "no function of %s is known at these addresses", name);
}

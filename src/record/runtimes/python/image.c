#include "record/runtimes/python/image.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "symbols/exports.h"

enum { LOOP, OLD_LOOP, RUNTIME, VERSION, SINCE_3_9, SINCE_3_10, EXPORTS };
enum { FINAL_RELEASE = 0xF };

static const char *const NAMES[EXPORTS] = {
    [LOOP] = "_PyEval_EvalFrameDefault",
    [OLD_LOOP] = "PyEval_EvalFrameEx",
    [RUNTIME] = "_PyRuntime",
    [VERSION] = "Py_Version",
    [SINCE_3_9] = "PyCMethod_New",
    [SINCE_3_10] = "PyGC_Enable",
};

static uint64_t initial_word(const ElfFile *file, uint64_t address)
{
    Cursor bytes = cursor_on(elf_file_bytes_at(file, address), elf_file_is_big_endian(file));
    return cursor_u64(&bytes);
}

/* Names it, and returns its layout if that is known. Only since 3.11 does it state its version. */
static const PythonLayout *identify(PythonImage *image, const ElfFile *file, const Export *found)
{
    unsigned major = 3, minor = found[SINCE_3_10].address ? 10 : 9;
    const char *oddity = "";
    if (!found[SINCE_3_9].address) {
        snprintf(image->name, sizeof image->name, "a Python before 3.9");
        return NULL;
    }
    if (found[VERSION].address) {
        const uint64_t version = initial_word(file, found[VERSION].address);
        major = version >> 24 & 0xFF, minor = version >> 16 & 0xFF;
        oddity = (version >> 4 & 0xF) == FINAL_RELEASE ? "" : "a preview of ";
    }
    const PythonLayout *layout = major == 3 ? python_layout(minor) : NULL;
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
        oddity = "32-bit ";
    else if (layout && layout->describes_itself &&
             initial_word(file, found[RUNTIME].address + DEBUG_FREE_THREADED))
        oddity = "free-threaded ";
    snprintf(image->name, sizeof image->name, "%sPython %u.%u", oddity, major, minor);
    return *oddity ? NULL : layout;
}

static void ask_for_offsets(PythonImage *image, const ElfFile *file)
{
    PythonLayout *layout = &image->layout;
    uint16_t *const offsets[] = { &layout->runtime_interpreters, &layout->interpreter_next,
                                  &layout->interpreter_threads, &layout->interpreter_gil };
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        *offsets[i] = (uint16_t)initial_word(file, image->runtime + *offsets[i]);
}

static void describe(PythonImage *image, const ElfFile *file, const Export *found)
{
    const PythonLayout *layout = identify(image, file, found);
    if (!layout || !found[RUNTIME].address)
        return;
    image->layout = *layout;
    image->runtime = found[RUNTIME].address;
    image->loop = found[LOOP].address;
    image->loop_size = found[LOOP].size;
    if (layout->describes_itself)
        ask_for_offsets(image, file);
    for (size_t i = 0; i < file->segments.count; i++) {
        const Segment *segment = &file->segments.at[i];
        if (image->loop - segment->address < segment->size) {
            image->loop_offset = image->loop - segment->address + segment->offset;
            image->is_readable = true;
        }
    }
}

PythonImage python_image_read(const char *path)
{
    PythonImage image = { 0 };
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) != ELF_OPENED)
        return image;
    Export found[EXPORTS];
    exports_find(file, NAMES, EXPORTS, found);
    image.is_python = found[LOOP].address || found[OLD_LOOP].address;
    if (image.is_python)
        describe(&image, file, found);
    elf_file_close(file);
    return image;
}

/* Finds the GNU build id note in a file, in the running kernel and in our own vDSO. */
#include "symbols/build_id.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/file.h"

static void find_in_notes(Text notes, Buffer *id)
{
    enum { ALIGNMENT = 4, PADDING = ALIGNMENT - 1 };
    for (Cursor cursor = cursor_on(notes, HOST_IS_BIG_ENDIAN); cursor_left(&cursor);) {
        const uint32_t name_size = cursor_u32(&cursor);
        const uint32_t size = cursor_u32(&cursor);
        const uint32_t type = cursor_u32(&cursor);
        Cursor name = cursor_part(&cursor, ((uint64_t)name_size + PADDING) / ALIGNMENT, ALIGNMENT);
        const Text content = cursor_bytes(&cursor, size);
        if (type == NT_GNU_BUILD_ID && text_is(cursor_string(&name), ELF_NOTE_GNU)) {
            buffer_add(id, content);
            return;
        }
        cursor_skip(&cursor, -size & PADDING);
    }
}

static Elf *open_elf(int fd)
{
    elf_version(EV_CURRENT);
    return elf_begin(fd, ELF_C_READ, NULL);
}

void build_id_of_file(int fd, Buffer *id)
{
    Elf *elf = open_elf(fd);
    const void *bytes;
    const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    if (size > 0)
        buffer_add(id, (Text){ bytes, (size_t)size });
    elf_end(elf);
}

void build_id_of_kernel(Buffer *id)
{
    enum { NOTES_LIMIT = 1 << 20 };
    Buffer notes = { 0 };
    Error ignored;
    if (file_read("/sys/kernel/notes", NOTES_LIMIT, &notes, &ignored))
        find_in_notes(buffer_text(&notes), id);
    buffer_free(&notes);
}

void build_id_of_vdso(Buffer *id)
{
    const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
    const ElfW(Ehdr) *header = (const void *)image;
    for (size_t i = 0; image && i < header->e_phnum; i++) {
        const ElfW(Phdr) *segment =
            (const void *)(image + header->e_phoff + i * header->e_phentsize);
        if (segment->p_type == PT_NOTE)
            find_in_notes((Text){ image + segment->p_offset, segment->p_filesz }, id);
    }
}

void build_id_debug_link(int fd, Buffer *name)
{
    Elf *elf = open_elf(fd);
    GElf_Word checksum;
    buffer_add(name, text_of(elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL));
    elf_end(elf);
}

char *build_id_debug_path(const char *root, const char *digits)
{
    return alloc_printf("%s/.build-id/%.2s/%s.debug", root, digits, digits + 2);
}

char *build_id_kept_path(const SymbolOptions *options, const char *digits, bool of_debug_file)
{
    const char *directory = options->cache_directory;
    return directory ? alloc_printf("%s/binary-%s%s" CACHE_SUFFIX, directory, digits,
                                    of_debug_file ? "-debug" : "")
                     : NULL;
}

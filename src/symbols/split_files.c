#include "symbols/split_files.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/cursor.h"

const char *const SPLIT_SECTIONS[SPLIT_PARTS] = {
    [SPLIT_INFO] = ".debug_info.dwo",       [SPLIT_ABBREV] = ".debug_abbrev.dwo",
    [SPLIT_STRINGS] = ".debug_str.dwo",     [SPLIT_OFFSETS] = ".debug_str_offsets.dwo",
    [SPLIT_RANGES] = ".debug_rnglists.dwo",
};

/* In version 5, gcc gives each type unit a section of the same name. */
static bool has_compile_unit(Text info, bool big_endian)
{
    for (Cursor units = cursor_on(info, big_endian); cursor_left(&units);) {
        const uint32_t size = cursor_u32(&units);
        Cursor unit = cursor_part(&units, size == UINT32_MAX ? cursor_u64(&units) : size, 1);
        if (cursor_u16(&unit) < 5 || cursor_u8(&unit) == DW_UT_split_compile)
            return true;
    }
    return false;
}

/* Frees `path`. The file is NULL if it cannot be read. */
static SplitSections open_sections(SplitFiles *files, char *path)
{
    SplitSections sections = { 0 };
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) == ELF_OPENED)
        column_push(&files->opened, file);
    free(path);
    if (!file || !dwarf_file_unpack(&files->unpacked, file, &ignored))
        return sections;
    sections.file = file;
    for (size_t part = 0; part < SPLIT_PARTS; part++) {
        Elf_Scn *section = NULL;
        do
            sections.parts[part] = dwarf_file_next_section(file, SPLIT_SECTIONS[part], &section);
        while (section && part == SPLIT_INFO &&
               !has_compile_unit(sections.parts[part], elf_file_is_big_endian(file)));
    }
    return sections;
}

static void open_package(SplitFiles *files, const Binary *binary)
{
    const char *const beside[] = { binary->debug->path, binary_layout(binary)->path,
                                   binary->name.path };
    files->package_sought = true;
    for (size_t i = 0; i < COUNT_OF(beside) && !files->package.file; i++)
        files->package = open_sections(files, alloc_printf("%s.dwp", beside[i]));
    if (files->package.file)
        files->index = dwarf_file_section(files->package.file, ".debug_cu_index");
}

static Text *part_of_column(SplitSections *sections, uint32_t column, bool is_version_5)
{
    switch (column) {
    case DW_SECT_INFO: return &sections->parts[SPLIT_INFO];
    case DW_SECT_ABBREV: return &sections->parts[SPLIT_ABBREV];
    case DW_SECT_STR_OFFSETS: return &sections->parts[SPLIT_OFFSETS];
    case DW_SECT_RNGLISTS: return is_version_5 ? &sections->parts[SPLIT_RANGES] : NULL;
    default: return NULL;
    }
}

/* The index gives each id a row, and each row its slice of every section. */
static void find_in_package(const SplitFiles *files, uint64_t id, SplitCandidates *found)
{
    Cursor index = cursor_on(files->index, elf_file_is_big_endian(files->package.file));
    const bool is_version_5 = cursor_u32(&index) != 2;
    const uint64_t columns = cursor_u32(&index), units = cursor_u32(&index),
                   slots = cursor_u32(&index);
    Cursor ids = cursor_part(&index, slots, 8), rows = cursor_part(&index, slots, 4);
    Cursor kinds = cursor_part(&index, columns, 4),
           offsets = cursor_part(&index, units * columns, 4);
    Cursor sizes = cursor_part(&index, units * columns, 4);
    uint64_t row = 0;
    while (!row && cursor_left(&ids)) {
        const uint32_t candidate = cursor_u32(&rows);
        row = cursor_u64(&ids) == id ? candidate : 0;
    }
    if (!row || row > units || index.failed)
        return;
    cursor_skip(&offsets, (row - 1) * columns * 4);
    cursor_skip(&sizes, (row - 1) * columns * 4);
    SplitSections sections = files->package;
    while (cursor_left(&kinds)) {
        Text *part = part_of_column(&sections, cursor_u32(&kinds), is_version_5);
        const uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        if (part)
            *part = text_head(text_from(*part, offset), size);
    }
    column_push(found, sections);
}

/* `relative` starts from the folder of `neighbour`, unless it is absolute. */
static void find_beside(SplitFiles *files, const char *neighbour, const char *relative,
                        SplitCandidates *found)
{
    char *real = file_real_path(neighbour);
    const Text folder =
        relative[0] == '/' ? TEXT("") : text_directory(text_of(real ? real : neighbour));
    const SplitSections sections =
        open_sections(files, alloc_printf("%.*s%s", TEXT_ARG(folder), relative));
    if (sections.file)
        column_push(found, sections);
    free(real);
}

void split_files_find(SplitFiles *files, const Binary *binary, const char *directory,
                      const char *name, uint64_t id, SplitCandidates *found)
{
    if (!files->package_sought)
        open_package(files, binary);
    if (files->package.file && !elf_file_was_rewritten(files->package.file))
        find_in_package(files, id, found);
    if (found->count)
        return;
    char *compiled =
        name[0] == '/' || !directory ? alloc_string(name) : alloc_printf("%s/%s", directory, name);
    find_beside(files, binary->debug->path, compiled, found);
    find_beside(files, binary->debug->path,
                name[0] == '/' ? text_base_name(text_of(name)).at : name, found);
    free(compiled);
}

void split_files_close(SplitFiles *files)
{
    for (size_t i = 0; i < files->opened.count; i++)
        elf_file_close(files->opened.at[i]);
    column_free(&files->opened);
    dwarf_file_close(&files->unpacked);
}

/* Left to itself, libdw inflates every compressed section with zlib when it opens a file, and old
 * versions cannot read zstd. So the sections are prepared first: those that describe variables are
 * hidden, and the rest are unpacked by our own, faster codecs. */
#include "symbols/dwarf_file.h"

#include <elfutils/libdwelf.h>

#include "base/alloc.h"
#include "base/codec.h"
#include "base/sort.h"
#include "base/workers.h"

enum { COMPRESSION_ZLIB = 1, COMPRESSION_ZSTD = 2, MAX_COMPRESSION_RATIO = 1024 };
enum { USUAL_RATIO_AT_MOST = 8, PACKED_BYTES_A_JOB = 256 << 10 };

static bool is_unused(const char *name)
{
    static const char *const unused[] = { ".debug_loc",     ".debug_mac",   ".debug_pub",
                                          ".debug_gnu_pub", ".debug_names", ".debug_aranges" };
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (text_starts(text_of(name), unused[i]))
            return true;
    return false;
}

void dwarf_file_lend(Elf_Scn *section, Text bytes)
{
    /* Which of the two libdw asks for depends on its version. */
    Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
    for (size_t i = 0; i < COUNT_OF(views) && views[i]; i++) {
        views[i]->d_buf = (void *)bytes.at;
        views[i]->d_size = bytes.size;
        views[i]->d_type = ELF_T_BYTE;
    }
}

Text dwarf_file_next_section(const ElfFile *file, const char *name, Elf_Scn **section)
{
    GElf_Shdr header;
    while ((*section = elf_nextscn(file->elf, *section))) {
        const Text found =
            text_of(gelf_getshdr(*section, &header) ? elf_file_section_name(file, &header) : "");
        if (text_starts(found, ".z") && text_is(text_from(found, 2), name + 1))
            elf_compress_gnu(*section, 0, 0); /* fails if that was done before */
        else if (!text_is(found, name))
            continue;
        const Elf_Data *data = elf_getdata(*section, NULL);
        if (data && data->d_buf)
            return (Text){ data->d_buf, data->d_size };
    }
    return TEXT("");
}

Text dwarf_file_section(const ElfFile *file, const char *name)
{
    return dwarf_file_next_section(file, name, &(Elf_Scn *){ NULL });
}

typedef struct {
    Elf_Scn *section;
    const char *name;
    uint64_t compression, size;
    Text packed;
    Buffer bytes;
    bool is_sound;
    Error error;
} Packed;

typedef struct {
    COLUMN(Packed) list;
    IdColumn by_size; /* the largest first */
} Unpacking;

static void mark_unpacked(Elf_Scn *section, bool hides)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return;
    header.sh_type = hides ? SHT_NOBITS : header.sh_type;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

static Packed packed_section(const ElfFile *file, Elf_Scn *section, const char *name)
{
    GElf_Chdr header;
    if (!gelf_getchdr(section, &header))
        return (Packed){ section, .name = name };
    const size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    return (Packed){ section, name, header.ch_type, header.ch_size,
                     .packed = text_from(elf_section_bytes(section), header_size) };
}

/* libelf is not for several threads, so this does without it. */
static void unpack(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Unpacking *all = context;
    Packed *self = &all->list.at[all->by_size.at[index]];
    if (self->compression != COMPRESSION_ZLIB && self->compression != COMPRESSION_ZSTD) {
        fail(&self->error, "unknown compression");
        return;
    }
    const size_t limit = (size_t)MIN(self->size, self->packed.size * MAX_COMPRESSION_RATIO);
    column_reserve(&self->bytes, MIN(limit, self->packed.size * USUAL_RATIO_AT_MOST));
    self->is_sound = codec_decode(self->compression == COMPRESSION_ZSTD ? CODEC_ZSTD : CODEC_ZLIB,
                                  self->packed, limit, &self->bytes, &self->error);
}

bool dwarf_file_unpack(DwarfFile *dwarf, const ElfFile *file, Error *error)
{
    Unpacking all = { 0 };
    size_t size = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
            continue;
        const char *name = elf_file_section_name(file, &header);
        if (is_unused(name)) {
            mark_unpacked(section, true);
            continue;
        }
        column_push(&all.by_size, (uint32_t)all.list.count);
        column_push(&all.list, packed_section(file, section, name));
        size += column_last(&all.list)->packed.size;
    }
    SORT_BY(&all.by_size, i, -(int64_t)all.list.at[i].packed.size, 1);
    workers_run((unsigned)MIN(MAX(dwarf->jobs, 1), 1 + size / PACKED_BYTES_A_JOB), all.list.count,
                unpack, &all);

    bool is_sound = true;
    for (size_t i = 0; i < all.list.count; i++) {
        const Packed *packed = &all.list.at[i];
        column_push(&dwarf->unpacked, packed->bytes);
        is_sound = is_sound &&
                   (packed->is_sound || fail(error, "%s: %s", packed->name, packed->error.message));
        if (is_sound) {
            dwarf_file_lend(packed->section, buffer_text(&packed->bytes));
            mark_unpacked(packed->section, false);
        }
    }
    column_free(&all.list);
    column_free(&all.by_size);
    return is_sound;
}

static Dwarf *begin(DwarfFile *dwarf, const ElfFile *file, Error *error)
{
    if (!dwarf_file_unpack(dwarf, file, error))
        return NULL;
    Dwarf *opened = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!opened)
        fail(error, "%s", dwarf_errmsg(-1));
    return opened;
}

static bool attach_supplement(DwarfFile *dwarf, Binary *binary, Error *error)
{
    const char *link;
    const void *id;
    const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf->dwarf, &link, &id);
    if (id_size <= 0 || !binary->debug)
        return true;
    char build_id[BUILD_ID_SIZE];
    build_id_from_bytes((Text){ id, (size_t)id_size }, build_id);
    const ElfFile *file = binary_open_supplement(binary, link, build_id);
    if (!file)
        return fail(error, "its shared part, %s, is missing", link);
    dwarf->supplement = begin(dwarf, file, error);
    if (dwarf->supplement)
        dwarf_setalt(dwarf->dwarf, dwarf->supplement);
    return dwarf->supplement;
}

Dwarf *dwarf_file_open(DwarfFile *dwarf, Binary *binary, const ElfFile *file)
{
    if (dwarf->file)
        return dwarf->dwarf;
    dwarf->file = file;
    Error error;
    dwarf->dwarf = begin(dwarf, file, &error);
    if (!dwarf->dwarf || !attach_supplement(dwarf, binary, &error)) {
        dwarf->problem =
            alloc_printf("cannot read the debug information in %s: %s", file->path, error.message);
        dwarf_end(dwarf->dwarf);
        dwarf->dwarf = NULL;
    }
    return dwarf->dwarf;
}

void dwarf_file_close(DwarfFile *dwarf)
{
    dwarf_end(dwarf->dwarf);
    dwarf_end(dwarf->supplement);
    for (size_t i = 0; i < dwarf->unpacked.count; i++)
        buffer_free(&dwarf->unpacked.at[i]);
    column_free(&dwarf->unpacked);
    free(dwarf->problem);
}

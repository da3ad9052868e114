/* libdw steps through the entries, but leaves their addresses encoded. */
#include "symbols/unwind_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"

enum { FORMAT_BITS = 0x0F, BASE_BITS = 0x70 };

static Cursor cursor_between(const ElfFile *file, const uint8_t *start, const uint8_t *end)
{
    return cursor_on((Text){ (const char *)start, (size_t)(end - start) },
                     elf_file_is_big_endian(file));
}

static uint64_t read_encoded(const ElfFile *file, Cursor *cursor, uint32_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_absptr:
        return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? cursor_u64(cursor)
                                                            : cursor_u32(cursor);
    case DW_EH_PE_udata4: return cursor_u32(cursor);
    case DW_EH_PE_sdata4: return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return cursor_u64(cursor);
    default: cursor_fail(cursor); return 0;
    }
}

/* How the entries that share `common` write their addresses. */
static uint8_t encoding_of(const ElfFile *file, const Dwarf_CIE *common)
{
    if (common->augmentation[0] != 'z' || !common->augmentation_data)
        return DW_EH_PE_absptr;
    Cursor data = cursor_between(file, common->augmentation_data, common->initial_instructions);
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_u8(&data);
        if (*letter == 'P')
            read_encoded(file, &data, cursor_u8(&data));
    }
    return DW_EH_PE_absptr;
}

/* `address` is that of the entry's first field. */
static void add_range(const ElfFile *file, const Dwarf_FDE *entry, uint64_t address,
                      uint32_t encoding, RangeTable *table)
{
    Cursor fields = cursor_between(file, entry->start, entry->end);
    const uint32_t base = encoding & BASE_BITS;
    const uint64_t start = read_encoded(file, &fields, encoding) + (base ? address : 0);
    const uint64_t size = read_encoded(file, &fields, encoding);
    if (!fields.failed && (!base || base == DW_EH_PE_pcrel))
        ranges_add(table, start, start + size, (uint32_t)table->count);
}

void unwind_ranges_read(const ElfFile *file, RangeTable *table)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    Map encodings = { 0 };
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         data && data->d_buf &&
         dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry))
            map_put(&encodings, at, 0, encoding_of(file, &entry.cie));
        else
            add_range(file, &entry.fde,
                      header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf),
                      map_get(&encodings, entry.fde.CIE_pointer, 0), table);
    }
    map_free(&encodings);
    ranges_seal(table);
}

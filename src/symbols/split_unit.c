#include "symbols/split_unit.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/cursor.h"

/* ---- Opening ---- */

/* An ELF file whose sections borrow their bytes. */
static ElfFile *view_of(const SplitSections *sections)
{
    enum { NAMES = 1, FIRST_PART, COUNT = FIRST_PART + SPLIT_PARTS };
    struct {
        Elf64_Ehdr file;
        Elf64_Shdr sections[COUNT];
    } head = { .file = { ELFMAG, ET_REL, .e_version = EV_CURRENT, .e_shoff = sizeof head.file,
                         .e_ehsize = sizeof head.file, .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = COUNT, .e_shstrndx = NAMES } };
    const uint8_t order = sections->file->header.e_ident[EI_DATA];
    memcpy(head.file.e_ident + EI_CLASS, (uint8_t[]){ ELFCLASS64, order, EV_CURRENT }, 3);
    Buffer image = { 0 };
    column_resize(&image, sizeof head + 1);
    for (size_t part = 0; part < SPLIT_PARTS; part++) {
        head.sections[FIRST_PART + part] =
            (Elf64_Shdr){ (uint32_t)(image.count - sizeof head), SHT_PROGBITS, .sh_size = 1,
                          .sh_addralign = 1 };
        buffer_add(&image, (Text){ SPLIT_SECTIONS[part], strlen(SPLIT_SECTIONS[part]) + 1 });
    }
    head.sections[NAMES] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
                                         .sh_offset = sizeof head,
                                         .sh_size = image.count - sizeof head };
    Elf_Data parts[] = { { &head.file, ELF_T_EHDR, EV_CURRENT, .d_size = sizeof head.file },
                         { head.sections, ELF_T_SHDR, EV_CURRENT,
                           .d_size = sizeof head.sections } };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        elf64_xlatetof(&parts[i], &parts[i], order);
    memcpy(image.at, &head, sizeof head);

    Error ignored;
    ElfFile *view = elf_file_on_image(&image, sections->file->path, &ignored);
    for (size_t part = 0; view && part < SPLIT_PARTS; part++)
        dwarf_file_lend(elf_getscn(view->elf, FIRST_PART + part), sections->parts[part]);
    return view;
}

static SplitUnit *open_candidate(const SplitSections *sections, uint64_t id)
{
    SplitUnit *unit = ALLOC(SplitUnit, 1);
    unit->sections = *sections;
    unit->view = view_of(sections);
    unit->dwarf = unit->view ? dwarf_begin_elf(unit->view->elf, DWARF_C_READ, NULL) : NULL;
    uint64_t found;
    for (Dwarf_CU *at = NULL;
         unit->dwarf && !dwarf_get_units(unit->dwarf, at, &at, NULL, NULL, NULL, NULL);)
        if (!dwarf_cu_info(at, &unit->version, NULL, &unit->root, NULL, &found, &unit->address_size,
                           &unit->offset_size) &&
            found == id)
            return unit;
    split_unit_free(unit);
    return NULL;
}

static uint64_t base_of(Dwarf_Die *skeleton, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word base;
    return dwarf_formudata(dwarf_attr(skeleton, name, &attribute), &base) ? 0 : base;
}

/* Range lists moved from the binary to the unit's file with version 5, but in gcc only from 11 on.
 */
static void join_skeleton(SplitUnit *unit, Dwarf_Die *skeleton, const ElfFile *file)
{
    const bool is_standard = unit->version >= 5;
    dwarf_lowpc(skeleton, &unit->base);
    unit->addresses =
        text_from(dwarf_file_section(file, ".debug_addr"),
                  (size_t)base_of(skeleton, is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base));
    unit->ranges = unit->sections.parts[SPLIT_RANGES];
    unit->range_offsets = unit->offset_size == 8 ? 20 : 12; /* the size of the header */
    if (!is_standard) {
        unit->ranges = text_from(dwarf_file_section(file, ".debug_ranges"),
                                 (size_t)base_of(skeleton, DW_AT_GNU_ranges_base));
    } else if (!unit->ranges.size) {
        unit->ranges = dwarf_file_section(file, ".debug_rnglists");
        unit->range_offsets = base_of(skeleton, DW_AT_rnglists_base);
    }
}

SplitUnit *split_unit_open(SplitFiles *files, const Binary *binary, Dwarf_Die *skeleton,
                           const char *name)
{
    uint64_t id = 0;
    Dwarf_Attribute attribute;
    SplitCandidates candidates = { 0 };
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    split_files_find(files, binary,
                     dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)), name, id,
                     &candidates);
    SplitUnit *unit = NULL;
    for (size_t i = 0; !unit && i < candidates.count; i++)
        unit = open_candidate(&candidates.at[i], id);
    column_free(&candidates);
    if (unit)
        join_skeleton(unit, skeleton, binary->debug);
    return unit;
}

void split_unit_free(SplitUnit *unit)
{
    if (!unit)
        return;
    dwarf_end(unit->dwarf);
    elf_file_close(unit->view);
    free(unit);
}

/* ---- Ranges ---- */

static Cursor cursor_at(const SplitUnit *unit, Text section, uint64_t offset)
{
    Cursor cursor = cursor_on(section, elf_file_is_big_endian(unit->view));
    cursor_skip(&cursor, offset);
    return cursor;
}

static uint64_t address_at(const SplitUnit *unit, uint64_t index)
{
    Cursor cursor = cursor_at(unit, unit->addresses, index * unit->address_size);
    return cursor_word(&cursor, unit->address_size);
}

static Cursor value_of(const SplitUnit *unit, const Dwarf_Attribute *attribute)
{
    const Text info = unit->sections.parts[SPLIT_INFO];
    return cursor_at(unit, info, (uint64_t)((const char *)attribute->valp - info.at));
}

/* libdw gives the index of an address as a number. */
static uint64_t address_of(const SplitUnit *unit, Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    return dwarf_formudata(attribute, &index) ? 0 : address_at(unit, index);
}

static void add(RangeTable *ranges, uint64_t start, uint64_t end)
{
    column_push(ranges, (Range){ .start = start, .end = end });
}

static void read_old_list(const SplitUnit *unit, Cursor list, RangeTable *ranges)
{
    const uint64_t new_base = unit->address_size == 8 ? UINT64_MAX : UINT32_MAX;
    for (uint64_t base = unit->base;;) {
        const uint64_t start = cursor_word(&list, unit->address_size);
        const uint64_t end = cursor_word(&list, unit->address_size);
        if (!start && !end)
            return;
        if (start == new_base)
            base = end;
        else
            add(ranges, base + start, base + end);
    }
}

static void read_list(const SplitUnit *unit, Cursor list, RangeTable *ranges)
{
    uint64_t base = unit->base;
    for (uint8_t kind; (kind = cursor_u8(&list)) != DW_RLE_end_of_list;) {
        const uint64_t first = kind == DW_RLE_offset_pair  ? base + cursor_varint(&list)
                               : kind < DW_RLE_offset_pair ? address_at(unit, cursor_varint(&list))
                                                           : cursor_word(&list, unit->address_size);
        switch (kind) {
        case DW_RLE_base_addressx:
        case DW_RLE_base_address: base = first; break;
        case DW_RLE_startx_length:
        case DW_RLE_start_length: add(ranges, first, first + cursor_varint(&list)); break;
        case DW_RLE_startx_endx: add(ranges, first, address_at(unit, cursor_varint(&list))); break;
        case DW_RLE_start_end: add(ranges, first, cursor_word(&list, unit->address_size)); break;
        case DW_RLE_offset_pair: add(ranges, first, base + cursor_varint(&list)); break;
        default: return;
        }
    }
}

static Cursor list_of(const SplitUnit *unit, const Dwarf_Attribute *attribute)
{
    Cursor value = value_of(unit, attribute);
    if (attribute->form != DW_FORM_rnglistx)
        return cursor_at(unit, unit->ranges, cursor_word(&value, unit->offset_size));
    Cursor offset = cursor_at(unit, unit->ranges,
                              unit->range_offsets + cursor_varint(&value) * unit->offset_size);
    return cursor_at(unit, unit->ranges,
                     unit->range_offsets + cursor_word(&offset, unit->offset_size));
}

void split_unit_ranges(const SplitUnit *unit, Dwarf_Die *die, RangeTable *ranges)
{
    Dwarf_Attribute attribute, high;
    Dwarf_Word size;
    if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
        (unit->version >= 5 ? read_list : read_old_list)(unit, list_of(unit, &attribute), ranges);
    } else if (dwarf_attr(die, DW_AT_low_pc, &attribute) &&
               !dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &high), &size)) {
        const uint64_t start = address_of(unit, &attribute);
        add(ranges, start, high.form == attribute.form ? address_of(unit, &high) : start + size);
    }
}

/* Reads ELF symbol tables, and names PLT stubs by the relocations of the slots they jump through.
 */
#include "symbols/elf_symbols.h"

#include "base/cursor.h"

typedef struct {
    Elf_Data *entries;
    Text names;
} SymbolSection;

static SymbolSection symbol_section(const ElfFile *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (SymbolSection){ NULL, TEXT("") };
    return (SymbolSection){ elf_getdata(section, NULL),
                            elf_section_bytes(elf_getscn(file->elf, header.sh_link)) };
}

static Text symbol_name(const SymbolSection *section, const GElf_Sym *entry)
{
    Cursor names = cursor_on(text_from(section->names, entry->st_name), false);
    return cursor_string(&names);
}

static Binding binding_of(const GElf_Sym *entry)
{
    const int binding = GELF_ST_BIND(entry->st_info);
    return binding == STB_WEAK     ? BINDING_WEAK
           : binding == STB_GLOBAL ? BINDING_GLOBAL
                                   : BINDING_LOCAL;
}

static void add_symbol(const ElfFile *file, const SymbolSection *section, const GElf_Sym *entry,
                       uint32_t unit, SymbolTable *table)
{
    const int type = GELF_ST_TYPE(entry->st_info);
    GElf_Shdr home;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        !gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &home) ||
        !(home.sh_flags & SHF_EXECINSTR))
        return;
    /* The sections of a kernel module all start at 0, and only .text lies at its load address. */
    if (file->header.e_type == ET_REL && strcmp(elf_file_section_name(file, &home), ".text") != 0)
        return;
    const Text name = symbol_name(section, entry);
    if (!name.size || (type == STT_NOTYPE && (name.at[0] == '$' || text_starts(name, ".L"))))
        return;
    const bool is_thumb = file->header.e_machine == EM_ARM && entry->st_value & 1;
    const uint64_t start = entry->st_value - is_thumb;
    const uint64_t end = entry->st_size ? start + entry->st_size : home.sh_addr + home.sh_size;
    column_push(&table->symbols, (Symbol){ start, end, name, (uint8_t)binding_of(entry),
                                           .open_ended = !entry->st_size, .is_thumb = is_thumb,
                                           .unit = binding_of(entry) == BINDING_LOCAL ? unit : 0 });
}

void elf_symbols_add(const ElfFile *file, SymbolTable *table)
{
    static const char *const names[] = { ".symtab", ".dynsym" };
    for (size_t i = 0; i < 2; i++) {
        const SymbolSection section = symbol_section(file, elf_file_section(file, names[i], NULL));
        GElf_Sym entry;
        uint32_t unit = 0;
        for (int index = 1; gelf_getsym(section.entries, index, &entry); index++) {
            if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
                column_push(&table->units, symbol_name(&section, &entry));
                unit = (uint32_t)table->units.count;
            }
            add_symbol(file, &section, &entry, unit, table);
        }
    }
}

/* ---- PLT stubs ---- */

/* What each slot of the global offset table will point to. */
typedef struct {
    COLUMN(Text) names;
    Map by_address;
} Slots;

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    if (data && data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
    return true;
}

/* Positions in `table` by address, preferring exported names. */
static void index_by_start(const SymbolTable *table, Map *index)
{
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        const Symbol *symbol = &table->symbols.at[i];
        if (symbol->binding == BINDING_GLOBAL || map_get(index, symbol->start, 0) == NO_ID)
            map_put(index, symbol->start, 0, i);
    }
}

static void read_slots(const ElfFile *file, const char *name, const SymbolTable *table,
                       Slots *slots)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, name, &header);
    if (!section)
        return;
    const SymbolSection symbols = symbol_section(file, elf_getscn(file->elf, header.sh_link));
    const bool has_resolvers = strstr(name, ".plt");
    Elf_Data *data = elf_getdata(section, NULL);
    Map resolvers = { 0 };
    GElf_Rela relocation;
    for (int i = 0; read_relocation(data, i, &relocation); i++) {
        const int index = (int)GELF_R_SYM(relocation.r_info);
        Text target = TEXT("");
        GElf_Sym entry;
        if (index && gelf_getsym(symbols.entries, index, &entry)) {
            target = symbol_name(&symbols, &entry);
        } else if (has_resolvers) {
            if (!resolvers.used)
                index_by_start(table, &resolvers);
            const uint32_t resolver = map_get(&resolvers, (uint64_t)relocation.r_addend, 0);
            target = resolver == NO_ID ? target : table->symbols.at[resolver].name;
        }
        if (target.size) {
            map_put(&slots->by_address, relocation.r_offset, 0, (uint32_t)slots->names.count);
            column_push(&slots->names, target);
        }
    }
    map_free(&resolvers);
}

/* Each of these gives the slot through which the stub at `address` jumps, or 0 if none starts
 * there. */

static uint64_t x86_slot(Cursor code, uint64_t address, bool is_64_bit, uint64_t table)
{
    enum { ENDBR_SIZE = 4, BND = 0xF2, JUMP_ABSOLUTE = 0x25FF, JUMP_BY_EBX = 0xA3FF };
    const uint8_t *start = code.at;
    if (cursor_left(&code) > ENDBR_SIZE && memcmp(code.at, "\xF3\x0F\x1E", 3) == 0)
        cursor_skip(&code, ENDBR_SIZE);
    if (cursor_left(&code) && *code.at == BND)
        cursor_skip(&code, 1);
    const uint16_t opcode = cursor_u16(&code);
    const uint64_t operand = (uint64_t)(int32_t)cursor_u32(&code);
    if (opcode == JUMP_ABSOLUTE)
        return is_64_bit ? address + (uint64_t)(code.at - start) + operand : (uint32_t)operand;
    return opcode == JUMP_BY_EBX ? table + operand : 0;
}

static uint64_t arm64_slot(Cursor code, uint64_t address)
{
    const uint32_t adrp = cursor_u32(&code), load = cursor_u32(&code);
    if ((adrp & 0x9F00001F) != 0x90000010 || (load & 0xFFC003FF) != 0xF9400211)
        return 0; /* not "adrp x16, page; ldr x17, [x16, offset]" */
    const uint32_t pages = (adrp >> 5 & 0x7FFFF) << 2 | (adrp >> 29 & 3);
    const uint64_t distance = ((uint64_t)(pages ^ 0x100000) - 0x100000) << 12;
    return (address & ~UINT64_C(0xFFF)) + distance + (load >> 10 & 0xFFF) * 8;
}

static uint64_t arm_slot(Cursor code, uint64_t address)
{
    const uint32_t add_to_pc = 0xE28FC, add_to_ip = 0xE28CC, load_pc = 0xE5BCF;
    uint32_t slot = (uint32_t)address + 8, word = cursor_u32(&code);
    if (word >> 12 != add_to_pc)
        return 0;
    for (unsigned step = 0; step < 3 && (!step || word >> 12 == add_to_ip); step++) {
        const uint32_t value = word & 0xFF, rotation = (word >> 8 & 15) * 2;
        slot += value >> rotation | value << (-rotation & 31);
        word = cursor_u32(&code);
    }
    return word >> 12 == load_pc ? slot + (word & 0xFFF) : 0;
}

static void add_stubs(const ElfFile *file, const char *name, const Slots *slots, SymbolTable *table)
{
    GElf_Shdr header, offsets = { 0 };
    const Text code = elf_section_bytes(elf_file_section(file, name, &header));
    const Arch arch = elf_file_arch(file);
    if (!code.size || arch == ARCH_UNKNOWN)
        return;
    if (arch == ARCH_X86 && !elf_file_section(file, ".got.plt", &offsets))
        elf_file_section(file, ".got", &offsets);
    const size_t step = arch == ARCH_ARM64 || arch == ARCH_ARM ? 4 : 8;
    for (size_t offset = 0; offset < code.size; offset += step) {
        const Cursor stub = cursor_on(text_from(code, offset), false);
        const uint64_t address = header.sh_addr + offset;
        const uint64_t slot = arch == ARCH_ARM64 ? arm64_slot(stub, address)
                              : arch == ARCH_ARM
                                  ? arm_slot(stub, address)
                                  : x86_slot(stub, address, arch == ARCH_X86_64, offsets.sh_addr);
        const uint32_t target = map_get(&slots->by_address, slot, 0);
        if (slot && target != NO_ID)
            column_push(&table->symbols,
                        (Symbol){ address, header.sh_addr + code.size, slots->names.at[target],
                                  BINDING_GLOBAL, .open_ended = true, .is_stub = true });
    }
}

void elf_stubs_add(const ElfFile *file, SymbolTable *table)
{
    Slots slots = { 0 };
    read_slots(file, ".rela.plt", table, &slots);
    read_slots(file, ".rel.plt", table, &slots);
    if (elf_file_section(file, ".plt.got", NULL)) {
        read_slots(file, ".rela.dyn", table, &slots);
        read_slots(file, ".rel.dyn", table, &slots);
    }
    add_stubs(file, ".plt", &slots, table);
    add_stubs(file, ".plt.sec", &slots, table);
    add_stubs(file, ".plt.got", &slots, table);
    column_free(&slots.names);
    map_free(&slots.by_address);
}

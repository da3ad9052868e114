/* The symbol table gives the variable, and DWARF the way to the lock inside it. */
#include "symbols/variables.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/sort.h"
#include "symbols/dwarf_file.h"
#include "symbols/names.h"

/* Finding a variable's type takes a walk over all units, which a member's name is worth only in a
 * binary of moderate size. */
enum { LARGEST_DEBUG_INFO = 32 << 20, DEEPEST = 16, SMALLEST_PAGE = 4096 };

typedef struct {
    uint64_t start, size;
    Text name;
} Variable;

typedef struct {
    Binary binary;
    COLUMN(Variable) list; /* by address */
    DwarfFile dwarf;
    bool has_read_types;
    COLUMN(Dwarf_Die) types;
    Map type_by_address;
} VariableFile;

struct Variables {
    Locator locator;
    COLUMN(VariableFile *) files;
};

/* ---- Symbols ---- */

static void add_variables(VariableFile *file, const ElfFile *elf, const char *table)
{
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_file_section(elf, table, &header) : NULL;
    if (!section)
        return;
    const Text names = elf_section_bytes(elf_getscn(elf->elf, header.sh_link));
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int index = 1; gelf_getsym(entries, index, &entry); index++) {
        Cursor name = cursor_on(text_from(names, entry.st_name), false);
        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size && entry.st_shndx)
            column_push(&file->list,
                        (Variable){ entry.st_value, entry.st_size, cursor_string(&name) });
    }
}

static VariableFile *file_of(Variables *variables, BinaryName name)
{
    for (size_t i = 0; i < variables->files.count; i++) {
        const BinaryName *known = &variables->files.at[i]->binary.name;
        if (!strcmp(known->path, name.path) && !strcmp(known->build_id, name.build_id) &&
            known->inode == name.inode)
            return variables->files.at[i];
    }
    VariableFile *file = ALLOC(VariableFile, 1);
    column_push(&variables->files, file);
    binary_open(&file->binary, &variables->locator, name);
    add_variables(file, file->binary.code, ".dynsym");
    add_variables(file, file->binary.debug ? file->binary.debug : file->binary.code, ".symtab");
    SORT_BY(&file->list, i, (int64_t)file->list.at[i].start, 1);
    return file;
}

static const Variable *variable_at(const VariableFile *file, uint64_t address)
{
    size_t after = 0;
    BISECT(after, file->list.count, file->list.at[after].start <= address);
    const Variable *variable = after ? &file->list.at[after - 1] : NULL;
    return variable && address - variable->start < variable->size ? variable : NULL;
}

/* A mapping starts with the page in which its segment does, and several segments may share that. */
static bool linked_address(const ElfFile *file, const DataAddress *data, uint64_t *address)
{
    const uint64_t offset = data->offset;
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X || !data->is_code) &&
            segment.p_offset / SMALLEST_PAGE == offset / SMALLEST_PAGE) {
            *address = segment.p_vaddr - segment.p_offset + offset;
            return true;
        }
    }
    return elf_file_address(file, offset, address);
}

/* Compilers number the static variables of functions, and those that they move between units. */
static void add_plain_name(Buffer *text, Text symbol)
{
    Buffer readable = { 0 };
    const Text name = text_head(symbol, text_find_char(symbol, '@'));
    if (name_demangle(&readable, name))
        buffer_add(text, name_core(buffer_text(&readable)));
    else
        buffer_add(text, text_head(name, text_find_char(name, '.')));
    buffer_free(&readable);
}

/* ---- Members ---- */

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static void note_type(VariableFile *file, Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    Dwarf_Die type;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        !dwarf_hasform(&location, DW_FORM_exprloc) ||
        dwarf_getlocation(&location, &steps, &count) || count != 1 || !type_of(variable, &type))
        return;
    Dwarf_Addr address = steps->number;
    if (steps->atom == DW_OP_addr ||
        (steps->atom == DW_OP_addrx && !dwarf_getlocation_attr(&location, steps, &indexed) &&
         !dwarf_formaddr(&indexed, &address))) {
        map_put(&file->type_by_address, address, 0, (uint32_t)file->types.count);
        column_push(&file->types, type);
    }
}

static void note_types(VariableFile *file, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable)
            note_type(file, &die);
        else if ((tag == DW_TAG_namespace || tag == DW_TAG_subprogram) && depth < DEEPEST)
            note_types(file, &die, depth + 1);
    }
}

static void read_types(VariableFile *file)
{
    const ElfFile *debug = file->binary.debug;
    GElf_Shdr header;
    file->has_read_types = true;
    if (!debug || !elf_file_section(debug, ".debug_info", &header) ||
        header.sh_size > LARGEST_DEBUG_INFO)
        return;
    Dwarf *dwarf = dwarf_file_open(&file->dwarf, &file->binary, debug);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);)
        note_types(file, &root, 0);
}

/* Its own members would say nothing more. */
static bool is_lock(Dwarf_Die *type)
{
    const Text name = text_of(dwarf_diename(type));
    return text_is_among(text_head(name, text_find_char(name, '<')),
                         "pthread_mutex_t pthread_rwlock_t mtx_t mutex recursive_mutex timed_mutex "
                         "recursive_timed_mutex shared_mutex shared_timed_mutex Mutex RwLock "
                         "LazyLock OnceLock");
}

static bool enter_element(Dwarf_Die *type, uint64_t *offset, Buffer *text)
{
    Dwarf_Word size;
    if (!type_of(type, type) || dwarf_aggregate_size(type, &size) || !size)
        return false;
    buffer_printf(text, "[%" PRIu64 "]", *offset / size);
    *offset %= size;
    return true;
}

/* Base classes, and the reserved members of wrappers such as std::array, go unnamed. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset, Buffer *text)
{
    Dwarf_Die member, inner;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start, size;
        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) ||
            !type_of(&member, &inner) || dwarf_aggregate_size(&inner, &size) ||
            size < sizeof(uint32_t) || *offset - start >= size)
            continue;
        const Text name = text_of(dwarf_diename(&member));
        if (name.size && !text_starts(name, "__") && !text_starts(name, "_M_"))
            buffer_printf(text, ".%s", name.at);
        *offset -= start;
        *type = inner;
        return true;
    }
    return false;
}

static bool enter(Dwarf_Die *type, uint64_t *offset, Buffer *text)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_atomic_type: return type_of(type, type);
    case DW_TAG_array_type: return enter_element(type, offset, text);
    case DW_TAG_structure_type:
    case DW_TAG_class_type: return enter_member(type, offset, text);
    default: return false;
    }
}

static void add_member(VariableFile *file, const Variable *variable, uint64_t offset, Buffer *text)
{
    if (!file->has_read_types)
        read_types(file);
    const uint32_t known = map_get(&file->type_by_address, variable->start, 0);
    Dwarf_Die type = known == NO_ID ? (Dwarf_Die){ 0 } : file->types.at[known];
    for (unsigned depth = 0; known != NO_ID && depth < DEEPEST; depth++) {
        if (is_lock(&type))
            return;
        if (!enter(&type, &offset, text))
            break;
    }
    if (offset)
        buffer_printf(text, "+0x%" PRIx64, offset);
}

/* ---- The interface ---- */

Variables *variables_new(const SymbolOptions *options, int64_t recorded_at)
{
    Variables *variables = ALLOC(Variables, 1);
    locator_init(&variables->locator, options, recorded_at, false);
    return variables;
}

void variables_free(Variables *variables)
{
    for (size_t i = 0; i < variables->files.count; i++) {
        VariableFile *file = variables->files.at[i];
        dwarf_file_close(&file->dwarf);
        binary_close(&file->binary);
        column_free(&file->list);
        column_free(&file->types);
        map_free(&file->type_by_address);
        free(file);
    }
    column_free(&variables->files);
    locator_free(&variables->locator);
    free(variables);
}

void variables_name_lock(Variables *variables, const DataAddress *lock, Buffer *text)
{
    VariableFile *file =
        file_of(variables, (BinaryName){ lock->path, lock->build_id, "", lock->inode });
    const ElfFile *layout = binary_layout(&file->binary);
    uint64_t address;
    if (!layout || !linked_address(layout, lock, &address))
        return;
    address += lock->distance;
    const Variable *variable = variable_at(file, address);
    if (!variable)
        return;
    add_plain_name(text, variable->name);
    if (variable->size > sizeof(pthread_mutex_t) || address != variable->start)
        add_member(file, variable, address - variable->start, text);
}

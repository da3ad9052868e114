/* Runs DWARF line programs, versions 2 to 5. libdw sorts all rows of a unit into one list, which is
 * slow and mixes the rows of discarded functions in with live code; here sequences stay apart. */
#include "symbols/line_table.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/sort.h"
#include "symbols/dwarf_file.h"

typedef struct {
    Text strings, line_strings;
    unsigned version, offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    Text operand_counts;
} Header;

static int64_t read_signed(Cursor *cursor)
{
    const uint8_t *start = cursor->at;
    const uint64_t value = cursor_varint(cursor);
    const size_t bits = 7 * (size_t)(cursor->at - start);
    const bool negative = bits && bits < 64 && value >> (bits - 1);
    return (int64_t)(negative ? value | UINT64_MAX << bits : value);
}

/* NULL unless the string ends inside the section. */
static const char *read_string(Cursor *cursor)
{
    const Text string = cursor_string(cursor);
    return string.at + string.size < (const char *)cursor->end ? string.at : NULL;
}

static const char *string_at(Text section, uint64_t offset)
{
    Cursor cursor = cursor_on(section, false);
    cursor_skip(&cursor, offset);
    return read_string(&cursor);
}

/* ---- Directories and files ---- */

static void read_field(Cursor *cursor, const Header *header, uint64_t content, uint64_t form,
                       LineFile *entry)
{
    const char *string = NULL;
    uint64_t number = 0;
    Text bytes = TEXT("");
    switch (form) {
    case DW_FORM_string: string = read_string(cursor); break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        string = string_at(form == DW_FORM_strp ? header->strings : header->line_strings,
                           cursor_word(cursor, header->offset_size));
        break;
    case DW_FORM_udata: number = cursor_varint(cursor); break;
    case DW_FORM_data1: number = cursor_u8(cursor); break;
    case DW_FORM_data2: number = cursor_u16(cursor); break;
    case DW_FORM_data4: number = cursor_u32(cursor); break;
    case DW_FORM_data8: number = cursor_u64(cursor); break;
    case DW_FORM_data16: bytes = cursor_bytes(cursor, 16); break;
    case DW_FORM_block: cursor_skip(cursor, cursor_varint(cursor)); break;
    default: cursor_fail(cursor);
    }
    if (content == DW_LNCT_path)
        entry->name = string;
    else if (content == DW_LNCT_directory_index)
        entry->directory = (uint32_t)number;
    else if (content == DW_LNCT_MD5)
        memcpy(&entry->checksum, bytes.at, bytes.size);
}

/* Version 5 describes the fields of its entries. */
static void read_entries(LineTable *table, Cursor *cursor, const Header *header, bool are_files)
{
    const unsigned field_count = cursor_u8(cursor);
    const Cursor fields = *cursor;
    for (unsigned i = 0; i < 2 * field_count; i++)
        cursor_varint(cursor);
    for (uint64_t left = cursor_varint(cursor); left && field_count && !cursor->failed; left--) {
        LineFile entry = { 0 };
        Cursor field = fields;
        for (unsigned i = 0; i < field_count; i++) {
            const uint64_t content = cursor_varint(&field);
            read_field(cursor, header, content, cursor_varint(&field), &entry);
        }
        if (are_files)
            column_push(&table->files, entry);
        else
            column_push(&table->directories, entry.name);
    }
}

/* Before version 5 both lists count from 1. */
static void read_old_entries(LineTable *table, Cursor *cursor)
{
    const char *name;
    column_push(&table->directories, table->compiled_in);
    while ((name = read_string(cursor)) && name[0])
        column_push(&table->directories, name);
    column_push(&table->files, (LineFile){ 0 });
    while ((name = read_string(cursor)) && name[0]) {
        const uint32_t directory = (uint32_t)cursor_varint(cursor);
        column_push(&table->files, (LineFile){ .name = name, .directory = directory });
        cursor_varint(cursor); /* time */
        cursor_varint(cursor); /* size */
    }
}

/* Leaves `cursor` on the program. */
static bool read_header(LineTable *table, Cursor *cursor, Header *header)
{
    uint64_t size = cursor_u32(cursor);
    header->offset_size = size == UINT32_MAX ? 8 : 4;
    size = size == UINT32_MAX ? cursor_u64(cursor) : size;
    *cursor = cursor_part(cursor, size, 1);
    header->version = cursor_u16(cursor);
    if (header->version >= 5)
        cursor_skip(cursor, 2); /* sizes of an address and a segment */
    Cursor fields = cursor_part(cursor, cursor_word(cursor, header->offset_size), 1);
    header->instruction_size = cursor_u8(&fields);
    cursor_skip(&fields, header->version >= 4 ? 2 : 1); /* operations a bundle, is_stmt */
    header->line_base = (int8_t)cursor_u8(&fields);
    header->line_range = cursor_u8(&fields);
    header->opcode_base = cursor_u8(&fields);
    header->operand_counts = cursor_bytes(&fields, header->opcode_base - UINT64_C(1));
    if (fields.failed || header->version < 2 || header->version > 5 || !header->line_range)
        return false;
    if (header->version == 5) {
        read_entries(table, &fields, header, false);
        read_entries(table, &fields, header, true);
    } else {
        read_old_entries(table, &fields);
    }
    return !fields.failed;
}

/* ---- The program ---- */

typedef struct {
    uint64_t address;
    uint64_t start; /* of the sequence */
    uint32_t file, line;
} Machine;

static const Machine fresh_machine = { .file = 1, .line = 1 };

/* Of the rows at one address the last one counts. */
static void add_row(LineTable *table, Machine *machine)
{
    const bool is_first = table->rows.count == *column_last(&table->sequence_starts);
    if (is_first)
        machine->start = machine->address;
    const LineRow row = { (uint32_t)(machine->address - machine->start), machine->file,
                          machine->line };
    LineRow *last = is_first ? NULL : column_last(&table->rows);
    if (last && last->offset == row.offset)
        *last = row;
    else if (!last || last->line != row.line || last->file != row.file)
        column_push(&table->rows, row);
}

static void end_sequence(LineTable *table, Machine *machine)
{
    if (machine->start > LAST_TOMBSTONE) {
        ranges_add(&table->sequences, machine->start, machine->address,
                   (uint32_t)table->sequence_starts.count - 1);
        column_push(&table->sequence_starts, (uint32_t)table->rows.count);
    }
    table->rows.count = *column_last(&table->sequence_starts);
    *machine = fresh_machine;
}

static void run_extended(LineTable *table, Cursor *program, Machine *machine)
{
    Cursor operands = cursor_part(program, cursor_varint(program), 1);
    const uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(table, machine);
    else if (opcode == DW_LNE_set_address)
        machine->address = cursor_word(&operands, cursor_left(&operands));
}

static void run_program(LineTable *table, Cursor program, const Header *header)
{
    const uint64_t step = header->instruction_size;
    Machine machine = fresh_machine;
    column_push(&table->sequence_starts, 0);
    while (cursor_left(&program)) {
        const unsigned opcode = cursor_u8(&program);
        if (opcode >= header->opcode_base) {
            const unsigned special = opcode - header->opcode_base;
            machine.address += special / header->line_range * step;
            machine.line += (uint32_t)header->line_base + special % header->line_range;
            add_row(table, &machine);
            continue;
        }
        switch (opcode) {
        case 0: run_extended(table, &program, &machine); break;
        case DW_LNS_copy: add_row(table, &machine); break;
        case DW_LNS_advance_pc: machine.address += cursor_varint(&program) * step; break;
        case DW_LNS_advance_line: machine.line += (uint32_t)read_signed(&program); break;
        case DW_LNS_set_file: machine.file = (uint32_t)cursor_varint(&program); break;
        case DW_LNS_fixed_advance_pc: machine.address += cursor_u16(&program); break;
        case DW_LNS_const_add_pc:
            machine.address += (255u - header->opcode_base) / header->line_range * step;
            break;
        default:
            for (uint8_t left = (uint8_t)header->operand_counts.at[opcode - 1]; left; left--)
                cursor_varint(&program);
        }
    }
    table->damaged = program.failed || table->rows.count > *column_last(&table->sequence_starts);
    ranges_seal(&table->sequences);
}

static void read_table(LineTable *table, Dwarf_Die *unit)
{
    table->read = true;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
        return;
    table->compiled_in = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const ElfFile file = { .elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu)) };
    Header header = { .strings = dwarf_file_section(&file, ".debug_str"),
                      .line_strings = dwarf_file_section(&file, ".debug_line_str") };
    Cursor cursor = cursor_on(dwarf_file_section(&file, ".debug_line"),
                              elf_getident(file.elf, NULL)[EI_DATA] == ELFDATA2MSB);
    cursor_skip(&cursor, offset);
    table->damaged = !read_header(table, &cursor, &header);
    if (!table->damaged)
        run_program(table, cursor, &header);
}

/* ---- Looking up ---- */

/* An absolute part starts the path afresh. ".." stays, since it may follow a link. */
static void join(Buffer *path, const char *part)
{
    Text rest = text_of(part);
    if (text_starts(rest, "/")) {
        buffer_cut(path, 0);
        buffer_add_char(path, '/');
    }
    while (rest.size) {
        const Text name = text_split(&rest, '/');
        if (!name.size || text_is(name, "."))
            continue;
        if (path->count && *column_last(path) != '/')
            buffer_add_char(path, '/');
        buffer_add(path, name);
    }
}

const char *line_table_file(LineTable *table, Dwarf_Die *unit, uint32_t file)
{
    if (!table->read)
        read_table(table, unit);
    if (file >= table->files.count || !table->files.at[file].name)
        return NULL;
    LineFile *entry = &table->files.at[file];
    if (!entry->path) {
        Buffer path = { 0 };
        if (table->directories.count)
            join(&path, table->directories.at[0]);
        if (entry->directory && entry->directory < table->directories.count)
            join(&path, table->directories.at[entry->directory]);
        join(&path, entry->name);
        entry->path = alloc_string(buffer_string(&path));
        buffer_free(&path);
    }
    return entry->path;
}

const char *line_table_find(LineTable *table, Dwarf_Die *unit, uint64_t address, uint32_t *line)
{
    if (!table->read)
        read_table(table, unit);
    const Range *sequence = ranges_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    size_t next = table->sequence_starts.at[sequence->value] + 1;
    BISECT(next, table->sequence_starts.at[sequence->value + 1],
           table->rows.at[next].offset <= address - sequence->start);
    *line = table->rows.at[next - 1].line;
    return line_table_file(table, unit, table->rows.at[next - 1].file);
}

bool line_table_checksum(const LineTable *table, Text path, Md5 *checksum)
{
    static const Md5 none;
    for (size_t i = 0; i < table->files.count; i++) {
        const LineFile *file = &table->files.at[i];
        if (file->path && memcmp(&file->checksum, &none, sizeof none) != 0 &&
            text_is(path, file->path)) {
            *checksum = file->checksum;
            return true;
        }
    }
    return false;
}

void line_table_free(LineTable *table)
{
    for (size_t i = 0; i < table->files.count; i++)
        free(table->files.at[i].path);
    column_free(&table->directories);
    column_free(&table->files);
    column_free(&table->rows);
    column_free(&table->sequence_starts);
    column_free(&table->sequences);
}

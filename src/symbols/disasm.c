/* Finds the extent and the bytes of the code around sampled addresses, and describes each
 * instruction. */
#include "symbols/disasm.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "symbols/names.h"
#include "symbols/symbols_private.h"

enum { MAX_BODIES = 64, MAX_BODY_SIZE = 4 << 20, MNEMONIC_WIDTH = 7 };

typedef struct {
    Symbols *symbols;
    Image *image;
    Text function_name;
    Disassembly *code;
    DebugFrames frames;
    Map is_function; /* by the address of an inlined frame's name */
    Map done;        /* by the start of a body */
    Buffer text;
} Work;

typedef struct {
    Symbol symbol;
    uint64_t to_recorded; /* added to an address */
    bool is_own;          /* else the function was inlined here */
} Body;

/* The size of the function whose entry in .eh_frame lies at `entry`; 0 if that is encoded in an
 * unusual way. */
static uint32_t described_size(const ElfFile *file, uint64_t entry, uint64_t start)
{
    enum { START_OFFSET = 8 };
    Cursor fields = cursor_on(elf_file_bytes_at(file, entry + START_OFFSET),
                              file->header.e_ident[EI_DATA] == ELFDATA2MSB);
    const uint64_t described = entry + START_OFFSET + (uint64_t)(int32_t)cursor_u32(&fields);
    return described == start ? cursor_u32(&fields) : 0;
}

/* A stripped file still lists where its functions start, for exceptions. */
static bool find_unnamed(const ElfFile *file, uint64_t address, Symbol *symbol)
{
    const Text usual_encodings = TEXT("\x01\x1B\x03\x3B");
    GElf_Shdr header;
    const Text bytes = elf_section_bytes(elf_file_section(file, ".eh_frame_hdr", &header));
    Cursor table = cursor_on(bytes, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
    if (!text_equal(cursor_bytes(&table, 4), usual_encodings))
        return false;
    cursor_skip(&table, 8); /* where .eh_frame is, and the count */
    *symbol = (Symbol){ .name = TEXT(""), .end = address + elf_file_bytes_at(file, address).size };
    uint64_t entry = 0;
    while (cursor_left(&table) >= 8) {
        const uint64_t start = header.sh_addr + (uint64_t)(int32_t)cursor_u32(&table);
        if (start > address) {
            symbol->end = start;
            break;
        }
        symbol->start = start;
        entry = header.sh_addr + (uint64_t)(int32_t)cursor_u32(&table);
    }
    const uint64_t end = symbol->start + described_size(file, entry, symbol->start);
    symbol->end = end > address ? MIN(end, symbol->end) : symbol->end;
    return symbol->start;
}

static bool find_body(const Work *work, LocationId id, FunctionId function, Body *body)
{
    const Image *image = work->image;
    const uint64_t recorded = work->symbols->trace->locations.at[id].address;
    uint64_t address;
    if (!image_address(image, recorded, &address))
        return false;
    *body = (Body){ .to_recorded = recorded - address,
                    .is_own = work->symbols->function_of.at[id] == function };
    const Symbol *symbol = symbol_table_find(&image->symbols, address);
    if (!symbol)
        return image->binary.code && find_unnamed(image->binary.code, address, &body->symbol);
    body->symbol = *symbol;
    body->symbol.end = ranges_find(&image->symbols.ranges, address)->end;
    return true;
}

static Text bytes_of(const Image *image, const Symbol *symbol)
{
    Text bytes = TEXT("");
    if (image->jit.code.count) {
        const Symbol *loaded = symbol_table_find(&image->symbols, symbol->start);
        bytes = image->jit.code.at[loaded - image->symbols.symbols.at];
    } else if (image->binary.code && !image->list_path) {
        bytes = elf_file_bytes_at(image->binary.code, symbol->start);
    }
    return text_head(bytes, (size_t)MIN(symbol->end - symbol->start, MAX_BODY_SIZE));
}

static Text keep_text(Work *work)
{
    const Text kept = { arena_text(&work->code->strings, buffer_text(&work->text)),
                        work->text.count };
    buffer_cut(&work->text, 0);
    return kept;
}

static bool names_function(Work *work, const char *name)
{
    uint32_t answer = map_get(&work->is_function, (uintptr_t)name, 0);
    if (answer == NO_ID) {
        const bool mangled = name_demangle(&work->text, text_of(name));
        answer =
            text_equal(mangled ? buffer_text(&work->text) : text_of(name), work->function_name);
        buffer_cut(&work->text, 0);
        map_put(&work->is_function, (uintptr_t)name, 0, answer);
    }
    return answer;
}

/* False if the instruction is no part of the function. */
static bool add_lines(Work *work, const Body *body, Instruction *instruction)
{
    image_frames(work->image, instruction->address, &work->frames);
    const DebugFrame *inner = work->frames.at, *outermost = column_last(&work->frames),
                     *own = inner;
    while (own < outermost && !names_function(work, own->name))
        own++;
    instruction->file = symbols_file_id(work->symbols, work->image, inner->file);
    instruction->line = inner->line;
    instruction->own_file = symbols_file_id(work->symbols, work->image, own->file);
    instruction->own_line = own->line;
    return body->is_own || own < outermost;
}

static void add_text(Work *work, const Body *body, const Decoded *decoded, Instruction *instruction)
{
    const Symbol *target =
        decoded->target ? symbol_table_find(&work->image->symbols, decoded->target) : NULL;
    const bool stays =
        target && target->start == body->symbol.start && decoded->flow != CONTROL_CALL;
    if (target && !stays)
        symbols_add_name(&work->text, target);
    instruction->target_name = keep_text(work);
    buffer_printf(&work->text, "%-*s%s%s", decoded->operands[0] ? MNEMONIC_WIDTH : 0,
                  decoded->mnemonic, decoded->operands[0] ? " " : "", decoded->operands);
    if (target && !stays) {
        buffer_printf(&work->text, " <%s", instruction->target_name.at);
        if (decoded->target != target->start)
            buffer_printf(&work->text, "+%#" PRIx64, decoded->target - target->start);
        buffer_add_char(&work->text, '>');
    }
    instruction->text = keep_text(work);
}

static bool add_body(Work *work, const Body *body, Error *error)
{
    const Image *image = work->image;
    Disassembly *code = work->code;
    Text bytes = bytes_of(image, &body->symbol);
    const Arch arch = image->binary.code ? elf_file_arch(image->binary.code)
                                         : (Arch)work->symbols->trace->facts.arch;
    Disassembler *disassembler =
        bytes.size ? disassembler_new(arch, body->symbol.is_thumb, error) : NULL;
    if (!disassembler)
        return !bytes.size;
    symbols_add_name(&work->text, &body->symbol);
    const Text host = keep_text(work);
    for (uint64_t address = body->symbol.start; bytes.size;) {
        const Decoded decoded = disassembler_next(disassembler, bytes, address);
        Instruction instruction = {
            address,      address + body->to_recorded, (uint32_t)decoded.size,
            decoded.flow, .target = decoded.target,    .host = host
        };
        if (add_lines(work, body, &instruction)) {
            add_text(work, body, &decoded, &instruction);
            ranges_add(&code->by_recorded, instruction.recorded,
                       instruction.recorded + decoded.size, (uint32_t)code->instructions.count);
            column_push(&code->instructions, instruction);
        }
        address += decoded.size;
        bytes = text_from(bytes, decoded.size);
    }
    disassembler_free(disassembler);
    return true;
}

static bool add_bodies(Work *work, FunctionId function, const LocationId *locations, size_t count,
                       Error *error)
{
    for (size_t i = 0; i < count && work->done.used < MAX_BODIES; i++) {
        const Location *location = &work->symbols->trace->locations.at[locations[i]];
        Body body;
        if (location->object != work->code->object || !(location->flags & LOCATION_ADDRESS) ||
            !find_body(work, locations[i], function, &body) ||
            map_get(&work->done, body.symbol.start, 0) != NO_ID)
            continue;
        map_put(&work->done, body.symbol.start, 0, 0);
        body.is_own |= location->flags & LOCATION_INLINED || !work->image->debug_info;
        if (!add_body(work, &body, error))
            return false;
    }
    return work->code->instructions.count || image_why_no_code(work->image, error);
}

bool symbols_disassemble(Symbols *symbols, FunctionId function, const LocationId *locations,
                         size_t count, Disassembly *code, Error *error)
{
    if (!count || !location_has_code(symbols->trace, &symbols->trace->locations.at[locations[0]]))
        return fail(error, "this file has no code addresses for the function; a share file keeps "
                           "names and lines only");
    code->object = symbols->trace->locations.at[locations[0]].object;
    Work work = { symbols, symbols_lock_image(symbols, code->object),
                  symbols_function(symbols, function)->name, .code = code };
    image_debug_info(work.image);
    const bool decoded = add_bodies(&work, function, locations, count, error);
    symbols_unlock_image(work.image);
    ranges_seal(&code->by_recorded);
    column_free(&work.frames);
    map_free(&work.is_function);
    map_free(&work.done);
    buffer_free(&work.text);
    return decoded;
}

void disassembly_free(Disassembly *code)
{
    column_free(&code->instructions);
    column_free(&code->by_recorded);
    arena_free(&code->strings);
}

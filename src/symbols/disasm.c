/* Finds the extent and the bytes of the code around sampled addresses, and describes each
 * instruction. */
#include "symbols/disasm.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "symbols/names.h"
#include "symbols/symbols_private.h"

enum { MAX_BODIES = 64, MAX_BODY_SIZE = 4 << 20, MNEMONIC_WIDTH = 7 };

typedef struct {
    Symbols *symbols;
    Image *image;
    FunctionId function;
    Disassembly *code;
    DebugFrames frames;
    Map is_function; /* by the origin of an inlined frame */
    Map done;        /* by the start of a body */
    Buffer text;
} Work;

typedef struct {
    Symbol symbol;
    uint64_t to_recorded; /* added to an address */
    bool is_own;          /* else the function was inlined here */
} Body;

static bool find_body(const Work *work, LocationId id, FunctionId function, Body *body)
{
    Image *image = work->image;
    const uint64_t recorded = work->symbols->trace->locations.at[id].address;
    uint64_t address;
    if (!image_address(image, recorded, &address))
        return false;
    *body = (Body){ .to_recorded = recorded - address,
                    .is_own = work->symbols->function_of.at[id] == function };
    const Symbol *symbol = symbol_table_find(&image->symbols, address);
    if (!symbol) {
        const Range *range = image_unnamed_function(image, address);
        if (range)
            body->symbol = (Symbol){ range->start, range->end, .name = TEXT("") };
        return range;
    }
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

/* Whether one of the inlined frames at an address is the function's. */
static bool is_own_frame(Work *work, uint64_t address, const DebugFrame *frame)
{
    Symbols *symbols = work->symbols;
    uint32_t answer = map_get(&work->is_function, frame->origin, 0);
    if (answer != NO_ID)
        return answer;
    const bool mangled = name_demangle(&work->text, text_of(frame->name));
    answer = text_equal(mangled ? buffer_text(&work->text) : text_of(frame->name),
                        function_bare_name(symbols_function(symbols, work->function)));
    buffer_cut(&work->text, 0);
    if (answer) {
        const size_t index = (size_t)(frame - work->frames.at);
        const Provenance provenance = {
            debug_info_definition(work->image->debug_info, address, index), NULL, TEXT("")
        };
        pthread_mutex_lock(&symbols->lock);
        answer = twins_match(&symbols->twins, work->function, &provenance);
        pthread_mutex_unlock(&symbols->lock);
    }
    map_put(&work->is_function, frame->origin, 0, answer);
    return answer;
}

/* False if the instruction is no part of the function. */
static bool add_lines(Work *work, const Body *body, Instruction *instruction)
{
    image_frames(work->image, instruction->address, &work->frames);
    const DebugFrame *inner = work->frames.at, *outermost = column_last(&work->frames),
                     *own = inner;
    while (own < outermost && !is_own_frame(work, instruction->address, own))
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
    const size_t first = code->instructions.count;
    uint32_t skipped = 0;
    for (uint64_t address = body->symbol.start; bytes.size;) {
        const Decoded decoded = disassembler_next(disassembler, bytes, address);
        Instruction instruction = { address,
                                    address + body->to_recorded,
                                    (uint32_t)decoded.size,
                                    code->instructions.count > first ? skipped : 0,
                                    decoded.flow,
                                    .target = decoded.target,
                                    .host = host };
        skipped++;
        if (add_lines(work, body, &instruction)) {
            skipped = 0;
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
        return fail(error, "%s",
                    symbols->trace->facts.is_shared
                        ? "a share file holds no machine code: disassembly needs the original "
                          "recording and its binaries"
                        : "this file has no code addresses for the function");
    code->object = symbols->trace->locations.at[locations[0]].object;
    Work work = { symbols, symbols_lock_image(symbols, code->object), function, .code = code };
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
